"""Angles and unit vectors: points on a circle or a sphere."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import options as check
from .._runtime.checks import place_of
from .._runtime.types import Array, Computed
from .defaults import WITH_A_METRIC
from .kind import Kind
from .tables import Table

# A series turns slowly if neighbours are so much nearer than any two rows, in squared chords.
_SLOW = 0.5
# In radians. Unrolled angles go back onto the circle with at most this standard deviation.
_WIDEST_SPREAD = 0.5


class Spherical(Kind):
    """Statistics see unit vectors, and by default only the chords between them."""

    defaults = WITH_A_METRIC
    has_metric = is_spherical = True
    # A single coordinate means nothing, as a rotation would change it.
    has_coordinates = has_vectors = False
    encoding_error = 1e-14

    def options_for(self, name: str, statistic: Any) -> Mapping[str, Any]:
        if statistic.takes in ("tables", "curves") or not statistic.takes_directions:
            raise ValueError(
                f"Statistic {name!r} does not suit {self.noun}, which lie on a sphere with no "
                f"preferred axes. Choose one of distances, such as {self.defaults['depth']!r}, or "
                "'halfspace'."
            )
        return {}


class Angles(Spherical):
    """Directions in the plane, or times in a cycle. Wrap them in this, and every tool takes them.

    No answer depends on where 0 is, or on the unit. The default statistics use the chords between
    the angles on the unit circle, and "halfspace" is the angular Tukey depth. A median is an angle
    from 0 up to the period. A region is an arc that rises from `lower` to `upper`, and passes
    through 0 if `lower` is the greater.

    Parameters
    ----------
    data : array, Series or frame, (m,) or (m, 1)
        Any real numbers. Those that differ by whole periods are the same angle.
    period : float, default 2π
        One full turn: 360 for degrees, 24 for hours, or 180 for axes in degrees.

    See Also
    --------
    UnitVectors : Directions in more dimensions.

    Examples
    --------
    >>> import depthkit as dk
    >>> wind = dk.Angles([340, 350, 355, 10, 30], period=360)
    >>> dk.median(wind)
    355.0
    >>> arc = dk.region(wind, 0.4, "halfspace")
    >>> arc.lower, arc.upper
    (350.0, 10.0)
    """

    __module__ = "depthkit"
    noun = "angles"

    def __init__(self, data: Any, period: float = math.tau) -> None:
        self.period = check.number("period", period, above=0)
        super().__init__(data)

    def read(self, data: Any, name: str) -> Table:
        table = super().read(data, name)
        if table.values.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"Angles takes one column, but the data have shape {table.values.shape}. Select "
                "one, or use dk.UnitVectors for the coordinates of directions."
            )
        return table

    def encode(self, values: Array) -> Array:
        radians = values % self.period / self.period * math.tau
        return np.concatenate([np.cos(radians), np.sin(radians)], axis=-1)

    def decode(self, rows: Array) -> Computed:
        angles = np.arctan2(rows[..., 1:], rows[..., :1]) / math.tau % 1 * self.period
        # The round trip would turn 10 into 10.000000000000002, and 0 into the period.
        short = angles.round(11 - math.floor(math.log10(self.period)))
        error = self.encoding_error * self.period / math.tau / 2
        angles = np.where(np.abs(short - angles) <= error, short, angles)
        return np.where(angles >= self.period - error, 0.0, angles)

    def by_column(self, values: Array) -> Any:
        return float(values[0]) if self.table.columns is None else super().by_column(values)


class UnitVectors(Spherical):
    """Directions in two or more dimensions. Wrap them in this, and every tool takes them.

    The length of a row is ignored, and no answer depends on a rotation. The default statistics use
    the chords between the directions, and "halfspace" is the angular Tukey depth: the least
    fraction of the rows in a closed hemisphere that holds the point. A median is a unit vector.

    Parameters
    ----------
    data : array or frame, (m, d)
        No row may be all zeros.

    See Also
    --------
    Angles : Directions in the plane, as one number each.

    Examples
    --------
    >>> import depthkit as dk
    >>> poles = dk.UnitVectors([[1, 0, 9], [-1, 0, 9], [0, 1, 9], [0, -1, 9], [0, 0, 2]])
    >>> dk.median(poles)
    array([0., 0., 1.])
    >>> dk.depth([[0, 0, 5], [0, 0, -5]], poles, "halfspace")
    array([0.6, 0. ])
    """

    __module__ = "depthkit"
    noun = "unit vectors"

    def read(self, data: Any, name: str) -> Table:
        table = super().read(data, name)
        if table.values.shape[1:] in ((), (1,)):
            raise ValueError(
                f"UnitVectors needs two or more columns, but the data have shape "
                f"{table.values.shape}. For angles, use dk.Angles."
            )
        _refuse_zeros(table.values, table.labels)
        return table

    def encode(self, values: Array) -> Array:
        _refuse_zeros(values)
        return normalised(values)


class Tangent:
    """Lays a series of unit vectors flat about their mean direction. Each keeps its angle from it.

    Angles that follow one another round the circle are unrolled, as any cut would be a step.
    """

    def __init__(self, rows: Array) -> None:
        mean = rows.mean(axis=0)
        axes = np.linalg.qr(mean[:, None], mode="complete").Q
        self._axes = axes * (-1 if axes[:, 0] @ mean < 0 else 1)
        self._unrolls, self._unit, self._origin = False, 1.0, 0.0
        # Half the mean squared chord between neighbours, against that between any two rows.
        is_slow = 1 - np.vecdot(rows[1:], rows[:-1]).mean() < _SLOW * (1 - mean @ mean)
        if len(mean) == 2 and is_slow and np.ptp(np.unwrap(self(rows)[:, 0])) > math.pi:
            self._unrolls = True
            flat = self(rows)
            self._unit, self._origin = max(flat.std() / _WIDEST_SPREAD, 1), flat.mean()

    def __call__(self, rows: Array, last: Array | float = 0.0) -> Computed:
        """Return the places of rows that follow one at `last`."""
        along, across = np.hsplit(rows @ self._axes, [1])
        if len(self._axes) > 2:
            return normalised(across) * np.arctan2(np.linalg.norm(across, axis=1)[:, None], along)
        angles = np.arctan2(across, along)
        return np.unwrap(np.append(last, angles))[1:, None] if self._unrolls else angles

    def inverse(self, flat: Array) -> Computed:
        """Return a unit vector for each place. A far one must not come round to the centre."""
        flat = (flat - self._origin) / self._unit
        angles = np.linalg.norm(flat, axis=1, keepdims=True).clip(max=math.pi)
        return np.hstack([np.cos(angles), np.sin(angles) * normalised(flat)]) @ self._axes.T


def normalised(vectors: Array) -> Computed:
    """Scale (..., d) vectors to a length of 1, however large or small. Zero stays zero."""
    lengths = np.hypot.reduce(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _refuse_zeros(values: Array, labels: Any = None) -> None:
    for position in np.argwhere(~values.any(axis=-1))[:1]:
        place = place_of(position[:1], None, labels)
        raise ValueError(f"There is a zero vector{place}, which has no direction. Drop it.")
