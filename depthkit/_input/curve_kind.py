"""Points that are curves. A row holds one, time after time, with NaN in its gaps."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array, Computed
from ..grid import Grid, interpolated
from .containers import time_labels
from .curves import Curves, share_times
from .kind import Kind, Queries, as_stack, nesting
from .lattice import Lattice
from .tables import Table, read_table
from .times import as_numbers, with_zone
from .vectors import Vectors

# As a fraction of the grid's span.
_SAME_TIME = 1e-9


class CurveKind(Kind):
    """Reads `Curves`. Arrays are taken to be on the reference's grid."""

    default_statistic = "modified_band"
    grid: Grid

    def __init__(self, curves: Curves) -> None:
        table, self.shape = curves.table(), curves.shape[1:]
        self._replaced, self._reordered = curves._replaced, curves._reordered
        # Encoded rows are in the grid's order, whatever the user's were in.
        self.like = Table(np.empty(0), table.columns, None, table.times | {"_reordered": False})
        self.grid = Grid(as_numbers(curves.grid), int(np.prod(self.shape[1:])))
        values = self.grid.unfold(curves.values.reshape(len(curves), -1))
        seen = ~np.isnan(values[..., 0]) if np.isnan(values).any() else None
        # Where each curve has times of its own, it has no others to be compared with there.
        self.interpolates_gaps = seen is not None and not share_times(
            seen.sum(), seen.argmax(axis=1), seen.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)
        )
        rows = read_only(values.reshape(len(curves), -1))
        if seen is not None:
            rows = self._encoded(values, None, "reference", curves.labels)
        # A channel is measured in the same steps at every time.
        self._lattice, snapped = Lattice.recover(rows.reshape(-1, self.grid.channels))
        self.rows: Array = snapped.reshape(rows.shape)

    @classmethod
    def read(cls, data: Any) -> tuple[Kind, Array, Table]:
        curves = Curves.of_table(data) if isinstance(data, Table) else data
        if not len(curves):
            raise ValueError("reference has no curves.")
        kind = cls(curves)
        return kind, kind.rows, curves.table()

    @classmethod
    def pooled(cls, samples: Sequence[Curves]) -> Table:
        """Put the samples' observed values on all their times, whichever sample comes first."""
        first = samples[0]
        grids = [s.grid for s in samples if s.grid.dtype.kind == first.grid.dtype.kind]
        grid = first.grid if first.names else np.unique(np.concatenate(grids))
        if grid.dtype.kind == "f":  # Times that were worked out in two ways differ by rounding.
            grid = grid[np.diff(grid, prepend=-np.inf) > _SAME_TIME * np.ptp(grid)]
        like = first.table()._replace(values=np.zeros((1, len(grid), *first.shape[2:])))
        kind = cls(
            Curves.of_table(like._replace(times=like.times | {"grid": grid, "_replaced": None}))
        )
        parts = []
        for number, sample in enumerate(samples, 1):
            values, times = kind._matched(sample._as_observed(), f"sample {number}")
            parts.append(np.full((len(values), len(grid), kind.grid.channels), np.nan))
            places = (
                slice(None) if times is None else kind.grid.times.searchsorted(times, "right") - 1
            )
            parts[-1][:, places] = values
        return kind.decoded(np.concatenate(parts)).table()

    def points(self, data: Any) -> Queries:
        rows, labels = self._read(data, "points")
        return Queries(rows.reshape(-1, 1, rows.shape[-1]), rows.shape[:-1], labels)

    def stack(self, data: Any, name: str) -> Queries:
        return as_stack(self._read(data, name)[0], name)

    def decoded(self, rows: Array) -> Curves:
        return Curves.of_table(self.like._replace(values=rows.reshape(len(rows), *self.shape)))

    def completed(self, rows: Array) -> Computed:
        """Fill each gap with the mean curve, plus the curve's own interpolated offset from it."""
        gaps = np.isnan(rows)
        return (
            np.where(gaps, self.grid.filled(rows - self._mean) + self._mean, rows)
            if gaps.any()
            else rows
        )

    def stretch(self, metric_options: Mapping[str, Any]) -> Computed:
        """The factor on each cell that makes a distance between rows an integral."""
        metric = metric_options.get("metric", "euclidean")
        powers = {"cityblock": 1, "minkowski": metric_options.get("p", 2), "chebyshev": np.inf}
        power = np.inf if callable(metric) else powers.get(metric, 2)
        return np.repeat(self.grid.weights ** (1 / power), self.grid.channels)

    @cached_property
    def _mean(self) -> Computed:
        seen = np.count_nonzero(~np.isnan(self.rows), axis=0)
        return self.grid.filled(np.nansum(self.rows, axis=0)[None] / np.where(seen, seen, np.nan))[
            0
        ]

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        return isinstance(data[0], Curves) or nesting(data[0]) > len(self.shape)

    def _read(self, data: Any, name: str) -> tuple[Array, Any]:
        """Return rows of shape (..., Td), and their labels."""
        if (columns := time_labels(data)) is not None:
            data = self._of_frame(data, columns, name)
        if isinstance(data, Curves):
            values, times = self._matched(data, name)
            rows = self._encoded(values, times, name, data.labels)
            return self._snapped(rows), data.labels
        self._need_known_order(name)
        values, width = read_table(data, name, gaps=True).values, self.rows.shape[1]
        if values.shape[-len(self.shape) :] == self.shape:
            values = values.reshape(*values.shape[: -len(self.shape)], width)
        if values.shape[-1:] != (width,):
            raise ValueError(
                f"{name} has shape {values.shape}, but each of the reference's curves has shape "
                f"{self.shape}. For curves on another grid, pass dk.Curves(values, grid)."
            )
        rows = self._encoded(self.grid.unfold(values.reshape(-1, width)), None, name, None)
        return self._snapped(rows).reshape(values.shape), None

    def _of_frame(self, frame: Any, columns: list[Hashable], name: str) -> Curves:
        """A frame with the columns of the reference's is on its grid, and so is one with none."""
        grid = with_zone(self.like.times["grid"], self.like.times["_has_zone"])
        if columns and self._replaced and set(columns) == set(self._replaced):
            place = {column: k for k, column in enumerate(self._replaced)}
            return Curves(frame, grid[[place[column] for column in columns]])
        if columns != [*range(len(grid))]:
            return Curves(frame)
        self._need_known_order(name)
        return Curves(frame, grid)

    def _need_known_order(self, name: str) -> None:
        if self._reordered:
            raise ValueError(
                f"The reference's grid was sorted, so the order of the times of {name} is unclear. "
                "Pass dk.Curves(values, grid). A median or a band's edge is on the sorted "
                "curves.grid."
            )

    def _snapped(self, rows: Array) -> Array:
        return self._lattice.snap(self.grid.unfold(rows)).reshape(rows.shape)

    def _matched(self, curves: Curves, name: str) -> tuple[Array, Array | None]:
        """The (q, T, d) values in the reference's order, and their times if those are others."""
        ours, channels = self.like.times, int(np.prod(curves.shape[2:]))
        values = curves.values.reshape(len(curves), len(curves.grid), channels)
        if channels != self.grid.channels:
            raise ValueError(
                f"{name} has {channels} channel(s), but the reference has {self.grid.channels}."
            )
        if channels > 1:
            like = Vectors(self.shape, self.like.columns)
            values = like.aligned(Table(values, curves.channels), name).values
        if curves.names and (names := ours["names"] or self._replaced):
            by_name = Vectors(self.shape, names).aligned(Table(values.mT, curves.names), name)
            return by_name.values.mT, None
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
        if curves.names and len(curves.grid) != self.shape[0]:
            raise ValueError(
                f"The {len(curves.grid)} columns of {name} are not times, and cannot be matched "
                f"with the reference's {self.shape[0]} by position. Pass dk.Curves(values, grid)."
            )
        times = as_numbers(curves.grid)
        return values, None if curves.names or np.array_equal(times, self.grid.times) else times

    def _encoded(self, values: Array, times: Array | None, name: str, labels: Any) -> Array:
        """Rows on the reference's grid. A time counts only if it has every channel."""
        if len(values) and (times is not None or self.interpolates_gaps):
            values = interpolated(
                values, self.grid.times if times is None else times, self.grid.times
            )
        if np.isnan(values).any():
            gaps: Any = np.isnan(values).any(axis=2)
            for row in np.flatnonzero(gaps.all(axis=1))[:1]:
                first, last = self.like.times["grid"][[0, -1]]
                raise ValueError(
                    f"Curve {row if labels is None else labels[row]} of {name} has no values at "
                    f"the reference's times, from {first} to {last}. Curves are never extrapolated."
                )
            values = np.where(gaps[..., None], np.nan, values)
        return read_only(
            np.ascontiguousarray(values).reshape(len(values), int(np.prod(self.shape)))
        )
