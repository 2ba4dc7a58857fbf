"""Change points beside changeforest, and the time for one step of a monitor.

changeforest has no build for Python 3.15. Name an interpreter that has it in CHANGEFOREST_PYTHON.
"""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import depthkit as dk
from validation.accuracy.time_order import autoregressive, middle_third

from .harness import best_time, seconds

FOREST = """
import io, sys, timeit, numpy
from changeforest import Control, changeforest
X, control = numpy.load(io.BytesIO(sys.stdin.buffer.read())), Control(random_forest_n_jobs=1)
print(min(timeit.repeat(lambda: changeforest(X, control=control), number=1, repeat=2)))
"""


def forest_seconds(X: dk.Array) -> float:
    np.save(file := io.BytesIO(), X)
    python = os.environ.get("CHANGEFOREST_PYTHON", sys.executable)
    return float(subprocess.check_output([python, "-c", FOREST], input=file.getvalue()))


def ten_changes(rng: np.random.Generator, size: int) -> dk.Array:
    return rng.standard_normal((size, 10)) + (np.arange(size) * 11 // size % 2)[:, None] / 2


def time_order(words: list[str]) -> Iterator[str]:
    rng = np.random.default_rng(0)
    yield "| Work | depthkit | Ratio to changeforest |\n| --- | --: | --: |"
    with threadpool_limits(1):
        for X in (middle_third(rng, "location")[0], *(ten_changes(rng, n) for n in (10**4, 10**5))):
            found, ours = best_time(partial(dk.change_points, X, n_jobs=1))
            ratio = f"{forest_seconds(X) / ours:.2g}×" if len(X) <= 10**4 else ""
            work = f"{len(found)} changes in {len(X):,} × {X.shape[1]}"
            yield f"| {work} | {seconds(ours)} | {ratio} |"
        for phi in (0, 0.8):
            frame = pd.DataFrame(autoregressive(rng, 501, phi, 3), columns=[*"abc"])
            mixed = frame.assign(site=rng.choice([*"xyz"], 501))
            for name, X in (("an array", frame.to_numpy()), ("a frame", frame), ("mixed", mixed)):
                monitor, fit = best_time(partial(dk.Monitor, X[:500], n_jobs=1))
                step = best_time(partial(monitor.update, X[500:]))[1]
                work = f"Monitor, AR({phi}), {name}: fit; one row"
                yield f"| {work} | {seconds(fit)}; {seconds(step)} | |"
