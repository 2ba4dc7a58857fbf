"""Figures in tests and docstrings are drawn off screen, and closed afterwards."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"


def pytest_configure(config):
    if getattr(config.option, "numprocesses", None):
        # Each worker has one core, so BLAS's and OpenMP's threads would only spin.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
