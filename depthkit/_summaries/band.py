"""A band that holds a whole new curve at a stated rate."""

from typing import Any

import numpy as np

from .._core.calibration.coverage import Coverage
from .._core.reference import Reference
from .._core.scorer import Scorer
from .._core.storage import stored_in
from .._input.containers import labelled
from .._input.curves import Curves
from .._runtime.types import Array
from .._runtime.waits import warn
from ..protocols import Bands

# Fewer give no usable scales.
_LEAST_CURVES_TO_FIT = 10
# With more, a fit without a whole fold is about as good.
_MOST_CURVES_LEFT_OUT_SINGLY = 100
_SIDES = np.array([[-1], [1]])


@stored_in("depthkit")
class Band:
    """A lower and an upper curve that hold a new curve at all its times. See `region`.

    Attributes
    ----------
    lower, upper : arrays with the shape of one curve
        The edges of the band.
    grid : (T,) array
        The times.
    coverage : float
        The fraction of new curves that stay inside at every time.
    confidence : float or None
        The probability that it holds at least that fraction, if one was requested.
    complete : bool
        Whether the coverage is that of complete curves. If too few of the sample's were complete,
        it is that of curves with as many missing values as those.

    See Also
    --------
    region : Makes one from `Curves` and a `coverage`.
    depthkit.plot.region : Draws it.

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
        """Return whether each curve is inside the band wherever it was observed.

        Parameters
        ----------
        curves : Curves, array or frame
            An array has one curve in each row, on the band's grid.
        """
        patterns, shape, labels = self._reference.kind.points(curves)
        reference, values = self._reference, patterns[:, 0]
        slack = reference.rounding(reference.rows).max(axis=0)
        outside = (values < reference.rows[0] - slack) | (values > reference.rows[1] + slack)
        inside = ~outside.any(axis=1).reshape(shape)
        return labelled(inside, labels) if shape else bool(inside)

    def __reduce__(self) -> tuple[Any, ...]:
        return Band, (self._edges, self.coverage, self.confidence, self.complete)

    def __repr__(self) -> str:
        coverage, whose = Coverage(self.coverage, self.confidence), ", for incomplete curves"
        return f"<Band of {coverage} at {len(self.grid):,} times{whose * (not self.complete)}>"


def band_of(scorer: Scorer, coverage: Coverage) -> Band:
    """Widen a statistic's edges until they hold enough curves that were left out of its fit.

    The envelope of the deepest curves would be far too narrow. Each left-out curve gives the edges
    that just hold it, and the band is their quantile at each time: the jackknife+ of Barber,
    Candès, Ramdas and Tibshirani (2021).
    """
    reference, rows = scorer.reference, scorer.reference.rows
    to_fit = _LEAST_CURVES_TO_FIT - (0 if coverage.confidence else coverage.least_rows)
    coverage.need_rows(reference, max(to_fit, 0))
    eligible = _complete(rows, coverage)
    if coverage.confidence:  # Wilks's bound needs one fit, and rows that it has not seen.
        folds = [(coverage.split(reference, _LEAST_CURVES_TO_FIT, eligible)[1],) * 2]
    else:
        folds = reference.folds(singly=len(rows) <= _MOST_CURVES_LEFT_OUT_SINGLY)
    outward = []
    for fold, left_out in folds:
        if len(held := fold if eligible is None else fold[eligible[fold]]):
            rest = scorer.without(left_out)
            statistic = rest.fast_path(Bands)
            assert statistic is not None
            outward.append(_SIDES * statistic.edges(rest.score(rows[held, None]).key))
    every = np.concatenate(outward)
    place = len(every) - coverage.rank(len(every))
    edges, table = _SIDES * np.partition(every, place, axis=0)[place], reference.kind.table
    table = table._replace(values=edges.reshape(2, *table.values.shape[1:]), labels=None)
    return Band(Curves.of_table(table), *coverage, complete=eligible is not None)


def _complete(rows: Array, coverage: Coverage) -> Array | None:
    """Mark the complete curves, if there are enough. Others had fewer chances to leave a band."""
    complete: Any = ~np.isnan(rows[:, ~np.isnan(rows).all(axis=0)]).any(axis=1)
    if complete.sum() >= coverage.least_rows:
        return np.asarray(complete)
    warn(
        f"Only {complete.sum()} of the curves are complete, and a band of {coverage} needs "
        f"{coverage.least_rows}. So this one holds that fraction of curves that are observed as "
        "these are, and fewer complete ones. Cut the grid to the times that most curves have."
    )
    return None
