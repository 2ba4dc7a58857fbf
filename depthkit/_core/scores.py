"""What a statistic gives for a batch of patterns, and the checks of it."""

from collections.abc import Callable

import numpy as np

from .._runtime.checks import read_only
from .._runtime.chunks import Cancelled
from .._runtime.errors import StatisticError
from .._runtime.types import Array, Computed
from .statistic import Score, Statistic


class Scores:
    """T for a batch of patterns of one size, computed on first use. An `Eta` receives this.

    Attributes
    ----------
    patterns : (k, n, d) array
    left_out : array or None
        The row numbers, if these are reference rows that were each scored against the others.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> scores = dk.Depth([1, 2, 3, 4]).scorer.score(np.array([[[2.0]]]))
    >>> scores.constant, scores.varying, scores.total
    (1.0, array([-0.5]), array([0.5]))
    """

    def __init__(
        self,
        patterns: Array,
        compute: Callable[[], Array],
        constant: Callable[[], float | Array],
        left_out: Array | None = None,
    ) -> None:
        self.patterns, self.left_out = patterns, left_out
        self.size: int = patterns.shape[1]
        self._compute, self._constant = compute, constant
        self._parts: Array | None = None

    def computed(self) -> Array:
        """Return the (2, k) array of varying parts and keys."""
        if self._parts is None:
            self._parts = self._compute()
        return self._parts

    @property
    def varying(self) -> Computed:
        """T less its constant, at full precision."""
        return self.computed()[0]

    @property
    def key(self) -> Computed:
        """Numbers in the order of T, for ranks and p-values."""
        return self.computed()[1]

    @property
    def constant(self) -> float | Array:
        """The part of T that does not depend on the pattern. It may be costly."""
        self.computed()  # A plain function shows what kind of T it gives only by its results.
        return self._constant()

    @property
    def total(self) -> Array:
        """T itself."""
        total: Array = self.varying + self.constant
        return total


def checked(name: str, score: Callable[[Array], Score], items: Array) -> Array:
    """Return the (2, k) varying parts and keys that one of a statistic's methods gives."""
    found = score(items)
    pair = found if isinstance(found, tuple) else (found, found)
    if len(pair) != 2 or any(np.shape(part) != (len(items),) for part in pair):
        raise StatisticError(
            f"Statistic {name!r} gave shape {np.shape(pair[0])} for {len(items)} patterns. "
            "Return one number for each."
        )
    if any(map(np.iscomplexobj, pair)):
        raise StatisticError(f"Statistic {name!r} gave complex numbers. Return real ones.")
    return np.array(pair, dtype=np.float64)


def scored(name: str, statistic: Statistic, patterns: Array) -> Array:
    """The same for its `score`. An error names the pattern at fault."""
    patterns = read_only(np.ascontiguousarray(patterns))
    try:
        # For a point that is far enough off, infinity is the right answer.
        with np.errstate(over="ignore"):
            return checked(name, statistic.score, patterns)
    except StatisticError, MemoryError, Cancelled:
        raise
    except Exception as error:
        for half in np.array_split(patterns, 2) if len(patterns) > 1 else ():
            scored(name, statistic, half)
        where = describe(patterns[0]) if len(patterns) == 1 else f"{len(patterns)} patterns at once"
        raise StatisticError(
            f"Statistic {name!r} failed on {where}: {type(error).__name__}: {error}"
        ) from error


def describe(pattern: Array, number: int | None = None) -> str:
    """Name a point or pattern in a message."""
    kind, values = ("point", pattern[0]) if len(pattern) == 1 else ("pattern", pattern)
    shown = " ".join(np.array2string(values, threshold=12, edgeitems=2).split())
    return f"the {kind} {shown}" if number is None else f"{kind} {number}, {shown}"
