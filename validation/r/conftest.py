"""Collects the comparisons and prints their summary. Without R the suite fails; it never skips."""

from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version

import pytest

import depthkit as dk


@dataclass
class Tally:
    cases: int = 0
    points: int = 0
    largest: float = 0.0
    ddalpha_wrong: int = 0


TALLIES = defaultdict(Tally)


@pytest.fixture
def tallies():
    return TALLIES


def pytest_terminal_summary(terminalreporter):
    if not TALLIES:
        return
    write = terminalreporter.write_line
    write("\n| Depth | Cases | Points | Largest difference | Points where ddalpha is wrong |")
    write("| --- | --- | --- | --- | --- |")
    for name, t in sorted(TALLIES.items()):
        write(f"| `{name}` | {t.cases} | {t.points:,} | {t.largest:.0e} | {t.ddalpha_wrong:,} |")
    in_r = dk.r.RFunction("function() c(format(getRversion()), format(packageVersion('ddalpha')))")
    write("R {}, ddalpha {}, rpy2 {}, depthkit {}".format(*in_r(), version("rpy2"), dk.__version__))
