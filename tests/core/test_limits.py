"""The limits of docs/limits.md, in a process that may not take much more memory."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

PAST_A_LIMIT = [
    "dk.depth(rows(1000, 5))",
    "dk.depth(rows(1000, 6), statistic='simplicial')",
    "dk.depth(rows(1000, 10), statistic='oja')",
    "dk.depth(rows(1000, 10), statistic='local_simplicial')",
    "dk.depth(rows(10**6, 2), statistic='triplet')",
    "dk.Depth(rows(1000, 10)).leave_one_out()",
    "dk.Depth(rows(400, 5), eta='pvalue').pattern(rows(100, 5))",
    "dk.depth(rows(400, 8), statistic='peeling')",
    "dk.Depth(rows(300, 101), 'oja', exact=False)",
    "dk.Depth(rows(25_001, 2), 'spanning_tree')",
    "dk.Depth(rows(1990, 2), 'cross_match').pattern(rows(11, 2))",
    "dk.region(rows(5001, 3), 0.2).volume",
    "dk.median(rows(10**6 + 1, 2))",
    "dk.Depth(rows(9, 2), 'directional', directions=10**9)",
    "dk.Depth(rows(9, 2), 'simplicial', exact=False, simplices=10**9)",
    "dk.Depth(dk.NormalMixture([1], [0], [1]), draws=10**9)",
    "dk.Depth(rows(9, 2), eta='pvalue', eta_options={'resamples': 10**9})",
    "dk.tune(rows(9, 2), 'neighbors', grid={'gamma': range(10**6)})",
]


def capped(statements, error):
    script = f"""
import resource, numpy as np, scipy.spatial, scipy.special, depthkit as dk
def rows(*shape):
    return np.random.default_rng(0).standard_normal(shape)
dk.depth(rows(300, 3), statistic="spatial")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for statement in {statements!r}:
    try:
        exec(statement)
    except {error}:
        continue
    print(statement)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stdout, done.stderr


def test_each_is_refused_before_it_takes_memory():
    assert capped(PAST_A_LIMIT, "ValueError") == (0, "", "")


def test_a_kernel_that_cannot_allocate_raises_memory_error():
    assert capped(["dk.depth([0, 0], rows(6 * 10**6, 2), n_jobs=1)"], "MemoryError") == (0, "", "")
