"""Rows in time order: the monitor, and change points."""
