"""Times a row beside its peer, checks the answers and measures memory."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

HEADER = (
    "| Work | Beside | depthkit | Peer | Ratio | Must | Aim | Peak MB | Answers |\n"
    "| --- | --- | --: | --: | --: | --: | --: | --: | --- |"
)


def close(ours: Any, theirs: Any, atol: float = 1e-10) -> str:
    """The usual check of the answers. A check returns its verdict, or raises."""
    np.testing.assert_allclose(ours, np.reshape(theirs, np.shape(ours)), rtol=1e-9, atol=atol)
    return "agree"


@dataclass
class Row:
    """One line of the table. The ratio is the peer's time over ours."""

    work: str
    ours: Callable[[], Any]
    peer: str
    theirs: Callable[[], Any]
    must: float | None = None
    aim: float | None = None
    check: Callable[[Any, Any], str] = close

    def run(self) -> str:
        """Return the line."""
        with threadpool_limits(1):
            (ours, our_time), (theirs, their_time) = best_time(self.ours), best_time(self.theirs)
            tracemalloc.start()
            self.ours()
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
        ratio = their_time / our_time
        reached = self.must is None or ratio >= self.must
        shown = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
        targets = (f"{target:.3g}×" if target else "" for target in (self.must, self.aim))
        cells = (
            *(self.work, self.peer, seconds(our_time), seconds(their_time)),
            *(shown if reached else f"**{shown}, short**", *targets),
            *(f"{peak:.0f}" if peak >= 1 else "<1", self.check(ours, theirs)),
        )
        return f"| {' | '.join(cells)} |"


def best_time(work: Callable[[], Any], budget: float = 0.5) -> tuple[Any, float]:
    """The result, and the least time of two to fifty runs. Work of over 5 s runs once."""
    times: list[float] = []
    while len(times) < 50 and sum(times) < (budget if len(times) >= 2 else 5):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return result, min(times)


def seconds(value: float) -> str:
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def normal(size: int, queries: int | None, dimension: int) -> tuple[Any, Any, str]:
    """Standard normal queries and rows, and their label. With None the rows are the queries."""
    rng = np.random.default_rng([size, dimension])
    rows = rng.standard_normal((size, dimension))
    points = rows if queries is None else rng.standard_normal((queries, dimension))
    return (
        points,
        rows,
        f"d={dimension}, m={size:,}, " + ("self" if queries is None else f"q={queries:,}"),
    )
