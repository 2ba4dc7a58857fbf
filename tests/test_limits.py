"""The limits of docs/limits.md, in a process that may not take much more memory."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

PAST_A_LIMIT = {
    "dk.depth(rows(10**5, 7))": "hours for 100,000 queries",
    "dk.depth(rows(1000, 6), statistic='simplicial')": "hours for 1,000 queries",
    "dk.depth(rows(1000, 10), statistic='oja')": "hours for 1,000 queries",
    "dk.depth(rows(1000, 10), statistic='local_simplicial')": "hours for 1,000 queries",
    "dk.depth(rows(10**6, 2), statistic='triplet')": "hours for 1,000,000 queries",
    "dk.Depth(rows(10**4, 10)).leave_one_out()": "hours for 10,000 queries",
    "dk.Depth(rows(400, 8), eta='pvalue').pattern(rows(100, 8))": "hours for 1,000 queries",
    "dk.depth(rows(400, 8), statistic='peeling')": "at most 300 rows in 8 dimensions",
    "dk.Depth(rows(300, 101), 'oja', exact=False)": "at most 100 columns",
    "dk.Depth(rows(25_001, 2), 'spanning_tree')": "at most 25,000 points",
    "dk.Depth(rows(1990, 2), 'cross_match').pattern(rows(11, 2))": "at most 2,000 points",
    "dk.Depth(rows(9, 2), 'directional', directions=10**9)": "directions must be",
    "dk.Depth(rows(9, 2), 'simplicial', exact=False, simplices=10**9)": "simplices must be",
    "dk.Depth(dk.NormalMixture([1], [0], [1]), draws=10**9)": "draws must be from 2 to",
    "dk.Depth(rows(9, 2), eta='pvalue', eta_options={'resamples': 10**9})": "resamples must be",
    "dk.tune(rows(9, 2), 'neighbors', grid={'gamma': range(10**6)})": "100,000 candidates",
}


def capped(statements, error):
    script = f"""
import resource, numpy as np, scipy.spatial, scipy.special, depthkit as dk
def rows(*shape):
    return np.random.default_rng(0).standard_normal(shape)
dk.depth(rows(300, 3), statistic="spatial")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for statement, message in {statements!r}.items():
    try:
        exec(statement)
    except {error} as error:
        if message not in str(error):
            print(statement, "said:", error)
    else:
        print(statement, "was not refused")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stdout, done.stderr


def test_each_is_refused_before_it_takes_memory():
    assert capped(PAST_A_LIMIT, "ValueError") == (0, "", "")


def test_a_kernel_that_cannot_allocate_raises_memory_error():
    assert capped(
        {"dk.depth([0, 0], rows(6 * 10**6, 2), n_jobs=1)": "allocate"}, "MemoryError"
    ) == (0, "", "")
