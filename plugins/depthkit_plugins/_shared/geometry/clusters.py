"""Finds whether doubles would see false ties in a lattice, and gives its rows in whole steps.

With clusters S steps apart, a determinant of the rows is a polynomial in S with small whole
coefficients. The leading ones often cancel, and leave a value that doubles cannot tell from 0.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from depthkit import Array
from depthkit.rounding import Rounding

from .integers import redundant_columns

# Between clusters, a column's sorted spacings jump by at least this factor.
_LEAST_SEPARATION = 100
_MOST_ROWS_EXAMINED = 1000
# Any values would fit a step that is not well above their rounding.
_LEAST_STEP_IN_ROUNDINGS = 100
# The closest two values of a column may be up to this many steps apart.
_MOST_STEPS_IN_A_SPACING = 12
# So many rows are tested against each of so many hyperplanes, which takes a few milliseconds.
_ROWS_TESTED, _HYPERPLANES = 32, 512
# It takes so many such trials to show that there is no false tie at all.
_TRIALS_FOR_ANY_TIE = 16
# Above this many columns the sweeps no longer add their errors in full.
_MOST_COLUMNS_TESTED = 6
# Products of two residues fit in 64 bits.
_PRIME = 2**31 - 1
# The kernels also allow for the rounding of angles and of whitening. With 1, miscounts got through.
_TOLERANCE_FACTOR = 16
# So few rows give too few hyperplanes to show what other queries meet, and are quick in integers.
_FEW_ROWS, _TOLERANCE_FACTOR_FOR_FEW_ROWS = 12, 1e7


class _Column(NamedTuple):
    """Values that are whole `multiples` of a step from an origin, to within an error.

    A step of 0 means that the multiples are right only within each cluster.
    """

    origin: Fraction
    step: Fraction
    multiples: Array
    error: Fraction
    #: The step is so many units of the last digit, in which a query may differ.
    units: int = 1

    def place(self, value: float) -> Fraction:
        """Return the simplest number of steps that is within rounding of a value."""
        height, unit = Fraction(value) - self.origin, self.step / self.units
        return _simplest((height - self.error) / unit, (height + self.error) / unit) / self.units


class IntegerRows:
    """A sample in whole steps.

    Attributes
    ----------
    rows : (m, rank) array
        Python integers, for the columns that vary.
    """

    def __init__(self, columns: list[_Column], trial: Callable[[int], float]) -> None:
        self._columns, self._trial, self._rates = columns, trial, [trial(0)]
        self._multiples = np.transpose([column.multiples for column in columns])
        self._spans = self._multiples.max(axis=0)
        self.rank = int(np.count_nonzero(self._spans))

    def has_false_ties(self, tolerated: float) -> bool:
        """Whether doubles would put a row on a hyperplane that it is not on, above this rate."""
        while not (tolerated or any(self._rates)) and len(self._rates) < _TRIALS_FOR_ANY_TIE:
            self._rates.append(self._trial(len(self._rates)))
        return (self._rates[0] if tolerated else max(self._rates)) > tolerated

    @cached_property
    def rows(self) -> Array:
        if unknown := [j for j, column in enumerate(self._columns) if not column.step]:
            raise ValueError(
                f"reference has clusters in column {unknown[0]} that are so far apart, for their "
                "width, that rounding hides which ties are true. Give the values as integers or "
                "short decimals, before any rescaling. The depths 'spatial' and 'projection' take "
                "them as they are."
            )
        return self._multiples[:, self._spans > 0].astype(object)

    @cached_property
    def is_flat(self) -> bool:
        """Whether the columns that vary have an exact affine relation."""
        vectors = (self._multiples - self._multiples[0])[:, self._spans > 0].astype(object)
        return len(vectors) <= self.rank or bool(redundant_columns(vectors))

    def count(self, points: Array, counter: Callable[[Array], float]) -> Array:
        """Apply a counter to the vectors from each point. Those past the rows' range count 0."""
        rows, counts = self.rows, np.zeros(len(points))
        for k in np.flatnonzero(np.isfinite(points).all(axis=1)):
            placed = np.array([c.place(x) for c, x in zip(self._columns, points[k], strict=True)])
            if ((placed >= 0) & (placed <= self._spans)).all():
                ratios = [steps.as_integer_ratio() for steps in placed[self._spans > 0]]
                numerators, denominators = np.array(ratios, dtype=object).T
                # Stretching a column changes no count.
                counts[k] = counter(rows * denominators - numerators)
        return counts


def integer_rows(rows: Array, rounding: Rounding) -> IntegerRows | None:
    """Return the rows in whole steps, if they are on a lattice and two columns have clusters."""
    some = np.arange(len(rows))
    if len(rows) > _MOST_ROWS_EXAMINED:  # Evenly spaced rows could all be in one cluster.
        some = np.random.default_rng(0).integers(len(rows), size=_MOST_ROWS_EXAMINED)
    spacings = np.sort(np.diff(np.sort(rows[some].T)))
    smaller, larger = spacings[:, :-1], spacings[:, 1:]
    jumps = (larger / _LEAST_SEPARATION > smaller) & (smaller > 0)
    if np.count_nonzero(jumps.any(axis=1)) < 2:  # A determinant is linear in each one column.
        return None
    columns = []
    for values, error in zip(rows.T, rounding(np.abs(rows).max(axis=0)), strict=True):
        if (column := _on_lattice(values, 2 * error)) is None:
            return None
        columns.append(column)
    multiples = np.transpose([column.multiples for column in columns])
    widest = np.argsort(multiples.max(axis=0))[-_MOST_COLUMNS_TESTED:]
    rounding = Rounding(rounding.unit[widest], rounding.floor[widest])
    trial = partial(_false_tie_rate, rows[some][:, widest], multiples[some][:, widest], rounding)
    return IntegerRows(columns, trial)


def _false_tie_rate(rows: Array, multiples: Array, rounding: Rounding, seed: int) -> float:
    """How often a row is within rounding of a random hyperplane, but not on it.

    Each hyperplane passes through some rows and the midpoint of two, which may be the same one.
    The sweeps' elimination is run in doubles with its error bounds, and exactly modulo a prime.
    """
    rng, planes = np.random.default_rng(seed), np.arange(_HYPERPLANES)
    ends = rng.integers(len(rows), size=(2, _HYPERPLANES, 1))
    ends[0, ::2] = ends[1, ::2]
    tested = rng.integers(len(rows), size=(_HYPERPLANES, _ROWS_TESTED))
    points = rows[ends].mean(axis=0)
    values = rows[tested] - points
    factor = _TOLERANCE_FACTOR if len(rows) > _FEW_ROWS else _TOLERANCE_FACTOR_FOR_FEW_ROWS
    errors = factor * (2 * rounding(points) + rounding.unit * np.abs(values))
    residues = (2 * multiples[tested] - multiples[ends].sum(axis=0)) % _PRIME
    false_ties = np.zeros(tested.shape, dtype=bool)
    for _ in range(rows.shape[1] - 1):
        nonzero = np.abs(values) > errors
        pivots = nonzero.any(axis=2).argmax(axis=1)
        merits = np.abs(values[planes, pivots]) / (errors.mean(axis=1) + np.finfo(float).tiny)
        axes = (merits * nonzero[planes, pivots]).argmax(axis=1)
        pivot = planes[:, None], pivots[:, None]
        column = planes[:, None, None], np.arange(_ROWS_TESTED)[:, None], axes[:, None, None]
        lead = np.where(nonzero[column][pivot], values[column][pivot], np.inf)
        slopes, ratios = values[pivot] / lead, values[column] / lead
        errors = errors + np.abs(slopes) * errors[column]
        errors = errors + np.abs(ratios) * errors[pivot]
        values = values - slopes * values[column]
        exact = residues * residues[column][pivot] - residues[column] * residues[pivot]
        residues = exact % _PRIME
        false_ties |= residues.any(axis=2) & (np.abs(values) <= errors).all(axis=2)
    return float(false_ties.mean())


def _on_lattice(values: Array, error: float) -> _Column | None:
    origin, heights = Fraction(values.min()), values - values.min()
    distinct, places = np.unique(heights, return_inverse=True)
    spacings = np.diff(distinct)
    if heights.max() <= error:
        return _Column(origin, Fraction(1), np.zeros(len(values), np.int64), Fraction(error))
    least = spacings[spacings > error].min(initial=heights.max())
    for step in _steps(least, heights.max(), error):
        multiples = np.rint(heights / float(step)).astype(np.int64)
        if np.abs(heights - multiples * float(step)).max() <= error:
            divisor = int(np.gcd.reduce(multiples))
            return _Column(origin, step * divisor, multiples // divisor, Fraction(error), divisor)
    # Each cluster may still be a lattice, with a number of steps to the next that rounding hides.
    for parts in range(1, _MOST_STEPS_IN_A_SPACING + 1):
        counts = np.rint(parts * spacings / least)
        fits = np.abs(spacings - counts * least / parts) <= error * (1 + spacings / least)
        if least / parts > _LEAST_STEP_IN_ROUNDINGS * error and fits.all():
            multiples = np.append(0, counts.astype(np.int64).cumsum())[places]
            return _Column(origin, Fraction(0), multiples, Fraction(error))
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


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator in a range, from its continued fraction."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))
