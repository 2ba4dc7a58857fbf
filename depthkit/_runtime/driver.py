"""Cuts a job into chunks, and chooses the workers that run them."""

import math
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral

import numpy as np
lazy import joblib

from .blas import one_blas_thread
from .checks import flag
from .chunks import Cost, Task, checkpoint, in_worker
from .progress import BAR_SECONDS, Bar
from .types import Array
from .waits import expect, keep_pace, one_job
from .workers import in_processes, in_threads

#: Estimated seconds on one core, past which a call is refused.
WORK_LIMIT = 10 * 3600.0
_CHUNK_SECONDS = 0.1
_CHUNK_FLOATS = 2**22
# joblib takes about 10 ms to start and collect a pool.
_POOL_SECONDS = 0.03


@dataclass(frozen=True)
class Driver:
    """The user's choices of workers and progress bar."""

    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.progress is not None:
            flag("progress", self.progress)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(
                f"n_jobs must be a number of workers, or None for every core, not {self.n_jobs!r}."
            )

    @one_job
    def run(
        self, task: Task, items: Array, cost: Cost | None, *, threaded: bool, name: str
    ) -> Array:
        """Apply a task to chunks of the items, and join the results along their last axis."""
        results = []
        stream = self._results(task, items, cost, threaded)
        with Bar(len(items), name, self.progress) as bar, closing(stream):
            for count, result in stream:
                results.append(result)
                bar.advance(count)
                keep_pace(bar.started, bar.done, len(items))
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-1)

    def run_part(self, task: Task, items: Array, cost: Cost) -> Array:
        """The same for one step of a larger job. Only a long step gets a bar of its own."""
        seconds = cost.seconds * len(items)
        driver = self if seconds > BAR_SECONDS else Driver(self.n_jobs, progress=False)
        with one_blas_thread(seconds > 1e-3):
            return driver.run(task, items, cost, threaded=True, name="preparing")

    def _results(
        self, task: Task, items: Array, cost: Cost | None, threaded: bool
    ) -> Generator[tuple[int, Array]]:
        """Yield the length and the result of each chunk."""
        done, size, before = 0, 1, math.inf
        while cost is None and done < len(items):
            started = time.perf_counter()
            result = task(items[done : done + size])
            elapsed = time.perf_counter() - started
            yield min(size, len(items) - done), result
            done += size
            # A time that hardly grows with the chunk is that of the call, not of its items.
            if elapsed > min(max(0.002, 2 * before), _CHUNK_SECONDS) or size >= 64:
                # Nothing is known of its memory, so never go far past what was tried.
                cost = Cost(elapsed / size, _CHUNK_FLOATS // (8 * size))
            size, before = 4 * size, elapsed
        items = items[done:]
        if cost is None or not len(items):
            return
        # Each worker repeats the set-up, so it needs twice as much other work. A task that gets
        # all the items in one call can spread the set-up itself.
        seconds = cost.seconds * len(items)
        useful = int(min(len(items), seconds / max(2 * cost.setup, 1e-9)))
        long = seconds > _POOL_SECONDS and useful > 1
        workers, threads = self._workers(threaded) if long else (1, True)
        workers = min(workers, max(useful, 1))
        expect(seconds / workers)
        size = _chunk_size(len(items), cost, workers)
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        if workers == 1:
            for chunk in chunks:
                checkpoint()
                yield len(chunk), task(chunk)
        else:
            results = (in_threads if threads else in_processes)(task, chunks, workers)
            with closing(results):
                yield from zip(map(len, chunks), results, strict=True)

    def _workers(self, threaded: bool) -> tuple[int, bool]:
        """How many workers to use, and whether they are threads."""
        if self.n_jobs == 1 or in_worker():
            return 1, True
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        threads = getattr(backend, "supports_sharedmem", False)
        if threads and not threaded and self.n_jobs is None:
            return 1, True
        # Asked with a preference for threads, joblib forgets a configured n_jobs.
        _, configured = joblib.parallel.get_active_backend()
        return backend.effective_n_jobs(self.n_jobs or configured or -1), threads


def _chunk_size(count: int, cost: Cost, workers: int) -> int:
    # Several chunks for each worker even out the load, but each must be worth its set-up.
    seconds = min(_CHUNK_SECONDS, count * cost.seconds / (8 * workers) if workers > 1 else math.inf)
    size = max(seconds, 10 * cost.setup) / max(cost.seconds, 1e-12)
    size = max(1, min(size, _CHUNK_FLOATS / max(cost.floats, 1)))
    rounds = math.ceil(count / int(size) / workers)
    return math.ceil(count / (rounds * workers))
