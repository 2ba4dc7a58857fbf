"""The progress bar."""

import sys
import threading
import time
from typing import Any

from .chunks import in_worker

#: Shorter work gets no bar unless the user asks for one.
BAR_SECONDS = 2.0


class _Open(threading.local):
    bars = 0


_open = _Open()


class Bar:
    """A tqdm bar that is made only once it is wanted, to keep short calls short."""

    def __init__(self, total: int, name: str, progress: bool | None) -> None:
        self.total, self.name, self.progress = total, name, progress
        self.done = 0
        self.started = time.monotonic()
        self.bar: Any = None

    def __enter__(self) -> Bar:
        # A step within a job gets a bar of its own only if it is long.
        if self.progress and (_open.bars or in_worker()):
            self.progress = None
        self.advance(0)
        _open.bars += 1
        return self

    def __exit__(self, *error: object) -> None:
        _open.bars -= 1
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
        if time.monotonic() - self.started < BAR_SECONDS or in_worker():
            return False
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
