"""A band that holds a whole new curve at a stated rate."""

from typing import Any

import numpy as np

from .._core.depth import shaped
from .._core.reference import Reference
from .._core.resampling import folds
from .._core.storage import stored_in
from .._input.curves import Curves
from .._input.tables import Table
from .._runtime.types import Array, Computed
from .._runtime.waits import warn
from ..grid import Grid
from ..scale import median, spread_of
from .coverage import Coverage

_LEAST_CURVES_TO_FIT = 10
_MOST_CURVES_LEFT_OUT_SINGLY = 100
_SIDES = np.array([[-1], [1]])


@stored_in("depthkit")
class Band:
    """A lower and an upper curve that hold a new curve at all its times. See `region`.

    Attributes
    ----------
    lower, upper : arrays with the shape of one curve
    grid : (T,) array
    coverage : float
    confidence : float or None
    complete : bool
        Whether the coverage is that of complete curves. If too few of the sample's were complete,
        it is that of curves with as many missing values as those.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> walks = np.random.default_rng(0).standard_normal((200, 30)).cumsum(axis=1)
    >>> band = dk.region(dk.Curves(walks), coverage=0.9)
    >>> band, band.contains([np.zeros(30), np.full(30, 8)])
    (<Band of 90% coverage at 30 times>, array([ True, False]))
    """

    def __init__(
        self, edges: Curves, coverage: float, confidence: float | None = None, complete: bool = True
    ) -> None:
        self.complete = complete
        self._edges, self._reference = edges, Reference(edges)
        self.lower, self.upper = edges.values[0], edges.values[1]
        self.grid, self.coverage, self.confidence = edges.grid, coverage, confidence

    def contains(self, curves: Any) -> Any:
        """Return whether each curve is in it at all the band's times at which it was observed."""
        patterns, shape, labels = self._reference._kind.points(curves)
        reference, values = self._reference, patterns[:, 0]
        slack = reference.rounding(reference.rows).max(axis=0)
        outside = (values < reference.rows[0] - slack) | (values > reference.rows[1] + slack)
        inside = ~outside.any(axis=1).reshape(shape)
        return shaped(inside, labels) if shape else bool(inside)

    def __reduce__(self) -> tuple[Any, ...]:
        return Band, (self._edges, self.coverage, self.confidence, self.complete)

    def __repr__(self) -> str:
        coverage, whose = Coverage(self.coverage, self.confidence), ", for incomplete curves"
        return f"<Band of {coverage} at {len(self.grid):,} times{whose * (not self.complete)}>"


def band_of(curves: Curves, coverage: Coverage, reference: Reference) -> Band:
    """Fit a centre and scales, and widen those until they hold enough curves that were left out.

    The envelope of the deepest curves would be far too narrow. Each left-out curve gives the edges
    that just hold it, and the band is their quantile at each time: the jackknife+ of Barber,
    Candès, Ramdas and Tibshirani (2021).
    """
    rows, grid = reference.rows, reference.grid
    to_fit = _LEAST_CURVES_TO_FIT - (0 if coverage.confidence else coverage.least_rows)
    coverage.need_rows(reference, max(to_fit, 0))
    # A curve with missing values has had fewer chances to leave the band.
    complete = ~np.isnan(rows[:, ~np.isnan(rows).all(axis=0)]).any(axis=1)
    whole = bool(complete.sum() >= coverage.least_rows)
    if not whole:
        warn(
            f"Only {complete.sum()} of the curves are complete, and a band of {coverage} needs "
            f"{coverage.least_rows}. So this one holds that fraction of curves that are observed "
            "as these are, and fewer complete ones. Cut the grid to the times that most have."
        )
    eligible = complete if whole else np.ones(len(rows), dtype=bool)
    if coverage.confidence:  # Wilks's bound needs one fit, and rows that it has not seen.
        held = coverage.split(reference, _LEAST_CURVES_TO_FIT, eligible)[1]
        parts = [(held, held)]
    else:
        singly = len(rows) <= _MOST_CURVES_LEFT_OUT_SINGLY
        parts = [(fold[eligible[fold]], out) for fold, out in folds(reference, singly)]
    widths = []
    for fold, out in (part for part in parts if len(part[0])):
        centre, scales = _fit(np.delete(rows, out, axis=0), grid)
        widths.append(_SIDES * centre + scales * _reach(rows[fold], centre, scales)[:, None, None])
    every = np.concatenate(widths)
    place = len(every) - coverage.rank(len(every))
    edges = _SIDES * np.partition(every, place, axis=0)[place]
    table = Table(edges.reshape(2, *curves.shape[1:]), curves.channels, None, curves.table().times)
    return Band(Curves.of_table(table), *coverage, whole)


def _fit(fitted: Array, grid: Grid) -> tuple[Array, Array]:
    """The pointwise median, and the scales below and above it."""
    rare = np.count_nonzero(~np.isnan(fitted), axis=0) < _LEAST_CURVES_TO_FIT / 2
    fitted = np.where(rare, grid.filled(fitted), fitted)
    centre = median(fitted)
    # The fewer the curves, the noisier each side's scale, and the more it leans on both sides.
    both = spread_of(np.abs(fitted - centre))
    sides = [_side(sign * (fitted - centre), grid) for sign in (-1, 1)]
    scales = np.array(sides) + both * 16 / len(fitted)
    # Where a few curves happen to meet, others may not, and would widen the band at all times.
    usual = grid.unfold(scales).mean(axis=(0, 1))
    least = np.where(usual > 0, usual * 2 / len(fitted), 1)
    return centre, np.maximum(scales, np.tile(least, len(grid.weights)))


def _side(deviations: Array, grid: Grid) -> Computed:
    """The scale of the positive deviations. The times at which most curves tie pool theirs.

    Otherwise one count at a quiet time would set the width at all times.
    """
    positive = np.where(deviations > 0, deviations, np.nan)
    tied = np.count_nonzero(deviations == 0, axis=0) > np.count_nonzero(
        np.abs(deviations) > 0, axis=0
    )
    pooled = spread_of(grid.unfold(np.where(tied, positive, np.nan)).reshape(-1, grid.channels))
    return np.maximum(spread_of(positive), tied * np.tile(pooled, len(grid.weights)))


def _reach(rows: Array, centre: Array, scales: Array) -> Computed:
    return np.nanmax(np.fmax((centre - rows) / scales[0], (rows - centre) / scales[1]), axis=1)
