"""Recognises a lattice of far, tight clusters, and gives its rows in whole steps.

With clusters S steps apart, a determinant of the rows is a polynomial in S with small whole
coefficients. The leading ones often cancel, and leave a value that doubles cannot tell from 0.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from depthkit import Array, Computed
from depthkit.rounding import Rounding

# Clusters are tight if they are this many times their width apart.
_LEAST_SEPARATION = 100
# This fraction of a column's spacings are within clusters. Fewer are a chance pair of close values.
_LEAST_FRACTION_WITHIN = 0.25
# Of the product of the clustered columns' spans, in steps. Doubles first miscount near 1e10.
_MOST_RESOLVED = 1e9
_MOST_ROWS_EXAMINED = 1000
# Any values would fit a step that is not well above their rounding.
_LEAST_STEP_IN_ROUNDINGS = 100
# The closest two values of a column may be up to this many steps apart.
_MOST_STEPS_IN_A_SPACING = 12


class _Column(NamedTuple):
    """Values that are whole `multiples` of a step from an origin, to within an error."""

    origin: Fraction
    step: Fraction
    multiples: Array
    error: Fraction

    def place(self, value: float) -> Fraction:
        """Return the simplest number of steps that is within rounding of a value."""
        height = Fraction(value) - self.origin
        return _simplest((height - self.error) / self.step, (height + self.error) / self.step)


class IntegerRows:
    """A sample in whole steps.

    Attributes
    ----------
    rows : (m, rank) array
        Python integers, for the columns that vary.
    """

    def __init__(self, columns: list[_Column]) -> None:
        self._columns = columns
        multiples = np.transpose([column.multiples for column in columns])
        self._spans = multiples.max(axis=0)
        self.rows = multiples[:, self._spans > 0].astype(object)
        self.rank = self.rows.shape[1]

    def count(self, points: Array, counter: Callable[[Array], float]) -> Array:
        """Apply a counter to the vectors from each point. Those past the rows' range count 0."""
        counts = np.zeros(len(points))
        for k in np.flatnonzero(np.isfinite(points).all(axis=1)):
            placed = np.array([c.place(x) for c, x in zip(self._columns, points[k], strict=True)])
            if ((placed >= 0) & (placed <= self._spans)).all():
                ratios = [steps.as_integer_ratio() for steps in placed[self._spans > 0]]
                numerators, denominators = np.array(ratios, dtype=object).T
                # Stretching a column changes no count.
                counts[k] = counter(self.rows * denominators - numerators)
        return counts


def integer_rows(rows: Array, rounding: Rounding) -> IntegerRows | None:
    """Return the rows in whole steps, if they are on a lattice that doubles cannot resolve."""
    some = rows
    if len(rows) > _MOST_ROWS_EXAMINED:  # Evenly spaced rows could all be in one cluster.
        some = rows[np.random.default_rng(0).integers(len(rows), size=_MOST_ROWS_EXAMINED)]
    spacings = np.sort(np.diff(np.sort(some.T)))
    if np.count_nonzero(_jumps(spacings).any(axis=1)) < 2:
        return None
    columns = []
    for values, error in zip(rows.T, rounding(np.abs(rows).max(axis=0)), strict=True):
        if (column := _on_lattice(values, 2 * error)) is None:
            return None
        columns.append(column)
    far = np.array([_count_far_values(column.multiples) for column in columns])
    volume = math.prod(int(columns[j].multiples.max()) for j in np.flatnonzero(far))
    # Lone outliers are not clusters.
    return IntegerRows(columns) if far.max() > 1 and volume > _MOST_RESOLVED else None


def _jumps(spacings: Array) -> Computed:
    """Mark each sorted spacing, after the first, that is far greater than the one before."""
    before = spacings[..., :-1]
    return (spacings[..., 1:] / _LEAST_SEPARATION > before) & (before > 0)


def _on_lattice(values: Array, error: float) -> _Column | None:
    origin, heights = Fraction(values.min()), values - values.min()
    spacings = np.diff(np.unique(heights))
    if heights.max() <= error:
        return _Column(origin, Fraction(1), np.zeros(len(values), np.int64), Fraction(error))
    least = spacings[spacings > error].min(initial=heights.max())
    for step in _steps(least, heights.max(), error):
        multiples = np.rint(heights / float(step)).astype(np.int64)
        if np.abs(heights - multiples * float(step)).max() <= error:
            divisor = int(np.gcd.reduce(multiples))
            return _Column(origin, step * divisor, multiples // divisor, Fraction(error))
    return None


def _steps(least: float, span: float, error: float) -> Iterator[Fraction]:
    """The decimal steps that a column may have, and then simple fractions of its least spacing."""
    step = Fraction(10) ** math.floor(math.log10(least) + 0.5)
    while step > max(_LEAST_STEP_IN_ROUNDINGS * error, np.finfo(float).tiny):
        yield step
        step /= 10
    for parts in range(1, _MOST_STEPS_IN_A_SPACING + 1):
        count = parts * span / least
        if count * error < least:  # Otherwise rounding hides how many steps the span has.
            yield Fraction(span) / round(count)


def _count_far_values(multiples: Array) -> int:
    """How many values are outside a column's largest cluster, if it splits into tight ones."""
    ordered = np.sort(multiples)
    spacings = np.diff(ordered)
    sizes = np.unique(spacings)
    for separation in sizes[1:][_jumps(sizes)]:
        starts = np.flatnonzero(np.r_[True, spacings >= separation, True])
        width = int((ordered[starts[1:] - 1] - ordered[starts[:-1]]).max())
        within = np.mean(spacings[spacings > 0] < separation) >= _LEAST_FRACTION_WITHIN
        # In wider clusters the coefficients are large, and cancel only by a rare chance.
        if within and int(separation) > width * max(width, _LEAST_SEPARATION):
            return len(multiples) - int(np.diff(starts).max())
    return 0


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator in a range, from its continued fraction."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))
