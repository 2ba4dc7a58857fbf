"""Runs work in chunks: threads or a joblib backend, a progress bar and prompt interrupts."""

import math
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._types import Array
from .options import flag

#: Estimated seconds on one core, past which a call is refused.
WORK_LIMIT = 10 * 3600.0
_CHUNK_SECONDS = 0.1
_CHUNK_FLOATS = 2**22
_CACHE_FLOATS = 2**16
# joblib takes about 10 ms to start and collect a pool.
_POOL_SECONDS = 0.03
_BAR_SECONDS = 2.0

T = TypeVar("T")
Task = Callable[[Array], Array]

_worker = threading.local()
_received: dict[str, Task] = {}
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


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
    if stop is not None and stop.is_set():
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

    def run(
        self, task: Task, items: Array, cost: Cost | None, *, threaded: bool, name: str
    ) -> Array:
        """Apply a task to chunks of the items, and join the results along their last axis."""
        results = []
        stream = self._results(task, items, cost, threaded)
        with _Bar(len(items), name, self.progress) as bar, closing(stream):
            for count, result in stream:
                results.append(result)
                bar.advance(count)
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-1)

    def run_part(self, task: Task, items: Array, cost: Cost) -> Array:
        """The same for one step of a larger job. Only a long step gets a bar of its own."""
        seconds = cost.seconds * len(items)
        driver = self if seconds > _BAR_SECONDS else Driver(self.n_jobs, progress=False)
        with one_blas_thread(seconds > 1e-3):
            return driver.run(task, items, cost, threaded=True, name="preparing")

    def _results(
        self, task: Task, items: Array, cost: Cost | None, threaded: bool
    ) -> Generator[tuple[int, Array], None, None]:
        """Yield the length and the result of each chunk."""
        done, size = 0, 1
        while cost is None and done < len(items):
            started = time.perf_counter()
            result = task(items[done : done + size])
            elapsed = time.perf_counter() - started
            yield min(size, len(items) - done), result
            done += size
            if elapsed > 0.002 or size >= 64:
                # Nothing is known of its memory, so never go far past what was tried.
                cost = Cost(elapsed / size, _CHUNK_FLOATS // (8 * size))
            size *= 4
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
        size = _chunk_size(len(items), cost, workers)
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        if workers == 1:
            for chunk in chunks:
                checkpoint()
                yield len(chunk), task(chunk)
        else:
            results = (_in_threads if threads else _in_processes)(task, chunks, workers)
            with closing(results):
                yield from zip(map(len, chunks), results, strict=True)

    def _workers(self, threaded: bool) -> tuple[int, bool]:
        """How many workers to use, and whether they are threads."""
        if self.n_jobs == 1 or hasattr(_worker, "stop"):
            return 1, True
        import joblib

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


def _in_threads(task: Task, chunks: list[Array], workers: int) -> Generator[Array, None, None]:
    import joblib

    def work(chunk: Array, done: threading.Event) -> Array:
        try:
            return as_worker(task, chunk, stop)
        finally:
            done.set()

    stop, jobs = threading.Event(), [(chunk, threading.Event()) for chunk in chunks]
    pool = joblib.Parallel(workers, prefer="threads", batch_size=1, return_as="generator")
    with one_blas_thread():
        results = pool(joblib.delayed(work)(*job) for job in jobs)
        try:
            for _, done in jobs:
                # joblib sleeps 10 ms whenever a result is not ready, so ask only once it is.
                if not done.is_set() and done.wait(0.2):
                    time.sleep(2e-4)
                yield next(results)
            next(results, None)
        except BaseException:
            stop.set()
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the chunks it drops.
                results.close()
            raise


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """Keep BLAS from starting threads under ours, or before: they spin on for 0.1 s.

    Of overlapping calls, the last restores it.
    """
    if not wanted:
        yield
        return
    with _blas_lock:
        _blas_limits.append(_blas_limits[0] if _blas_limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_limits.pop()
            if not _blas_limits:
                limit.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _in_processes(task: Task, chunks: list[Array], workers: int) -> Generator[Array, None, None]:
    import cloudpickle
    import joblib

    # A large array reaches each local process once, as a memory map.
    parcel: Any = np.frombuffer(cloudpickle.dumps(task), np.uint8)
    backend, _ = joblib.parallel.get_active_backend()
    client = getattr(backend, "client", None)
    if client is not None:
        # joblib would scatter arrays to Dask, which then hangs or fails if a worker dies. As the
        # result of a task, the parcel also travels once, and can be made again. Hence, too, the
        # tuple around each chunk.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = client.submit(np.asarray, parcel, pure=False)
    label = uuid.uuid4().hex
    streams = backend.supports_return_generator
    pool = joblib.Parallel(workers, batch_size=1, return_as="generator" if streams else "list")
    yield from pool(joblib.delayed(_unpack_and_run)(parcel, (label, chunk)) for chunk in chunks)


def _unpack_and_run(parcel: Array, job: tuple[str, Array]) -> Array:
    import cloudpickle

    label, chunk = job
    task = _received.get(label)
    if task is None:
        _received.clear()
        task = _received[label] = cloudpickle.loads(parcel.data)
    return as_worker(task, chunk)


def as_worker(task: Callable[[Any], T], chunk: Any, stop: threading.Event | None = None) -> T:
    """Run a task that is one of many at once, so that it starts no pool or bar of its own."""
    _worker.stop = stop
    try:
        checkpoint()
        return task(chunk)
    finally:
        del _worker.stop


class _Bar:
    """A tqdm bar that is made only once it is wanted, to keep short calls short."""

    def __init__(self, total: int, name: str, progress: bool | None) -> None:
        self.total, self.name, self.progress = total, name, progress
        self.done = 0
        self.started = time.monotonic()
        self.bar: Any = None

    def __enter__(self) -> "_Bar":
        self.advance(0)
        return self

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def advance(self, count: int) -> None:
        self.done += count
        if self.bar is not None:
            self.bar.update(count)
        elif self._is_wanted():
            from tqdm.auto import tqdm

            self.bar = tqdm(total=self.total, initial=self.done, desc=self.name, unit="")

    def _is_wanted(self) -> bool:
        if self.progress is not None:
            return self.progress
        if time.monotonic() - self.started < _BAR_SECONDS or hasattr(_worker, "stop"):
            return False
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
