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
from ..grid import Grid, quantiles
from .coverage import Coverage

_LEAST_CURVES_TO_FIT = 10
_MOST_CURVES_LEFT_OUT_SINGLY = 100


@stored_in("depthkit")
class Band:
    """A lower and an upper curve that hold a new curve at all its times. See `region`.

    Attributes
    ----------
    lower, upper : arrays with the shape of one curve
    grid : (T,) array
    coverage : float
    confidence : float or None

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> walks = np.random.default_rng(0).standard_normal((200, 30)).cumsum(axis=1)
    >>> band = dk.region(dk.Curves(walks), coverage=0.9)
    >>> band, band.contains([np.zeros(30), np.full(30, 8)])
    (<Band of 90% coverage at 30 times>, array([ True, False]))
    """

    def __init__(self, edges: Curves, coverage: float, confidence: float | None = None) -> None:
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
        return Band, (self._edges, self.coverage, self.confidence)

    def __repr__(self) -> str:
        return f"<Band of {Coverage(self.coverage, self.confidence)} at {len(self.grid):,} times>"


def band_of(curves: Curves, coverage: Coverage, reference: Reference) -> Band:
    """Fit a centre and scales, and widen those until they hold enough curves that were left out.

    The envelope of the deepest curves would be far too narrow.
    """
    rows, grid = reference.rows, reference.grid
    if coverage.confidence:  # Wilks's bound needs one fit, and rows that it has not seen.
        fitted, held = coverage.split(reference, _LEAST_CURVES_TO_FIT)
        centre, scales = _fit(rows[fitted], grid)
        reach = _reach(rows[held], centre, scales)
    else:
        coverage.need_rows(reference, to_fit=max(0, _LEAST_CURVES_TO_FIT - coverage.least_rows))
        parts = folds(reference, singly=len(rows) <= _MOST_CURVES_LEFT_OUT_SINGLY)
        reach = np.concatenate(
            [_reach(rows[fold], *_fit(np.delete(rows, out, axis=0), grid)) for fold, out in parts]
        )
        centre, scales = _fit(rows, grid)
        # The whole fit differs a little, which could put an edge just inside a common value.
        reach = np.maximum(np.sort(reach), np.sort(_reach(rows, centre, scales)))
    edges = centre + [[-1], [1]] * scales * np.sort(reach)[-coverage.rank(len(reach))]
    table = Table(edges.reshape(2, *curves.shape[1:]), curves.channels, None, curves.table().times)
    return Band(Curves.of_table(table), *coverage)


def _fit(fitted: Array, grid: Grid) -> tuple[Array, Array]:
    """The pointwise median, and the scales below and above it."""
    rare = np.count_nonzero(~np.isnan(fitted), axis=0) < _LEAST_CURVES_TO_FIT / 2
    fitted = np.where(rare, grid.filled(fitted), fitted)
    low, centre, high = quantiles(fitted.T, [0.1, 0.5, 0.9])
    # The fewer the curves, the noisier each side's scale, and the more it leans on both sides.
    both = np.nanmean(np.abs(fitted - centre), axis=0)
    sides = _side(centre - fitted, centre - low, grid), _side(fitted - centre, high - centre, grid)
    scales = np.array(sides) + both * 20 / len(fitted)
    # Where a few curves happen to meet, others may not, and would widen the band at all times.
    usual = grid.unfold(scales).mean(axis=(0, 1))
    least = np.where(usual > 0, usual * 2 / len(fitted), 1)
    return centre, np.maximum(scales, np.tile(least, len(grid.weights)))


def _side(departures: Array, scale: Array, grid: Grid) -> Computed:
    """One side's scale. Where nearly all curves tie, it is that of the few departures there.

    Otherwise one count at a quiet time would set the width at all times.
    """
    tied = ~((departures > 0) & (departures <= scale)).any(axis=0)
    jumps = grid.unfold(np.where(tied, departures, 0)).T
    usual = [np.quantile(each[each > 0], 0.8) if (each > 0).any() else 0 for each in jumps]
    return np.maximum(scale, tied * np.tile(usual, len(grid.weights)))


def _reach(rows: Array, centre: Array, scales: Array) -> Computed:
    return np.nanmax(np.fmax((centre - rows) / scales[0], (rows - centre) / scales[1]), axis=1)
