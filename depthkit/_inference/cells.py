"""The values to which a column was rounded, as given or as its ties show."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._runtime.types import Array, Computed

# A value is compared with so many on each side. Two outvote the two spacings that a stray makes.
_NEIGHBOURS = 2
# Three standard deviations of the square root of a Poisson count.
_STRAY_DEFICIT = 1.5
# Where a quarter of the cells are occupied, the step is the lower quartile of the spacings, and an
# eighth of the values repeat. Finer rounding can be neither measured nor felt by a test.
_LEAST_OCCUPIED = 0.25
# Of a step. Values that were converted and rounded again are only near their grid.
_OFF_GRID = 0.1


class Cells(NamedTuple):
    """A grid that is even between its knots, and goes on past them as it ends."""

    knots: Array
    #: The number of each knot's cell.
    numbers: Array
    #: The width of the cell of a typical value.
    step: float = 0.0
    #: The fraction of the values that are off the grid.
    strays: float = 0.0

    @property
    def unrounded(self) -> float:
        """The fraction that was not rounded, some of which is near the grid by chance."""
        return self.strays / (1 - 2 * _OFF_GRID)

    def nearest(self, values: Array) -> Computed:
        """Round the values."""
        return _extended(np.rint(self.place(values)), self.numbers, self.knots)

    def place(self, values: Array) -> Computed:
        """Return the position of each value, in cells."""
        return _extended(values, self.knots, self.numbers)

    def around(self, values: Array) -> tuple[Array, Array]:
        """Return the lower and the upper edge of each value's cell."""
        lower = np.rint(self.place(values)) - 0.5
        return _extended(lower, self.numbers, self.knots), _extended(
            lower + 1, self.numbers, self.knots
        )

    def spread(self, samples: Array, support: tuple[float, float]) -> Array:
        """Space each sample's values evenly within their cells, along the last axis."""
        order = samples.argsort(kind="stable")
        ordered = np.take_along_axis(samples, order, -1)
        lower, upper = np.clip(self.around(ordered), *support)
        cells = lower.reshape(-1, samples.shape[-1])
        firsts = np.flatnonzero(np.diff(cells, prepend=np.nan) != 0)
        counts = np.diff(firsts, append=cells.size)
        fractions = (np.arange(cells.size) - firsts.repeat(counts) + 0.5) / counts.repeat(counts)
        moved, result = lower + (upper - lower) * fractions.reshape(lower.shape), np.array(samples)
        np.put_along_axis(result, order, np.where(lower < upper, moved, ordered), -1)
        return result

    def misses(self, values: Array) -> Computed:
        """Return whether each value is off the grid."""
        places = self.place(values)
        return np.abs(places - np.rint(places)) > _OFF_GRID


def even_cells(values: Array, step: float) -> Cells | None:
    """Return the grid with this step, if most of the values are on one."""
    distinct, counts = np.unique(values, return_counts=True)
    mode = distinct[counts.argmax()]
    origin = mode + np.median((values - mode + step / 2) % step - step / 2)
    if not origin < origin + step < origin + 2 * np.ptp(values):
        return None
    cells = Cells(np.array([origin, origin + step]), np.arange(2.0), step)
    strays = float(cells.misses(values).mean())
    return cells._replace(strays=strays) if strays < 0.5 else None


def find_cells(values: Array) -> Cells | None:
    """Return the grid that the repeated values mark out, or None if the values are exact.

    The step at each place is the running median of the spacings there. That follows steps that
    grow or jump, but not one wide spacing, which is a run of empty cells and may be a misfit.
    """
    distinct, counts = np.unique(values, return_counts=True)
    repeated = np.flatnonzero(counts > 1)
    if len(repeated) < 2:
        return None
    stray = _is_stray(counts, repeated)
    kept = repeated[0] + np.flatnonzero(~stray[repeated[0] : repeated[-1] + 1])
    knots, tied = distinct[kept], counts[kept] > 1
    spacings = np.diff(knots)
    # Beside a value that does not repeat, there may well be empty cells.
    fewer = np.minimum(counts[kept][1:], counts[kept][:-1])
    usual = np.where(fewer > 1, spacings, np.quantile(spacings, _LEAST_OCCUPIED))
    windows = sliding_window_view(np.pad(usual, _NEIGHBOURS, "edge"), 2 * _NEIGHBOURS + 1)
    parts = np.rint(spacings / np.median(windows, axis=1)).clip(1)
    widths = spacings / parts
    bends = np.r_[True, ~np.isclose(widths[1:], widths[:-1], rtol=1e-9, atol=0), True]
    cells = Cells(knots[bends], np.r_[0, parts.cumsum()][bends])
    missed = cells.misses(distinct)
    strays = float(counts[stray & missed].sum() / len(values))
    # Two values are categories, or the heaps at two limits.
    on_grid = np.count_nonzero(~missed & ~stray)
    if tied.mean() < _LEAST_OCCUPIED / 2 or strays >= 0.5 or on_grid < 3:
        return None
    typical = np.median(widths.repeat(fewer))
    return cells._replace(step=float(f"{typical:.10g}"), strays=strays)


def _is_stray(counts: Array, repeated: Array) -> Computed:
    """Whether each value is far rarer than the repeated values on both sides of it."""
    peaks = sliding_window_view(np.pad(counts[repeated], _NEIGHBOURS), _NEIGHBOURS).max(axis=1)
    places = np.arange(len(counts))
    below = peaks[np.searchsorted(repeated, places)]
    above = peaks[np.searchsorted(repeated, places, "right") + _NEIGHBOURS]
    return np.sqrt(np.minimum(below, above)) - np.sqrt(counts) > _STRAY_DEFICIT


def _extended(x: Array, known_x: Array, known_y: Array) -> Computed:
    """Interpolate linearly, and extrapolate too."""
    slopes = np.diff(known_y) / np.diff(known_x)
    if len(slopes) == 1:
        return known_y[0] + slopes[0] * (x - known_x[0])
    before, after = np.minimum(x - known_x[0], 0), np.maximum(x - known_x[-1], 0)
    return np.interp(x, known_x, known_y) + slopes[0] * before + slopes[-1] * after
