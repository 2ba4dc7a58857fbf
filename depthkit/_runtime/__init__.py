"""Runs work: chunks, workers, progress and BLAS threads. The plain checks are here too."""
