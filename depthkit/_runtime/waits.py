"""Says that a call will take long: once, early, and with or without a terminal."""

import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import wraps

#: Seconds of waiting that are announced.
LONG_WAIT = 30.0
# The first steps of a loop also load and warm things, so its pace is measured only after this long.
_SECONDS_TO_JUDGE = 1.0
_FEWER = "Fewer rows or queries take less time."


class _Job(threading.local):
    """The user's present call on this thread."""

    started: float | None = None
    announced = False
    hint = ""


_job = _Job()


def one_job[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Count a function's many steps as one wait."""

    @wraps(function)
    def run(*args: P.args, **keywords: P.kwargs) -> T:
        if _job.started is not None:
            return function(*args, **keywords)
        _job.started, _job.announced, _job.hint = time.monotonic(), False, ""
        try:
            return function(*args, **keywords)
        finally:
            _job.started = None

    return run


def suggest(hint: str) -> None:
    """Name the quicker choice for the work that follows."""
    _job.hint = hint


def expect(seconds: float) -> None:
    """Announce the work that is about to start, if the wait will be long."""
    if _job.started is not None:
        seconds += time.monotonic() - _job.started
        if seconds > LONG_WAIT:
            _announce(f"This will take about {_duration(seconds)}.")


def keep_pace(started: float, done: int, total: int) -> None:
    """Expect the rest of a loop to go as its first steps did."""
    elapsed = time.monotonic() - started
    if elapsed > _SECONDS_TO_JUDGE and 0 < done < total:
        expect(elapsed * (total - done) / done)


def paced[T](steps: Collection[T]) -> Iterator[T]:
    """Loop over steps that each take about as long."""
    started = time.monotonic()
    for done, step in enumerate(steps):
        keep_pace(started, done, len(steps))
        yield step


def notice_wait() -> None:
    """Speak up for work that nothing foresaw."""
    if _job.started is not None and time.monotonic() - _job.started > LONG_WAIT:
        _announce(f"This has taken {_duration(LONG_WAIT)}, and may take several times as long.")


def warn(message: str) -> None:
    """Issue a warning that points at the user's own line."""
    modules = (f.f_globals.get("__name__", "") for f, _ in traceback.walk_stack(sys._getframe()))
    ours = (level for level, name in enumerate(modules, 1) if name.startswith("depthkit"))
    warnings.warn(message, UserWarning, stacklevel=max(ours) + 1)


def _announce(message: str) -> None:
    if not _job.announced:
        _job.announced = True
        warn(f"{message} {_job.hint or _FEWER}")


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
