"""One depth for each class, and the rule for the cases that they leave open."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.depth import Depth
from .._input.kind import Kind
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, paced
from ..rounding import TIE_TOLERANCE, lowered
from ._space import Space

_FOLDS = 5
# One nearest row may be a stray one, and two may tie.
_NEAREST = 3


class Reading(NamedTuple):
    """(q, classes) depths, and the keys that keep their order where they underflow or tie."""

    depths: Array
    keys: Array


class ClassDepths:
    """A prepared depth for each class, perhaps after maps of the coordinates that they share."""

    def __init__(self, models: list[Depth], *maps: Callable[[Array], Array]) -> None:
        self.models, self.maps = models, maps

    def after(self, first: Callable[[Array], Array]) -> ClassDepths:
        """Return the same depths, of points that go through another map first."""
        return ClassDepths(self.models, first, *self.maps)

    @property
    def tie_tolerance(self) -> float:
        """The relative difference within which the depths in two classes tie."""
        return max(model.scorer.tie_tolerance for model in self.models)

    @one_job
    def __call__(self, patterns: Array) -> Reading:
        """Score a (q, n, d) array in every class."""
        for place in self.maps:
            patterns = place(patterns)
        depths, keys = np.empty((2, len(patterns), len(self.models)))
        for k, model in enumerate(paced(self.models)):
            scores = model.scorer.score(patterns)
            depths[:, k], keys[:, k] = model.eta(scores), scores.key
        return Reading(depths, keys)

    def of_training_rows(self, rows: Array, classes: Array) -> Reading:
        """Score the rows that the depths were built from, each without itself."""
        depths, keys = np.empty((2, len(rows), len(self.models)))
        for k, model in enumerate(paced(self.models)):
            own = classes == k
            too_small = model.reference.size < 3
            inside = (
                model.scorer.score(rows[own, None])
                if too_small
                else model.scorer.leave_one_out(folds=True)
            )
            for chosen, scores in ((~own, model.scorer.score(rows[~own, None])), (own, inside)):
                depths[chosen, k], keys[chosen, k] = model.eta(scores), scores.key
        return Reading(depths, keys)


class Nearness:
    """The mean distance to the three nearest rows of each class, in standardised columns.

    Data without columns are measured by their metric, if they have one.
    """

    def __init__(self, kind: Kind, classes: Array, metric: Any) -> None:
        self.first_rows = np.unique(classes, return_index=True)[1]
        self.place: Callable[[Array], Array] = np.asarray
        if kind.has_vectors:
            space = Space(kind.completed(kind.rows))
            self.place, metric = lambda rows: space(kind.completed(rows)), "euclidean"
        rows, options = self.place(kind.rows), {"metric": metric} if metric else {}
        self.metric: Any = (metric or kind.has_metric) and kind.metric(rows, options)
        self.groups = [rows[classes == k] for k in range(classes.max() + 1)]

    def __call__(self, patterns: Array) -> Computed:
        """Return (q, classes) distances."""
        points = np.ascontiguousarray(self.place(patterns.reshape(-1, patterns.shape[-1])))
        distances = np.zeros((len(points), len(self.groups)))
        for k, rows in enumerate(self.groups if self.metric else ()):
            for block in blocks(len(points), len(rows), 2**18):
                found = self.metric.between(points[block], rows)
                found.partition(min(_NEAREST, len(rows)) - 1)
                distances[block, k] = np.sort(found[:, :_NEAREST]).mean(axis=1)
        return distances.reshape(*patterns.shape[:2], -1).mean(axis=1)


def leaders(merits: Array, tolerance: float, among: Array | bool = True) -> Array:
    """Mark, in each row, the candidates whose merit is greatest to within a relative difference."""
    best = np.where(among, merits, -np.inf).max(axis=1, keepdims=True)
    return among & (merits >= lowered(best, tolerance))


def settle(
    among: Array, keys: Array, tolerance: float, patterns: Array, nearness: Nearness
) -> Computed:
    """Choose one of the marked classes for each pattern, never by the order of the classes.

    The least key wins, which is the least T; then the nearest rows; then the earliest row.
    """
    among = leaders(-keys, tolerance, among)
    open_ = among.sum(axis=1) > 1
    if open_.any():
        among[open_] = leaders(-nearness(patterns[open_]), TIE_TOLERANCE, among[open_])
    return np.where(among, nearness.first_rows, np.inf).argmin(axis=1)


def stratified_folds(classes: Array, rng: np.random.Generator) -> Array:
    """Deal the rows of each class to folds in turn. The names of the classes play no part."""
    order = rng.permutation(len(classes))
    first_rows = np.unique(classes, return_index=True)[1]
    folds = np.empty(len(classes), dtype=int)
    folds[order[np.argsort(first_rows[classes[order]], kind="stable")]] = (
        np.arange(len(classes)) % _FOLDS
    )
    return folds
