"""What each kind of data must be able to do.

Every kind encodes a point as one row of an array, so the core can slice, gather and pool points
without knowing their kind.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.types import Array
from ..distances import Metric, make_metric
from ..grid import Grid
from ..rounding import DOUBLE
from .containers import is_frame
from .lattice import Lattice
from .tables import Table


class Queries(NamedTuple):
    """Encoded points or patterns, (k, n, d), and the form that their depths go back in."""

    patterns: Array
    shape: tuple[int, ...]
    labels: Any = None


class Kind(ABC):
    """Reads a reference, and then queries so that they match it."""

    #: Whether a row is a place in space, as medians, regions and plots need.
    has_coordinates = False
    default_statistic = "halfspace"
    #: How a row holds a curve, if it does.
    grid: Grid | None = None
    columns: list[Hashable] | None = None
    lattice: Lattice | None = None

    @classmethod
    @abstractmethod
    def read(cls, data: Any) -> tuple["Kind", Array, Table]:
        """Return the kind, the encoded rows, and the data in a form that it can read again."""

    @abstractmethod
    def points(self, data: Any) -> Queries:
        """Read points, as patterns of size 1."""

    @abstractmethod
    def stack(self, data: Any, name: str) -> Queries:
        """Read one pattern, or an array of patterns of one size."""

    def decoded(self, rows: Array) -> Any:
        """Return encoded rows as data that this kind reads."""
        return rows

    def completed(self, rows: Array) -> Array:
        """Return rows with likely values in any gaps."""
        return rows

    def metric(self, rows: Array, options: Mapping[str, Any]) -> Metric:
        """Return the metric that the options name, by default the Euclidean one."""
        return make_metric(rows, np.full(rows.shape[1], DOUBLE), **options)

    def map_patterns(self, function: Callable[[Array], Array], data: Any) -> Array:
        """Read one pattern or many, and apply a function to all those of each size at once."""
        if not isinstance(data, list | tuple) or (data and not self._lists_patterns(data)):
            patterns, shape, _ = self.stack(data, "patterns")
            return function(patterns).reshape(shape)
        by_size: dict[int, dict[int, Array]] = defaultdict(dict)
        for number, item in enumerate(data):
            pattern, shape, _ = self.stack(item, f"patterns[{number}]")
            if shape:
                raise ValueError("Each item of a list of patterns must be one pattern, (n, d).")
            by_size[pattern.shape[1]][number] = pattern[0]
        found = [function(np.array([*group.values()])) for group in by_size.values()]
        order = np.argsort([number for group in by_size.values() for number in group])
        return np.concatenate(found)[order] if data else np.empty(0)

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        """Whether the items of a list are whole patterns, rather than points."""
        return nesting(data[0]) >= 2


def as_stack(values: Array, name: str) -> Queries:
    """Take the last two axes for a pattern."""
    if values.ndim < 2 or not values.shape[-2]:
        raise ValueError(f"{name} has shape {values.shape}, but a pattern is (n, d) with n ≥ 1.")
    return Queries(values.reshape(-1, *values.shape[-2:]), values.shape[:-2])


def is_nested(data: Any) -> bool:
    """Whether data is a list or array."""
    return isinstance(data, list | tuple) or getattr(data, "ndim", 0) > 0


def nesting(data: Any) -> int:
    """The number of axes, to judge by the first item on each."""
    if is_frame(data):
        return 2
    if not is_nested(data):
        return 0
    return max(1 + nesting(next(iter(data), None)), getattr(data, "ndim", 0))
