"""Reads what users hold: containers, lattices, Dask and the kinds of data."""
