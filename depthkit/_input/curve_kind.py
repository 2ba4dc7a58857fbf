"""Points that are curves. A row holds one, time after time, with NaN where it was not observed."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array, Computed
from ..grid import Grid, interpolated
from ..rounding import thinned
from .containers import labelled, time_labels
from .curves import Curves, share_times
from .defaults import OF_CURVES
from .kind import Kind, Queries, as_stack, nesting
from .lattice import Lattice
from .observation import observed_alike
from .precision import in_one_precision
from .tables import Table, aligned, read_table
from .times import as_numbers, with_zone

# As a fraction of the grid's span. Times that were worked out in two ways differ by rounding.
_SAME_TIME = 1e-9
# A median is observed for at least this fraction of the longest time that any curve is.
_NEARLY_COMPLETE = 0.9


class CurveKind(Kind):
    """Reads `Curves`. Arrays are taken to be on the reference's grid."""

    defaults = OF_CURVES
    noun = "curves"
    has_coordinates = False
    has_missing_values = True
    grid: Grid

    def read(self, data: Any, name: str) -> Table:
        if not isinstance(data, Curves | Table):
            data = self.decode(self.points(data).patterns[:, 0])
        self.curves: Curves = Curves.of_table(data) if isinstance(data, Table) else data
        if not len(self.curves):
            raise ValueError(f"{name} has no curves.")
        self._shape = self.curves.shape[1:]
        self.grid = Grid(as_numbers(self.curves.grid), int(np.prod(self._shape[1:])))
        vars(self).pop("_mean", None)
        self._interpolates = _have_own_times(np.isnan(self._values(self.curves)[..., 0]))
        return self.curves.table()

    def __getitem__(self, rows: Any) -> Self:
        return self.like(self.curves[rows])

    def decode(self, rows: Array) -> Curves:
        # Encoded rows are in the grid's order, whatever the user's were in.
        times = self.table.times | {"_reordered": False}
        return Curves.of_table(
            Table(rows.reshape(-1, *self._shape), self.table.columns, None, times)
        )

    def data(self, rows: Array) -> Curves:
        return self.curves[rows]

    def options_for(self, name: str, statistic: Any) -> Mapping[str, Any]:
        if statistic.curve_options is None:
            raise ValueError(
                f"Statistic {name!r} degenerates on whole curves, which have too many "
                f"coordinates. Use dk.integrated({name!r}) to take it at each time."
            )
        return dict(statistic.curve_options)

    def completed(self, rows: Array) -> Computed:
        """Fill in the mean curve, plus the curve's own interpolated offset from it."""
        if not (missing := np.isnan(rows)).any():
            return rows
        return np.where(missing, self.grid.filled(rows - self._mean) + self._mean, rows)

    @property
    def columns(self) -> None:
        return None

    @property
    def is_category(self) -> Array:
        return np.zeros(self.rows.shape[1], dtype=bool)

    @property
    def lattice(self) -> None:
        """That of the channels has no centre for each cell."""
        return None

    @property
    def steps(self) -> Array:
        steps = self._encoded_sample[0].steps(thinned(self.rows).reshape(-1, self.grid.channels))
        return np.tile(steps, len(self.grid.times))

    def points(self, data: Any) -> Queries:
        rows, labels = self._read(data, "points")
        return Queries(rows.reshape(-1, 1, rows.shape[-1]), rows.shape[:-1], labels)

    def stack(self, data: Any, name: str) -> Queries:
        return as_stack(self._read(data, name)[0], name)

    def snapped(self, rows: Array) -> Array:
        return self._encoded_sample[0].snap(self.grid.unfold(rows)).reshape(rows.shape)

    def stretch(self, metric_options: Mapping[str, Any]) -> Computed:
        """The factors make a distance between rows an integral."""
        metric = metric_options.get("metric", "euclidean")
        powers = {"cityblock": 1, "minkowski": metric_options.get("p", 2), "chebyshev": np.inf}
        power = np.inf if callable(metric) else powers.get(metric, 2)
        return np.repeat(self.grid.weights ** (1 / power), self.grid.channels)

    def vectors(self, rows: Array, metric_options: Mapping[str, Any], name: str = "") -> Array:
        if name and np.isnan(rows[..., [0, -1]]).any():
            raise ValueError(
                f"Statistic {name!r} compares whole curves, but some start late or end early, "
                "and curves are never extrapolated. Cut the grid to the times that all of them "
                "span, or use 'modified_band' or dk.integrated, which take the times that each has."
            )
        return read_only(self.grid.filled(rows) * self.stretch(metric_options))

    def pooled(self, samples: Sequence[Self]) -> Self:
        """Put the samples' observed values on all their times, whichever sample comes first."""
        grid = self.curves.grid
        if not self.curves.names:
            grids = [s.curves.grid for s in samples if s.curves.grid.dtype.kind == grid.dtype.kind]
            grid = np.unique(np.concatenate(grids))
        if grid.dtype.kind == "f":
            grid = grid[np.diff(grid, prepend=-np.inf) > _SAME_TIME * np.ptp(grid)]
        pool, parts = self._on(grid, np.zeros((1, len(grid), self.grid.channels))), []
        for number, sample in enumerate(samples, 1):
            values, times = pool._matched(sample.curves._as_observed(), f"sample {number}")
            places = (
                slice(None) if times is None else pool.grid.times.searchsorted(times, "right") - 1
            )
            parts.append(np.full((len(values), len(grid), self.grid.channels), np.nan))
            parts[-1][:, places] = values
        return self._on(grid, np.concatenate(parts))

    def comparable(self, groups: Array, rng: np.random.Generator) -> tuple[Self, Array]:
        values = in_one_precision(self._values(self.curves._as_observed()), groups)
        values = observed_alike(values, self.grid.times, groups, rng)
        observed: Any = ~np.isnan(values).any(axis=2)
        rows, times = observed.any(axis=1), observed.any(axis=0)
        if len(np.unique(groups[rows])) <= groups.max():
            raise ValueError(
                "The groups' curves were observed at different times, and have none in common or "
                "between each other's. Curves are never extrapolated, so they cannot be compared."
            )
        return self._on(self.curves.grid[times], values[rows][:, times]), rows

    @property
    def observations(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.curves._as_observed().values)))

    def item(self, number: int) -> Any:
        """For labelled curves of one channel, a Series by time that is named after the curve."""
        curves, values = self.curves, np.array(self.curves.values[number])
        if curves.labels is None or values.ndim > 1:
            return values
        return labelled(values, curves.names or curves._times()).rename(curves.labels[number])

    def typical_rows(self) -> Computed:
        lengths = ~np.isnan(self.grid.unfold(self.rows)[..., 0]) @ self.grid.weights
        return lengths >= _NEARLY_COMPLETE * lengths.max()

    @cached_property
    def _encoded_sample(self) -> tuple[Lattice, Array]:
        rows = self._on_the_grid(self._values(self.curves), None, "reference", self.curves.labels)
        # A channel is measured in the same steps at every time.
        lattice, snapped = Lattice.recover(rows.reshape(-1, self.grid.channels))
        return lattice, snapped.reshape(rows.shape)

    @property
    def _source(self) -> Curves:
        return self.curves

    @cached_property
    def _mean(self) -> Computed:
        counts = np.count_nonzero(~np.isnan(self.rows), axis=0)
        means = np.nansum(self.rows, axis=0) / np.where(counts, counts, np.nan)
        return self.grid.filled(means[None])[0]

    def _on(self, grid: Array, values: Array) -> Self:
        """Curves like these, with (m, T, d) values on some of their times, or on more."""
        names = self.curves.names and [
            self.curves.names[k] for k in self.curves.grid.searchsorted(grid)
        ]
        times = self.table.times | {"grid": grid, "names": names}
        times |= {} if np.array_equal(grid, self.curves.grid) else {"_replaced": None}
        values = values.reshape(*values.shape[:2], *self._shape[1:])
        return self.like(Table(values, self.table.columns, None, times))

    @staticmethod
    def _values(curves: Curves) -> Array:
        return curves.values.reshape(len(curves), len(curves.grid), int(np.prod(curves.shape[2:])))

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        return isinstance(data[0], Curves) or nesting(data[0]) > len(self._shape)

    def _read(self, data: Any, name: str) -> tuple[Array, Any]:
        """Return rows of shape (..., Td), and their labels."""
        data = self._unwrapped(data, name)
        if (columns := time_labels(data)) is not None:
            data = self._of_frame(data, columns, name)
        if isinstance(data, Curves):
            values, times = self._matched(data, name)
            rows = self._on_the_grid(values, times, name, data.labels)
            return self.snapped(rows), data.labels
        self._need_known_order(name)
        values, width = read_table(data, name, missing=True).values, int(np.prod(self._shape))
        if values.shape[-len(self._shape) :] == self._shape:
            values = values.reshape(*values.shape[: -len(self._shape)], width)
        if values.shape[-1:] != (width,):
            raise ValueError(
                f"{name} has shape {values.shape}, but each of the reference's curves has shape "
                f"{self._shape}. For curves on another grid, pass dk.Curves(values, grid)."
            )
        rows = self._on_the_grid(self.grid.unfold(values.reshape(-1, width)), None, name, None)
        return self.snapped(rows).reshape(values.shape), None

    def _of_frame(self, frame: Any, columns: list[Hashable], name: str) -> Curves:
        """A frame with the columns of the reference's is on its grid, and so is one with none."""
        grid = with_zone(self.table.times["grid"], self.table.times["_has_zone"])
        if columns and self.curves._replaced and set(columns) == set(self.curves._replaced):
            place = {column: k for k, column in enumerate(self.curves._replaced)}
            return Curves(frame, grid[[place[column] for column in columns]])
        if columns != [*range(len(grid))]:
            return Curves(frame)
        self._need_known_order(name)
        return Curves(frame, grid)

    def _need_known_order(self, name: str) -> None:
        if self.curves._reordered:
            raise ValueError(
                f"The reference's grid was sorted, so the order of the times of {name} is unclear. "
                "Pass dk.Curves(values, grid). A median or a band's edge is on the sorted "
                "curves.grid."
            )

    def _matched(self, curves: Curves, name: str) -> tuple[Array, Array | None]:
        """The (q, T, d) values in the reference's order, and their times if those are others."""
        ours, values = self.table.times, self._values(curves)
        channels = values.shape[2]
        if channels != self.grid.channels:
            raise ValueError(
                f"{name} has {channels} channel(s), but the reference has {self.grid.channels}."
            )
        if channels > 1:
            values = aligned(Table(values, curves.channels), self.table.columns, name).values
        if curves.names and (names := ours["names"] or self.curves._replaced):
            return aligned(Table(values.mT, curves.names), names, name).values.mT, None
        if curves.grid.dtype.kind != ours["grid"].dtype.kind:
            raise ValueError(
                f"The grid of {name} starts at {(curves.names or curves.grid)[0]}, and the "
                f"reference's at {ours['grid'][0]}. Give both as numbers, or as dates."
            )
        if {curves._has_zone, ours["_has_zone"]} == {True, False}:
            raise ValueError(
                f"The times of {name} have {'a' if curves._has_zone else 'no'} time zone, unlike "
                "the reference's. Give both one with tz_localize. If they come from the grid of "
                "curves with a zone, pass pandas.to_datetime(curves.grid, utc=True)."
            )
        if curves.names:
            self._need_known_order(name)
        if curves.names and len(curves.grid) != self._shape[0]:
            raise ValueError(
                f"The {len(curves.grid)} columns of {name} are not times, and cannot be matched "
                f"with the reference's {self._shape[0]} by position. Pass dk.Curves(values, grid)."
            )
        times = as_numbers(curves.grid)
        return values, None if curves.names or np.array_equal(times, self.grid.times) else times

    def _on_the_grid(self, values: Array, times: Array | None, name: str, labels: Any) -> Array:
        """Rows on the reference's grid. A time counts only if it has every channel."""
        if len(values) and (times is not None or self._interpolates):
            values = interpolated(
                values, self.grid.times if times is None else times, self.grid.times
            )
        if np.isnan(values).any():
            missing: Any = np.isnan(values).any(axis=2)
            for row in np.flatnonzero(missing.all(axis=1))[:1]:
                first, last = self.table.times["grid"][[0, -1]]
                raise ValueError(
                    f"Curve {row if labels is None else labels[row]} of {name} has no values at "
                    f"the reference's times, from {first} to {last}. Curves are never extrapolated."
                )
            values = np.where(missing[..., None], np.nan, values)
        return read_only(
            np.ascontiguousarray(values).reshape(len(values), int(np.prod(self._shape)))
        )


def _have_own_times(missing: Array) -> bool:
    """Where each curve has times of its own, it has no others to be compared with there."""
    if not missing.any():
        return False
    firsts, lasts = missing.argmin(axis=1), missing.shape[1] - 1 - missing[:, ::-1].argmin(axis=1)
    return not share_times(missing.size - missing.sum(), firsts, lasts)
