"""Runs chunks in threads, or through a joblib backend of processes."""

import threading
import time
import uuid
import warnings
from collections.abc import Generator
from typing import Any

import numpy as np
lazy import cloudpickle
lazy import joblib

from .blas import one_blas_thread
from .chunks import Task, as_worker
from .types import Array

_received: dict[str, Task] = {}


def in_threads(task: Task, chunks: list[Array], workers: int) -> Generator[Array]:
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


def in_processes(task: Task, chunks: list[Array], workers: int) -> Generator[Array]:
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
    label, chunk = job
    task = _received.get(label)
    if task is None:
        _received.clear()
        task = _received[label] = cloudpickle.loads(parcel.data)
    return as_worker(task, chunk)
