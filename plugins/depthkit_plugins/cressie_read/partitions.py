"""Ways to cut space into cells. A point that ties with an edge belongs to the cell above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.rounding import Rounding


class Partition(ABC):
    """Names the cell of each point."""

    @abstractmethod
    def labels(self, points: Array) -> Array:
        """Return a (q,) array that can be sorted, and is equal within a cell."""


class Boxes(Partition):
    """A partition whose cells are products of intervals."""

    @abstractmethod
    def places(self, points: Array) -> Array:
        """Return the (q, d) number of each point's interval on each axis."""

    @abstractmethod
    def corners(self, places: Array) -> tuple[Array, Array]:
        """Return the least corner of each cell, and the corner that it stops short of."""

    def labels(self, points: Array) -> Array:
        return row_labels(self.places(points))


class Lattice(Boxes):
    """Boxes of one size, with a corner at the origin or at a given point."""

    def __init__(
        self, width: Any, dimension: int, rounding: Rounding, corner: Array | float = 0
    ) -> None:
        self.width, self.rounding, self.corner = options.numbers("width", width), rounding, corner
        if self.width.shape not in ((), (dimension,)) or (self.width <= 0).any():
            raise ValueError(f"width must be positive: one number, or {dimension}, not {width!r}.")

    def places(self, points: Array) -> Computed:
        with np.errstate(over="ignore"):
            return np.floor((points + self.rounding(points) - self.corner) / self.width)

    def corners(self, places: Array) -> tuple[Array, Array]:
        return self.corner + places * self.width, self.corner + (places + 1) * self.width


class Grid(Boxes):
    """Boxes between edges, the last one closed as in NumPy, and an unbounded cell past each end."""

    def __init__(self, edges: list[Array], rounding: Rounding) -> None:
        self.edges, self.rounding = edges, rounding

    def places(self, points: Array) -> Array:
        places = np.empty(points.shape)
        slack = 2 * self.rounding(points)
        for axis, edges in enumerate(self.edges):
            x, error = points[:, axis], slack[:, axis]
            places[:, axis] = np.searchsorted(edges[:-1], x + error, "right") + (
                x - error > edges[-1]
            )
        return places

    def corners(self, places: Array) -> tuple[Array, Array]:
        walls = [np.r_[-np.inf, e[:-1], np.nextafter(e[-1], np.inf), np.inf] for e in self.edges]
        numbers = places.astype(np.intp).T
        low, high = ([w[n + up] for w, n in zip(walls, numbers, strict=True)] for up in (0, 1))
        return np.transpose(low), np.transpose(high)


class Labelled(Partition):
    """The user's function from (q, d) points to q labels."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self.function = function

    def labels(self, points: Array) -> Array:
        labels = np.asarray(self.function(points))
        if labels.shape[:1] != points.shape[:1] or (labels != labels).any():
            raise dk.StatisticError(
                f"bins gave shape {labels.shape} for points of shape {points.shape}. Return one "
                "label for each point, and no NaN."
            )
        return labels.ravel() if labels.size == len(points) else row_labels(labels)


def row_labels(rows: Array) -> Array:
    """View each row of numbers as one value. Adding 0 merges −0 with 0."""
    flat = np.ascontiguousarray(rows.reshape(len(rows), -1) + 0.0, dtype=float)
    return flat[:, 0] if flat.shape[1] == 1 else flat.view(f"V{8 * flat.shape[1]}")[:, 0]


def edges_of(bins: Any, low: Array, high: Array) -> tuple[list[Array], Array]:
    """Read a count or edges, for all axes or each, and say which axes span `low` to `high`."""
    dimension = len(low)
    each = list(bins) if np.iterable(bins) and not isinstance(bins, str) else [bins] * dimension
    counts = len(each) == dimension and all(isinstance(item, int | np.integer) for item in each)
    if not counts and np.iterable(bins) and all(np.ndim(item) == 0 for item in each):
        each = [each] * dimension
    if len(each) != dimension:
        raise ValueError(f"bins has {len(each)} entries, but the data have {dimension} columns.")
    edges = []
    for item, start, stop in zip(each, low, high, strict=True):
        if np.ndim(item) == 0:
            edges.append(np.linspace(start, stop, options.count("bins", item, most=10**6) + 1))
            continue
        edges.append(np.array(item, dtype=float))
        if edges[-1].ndim != 1 or len(item) < 2 or not (edges[-1][1:] > edges[-1][:-1]).all():
            raise ValueError(f"The edges in bins must be two or more rising numbers, not {item!r}.")
    return edges, np.array([np.ndim(item) == 0 for item in each])
