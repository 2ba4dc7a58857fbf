"""The size and cost of a piece of work, and the points at which it can be interrupted."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .types import Array
from .waits import notice_wait

_CACHE_FLOATS = 2**16

Task = Callable[[Array], Array]

_worker = threading.local()


class Cost(NamedTuple):
    """A rough cost of one pattern, from which the driver sizes chunks and refuses hopeless work.

    >>> Cost(seconds=1e-6, floats=1000)
    Cost(seconds=1e-06, floats=1000, setup=0.0)
    """

    #: Seconds on one core. A factor of three either way does no harm.
    seconds: float
    #: Scratch memory, in float64 values.
    floats: int = 0
    #: Seconds that each call of `score` takes, however few the patterns.
    setup: float = 0.0


class Cancelled(Exception):
    """Ends a worker's chunk once its caller has stopped."""


def checkpoint() -> None:
    """Stop here if the user has interrupted. Call it often from a `score` that runs long.

    >>> checkpoint()
    """
    stop = getattr(_worker, "stop", None)
    if stop is None:
        notice_wait()
    elif stop.is_set():
        raise Cancelled


def blocks(count: int, width: int, floats: int = _CACHE_FLOATS) -> Iterator[slice]:
    """Cut `count` rows of `width` values each into slices that fit the CPU's cache.

    Each step is a `checkpoint`.

    >>> list(blocks(5, width=10, floats=30))
    [slice(0, 3, None), slice(3, 5, None)]
    """
    step = max(1, floats // max(1, width))
    for start in range(0, count, step):
        checkpoint()
        yield slice(start, min(start + step, count))


def equally_incomplete(missing: Array) -> Iterator[tuple[Array, Array]]:
    """Yield blocks of rows that lack as many cells, and the (rows, count) columns of those."""
    counts = missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in (alike[block] for block in blocks(len(alike), count * count, 2**20)):
            yield rows, np.nonzero(missing[rows])[1].reshape(-1, count)


def as_worker[T](task: Callable[[Any], T], chunk: Any, stop: threading.Event | None = None) -> T:
    """Run a task that is one of many at once, so that it starts no pool or bar of its own."""
    _worker.stop = stop
    try:
        checkpoint()
        return task(chunk)
    finally:
        del _worker.stop


def in_worker() -> bool:
    """Whether this thread runs one of many tasks."""
    return hasattr(_worker, "stop")
