"""Tests that are built on depths."""
