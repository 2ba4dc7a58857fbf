"""Regression depth, and the fits that have the most."""
