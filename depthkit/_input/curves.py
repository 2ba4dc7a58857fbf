"""Curves, as users hold them."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
lazy import pandas

from .._runtime.adapter import axis_labels, to_pandas
from .._runtime.checks import finite_array, label_of, read_only
from .._runtime.types import Array
from .containers import contents, is_pandas, matched, read_labels
from .lattice import Lattice
from .observation import LEAST_SHARED
from .tables import Table, check_not_empty, read_table
from .times import Times, as_numbers, read_times, refuse_stray_columns, times_in, with_zone

_MOST_TIMES_OF_THEIR_OWN = 500
_OF_THE_TIMES = "grid", "names", "_time_name", "_replaced", "_reordered", "_has_zone"


class Curves:
    """Curves on one grid of times, which every depth, test, estimator and plot takes.

    Parameters
    ----------
    values : array, frame or xarray, (m, T), or (m, T, d) for d channels
        One curve in each row. NaN is a missing value.
    grid : (T,) numbers or dates, optional
        The times. By default a frame's columns or an xarray's coordinate, if they are numbers or
        dates, and else 0, 1, 2 and so on. The values are put in its order.

    Attributes
    ----------
    values, grid : arrays
        Dates that had a time zone are in UTC.
    labels : pandas Index or None
        Those of the curves. Depths then come as a Series.
    channels : list or None
        Their names.
    names : list or None
        The names of a frame's columns, if they are not times.

    See Also
    --------
    Curves.from_long : Reads a table with one row for each observation.
    integrated : Extends any depth to curves.
    depthkit.plot.curves : Draws them, coloured by depth.

    Examples
    --------
    >>> import depthkit as dk
    >>> curves = dk.Curves([[0, 1, 4], [1, 2, 5], [2, 3, 9]], grid=[0, 1, 4])
    >>> curves, dk.depth(curves).round(2)
    (<3 curves at 3 times>, array([0.67, 1.  , 0.67]))
    """

    __module__ = "depthkit"
    # What the time is called, the columns that `grid` replaced, and whether it was sorted.
    _time_name: Hashable = None
    _replaced: list[Hashable] | None = None
    # Whether the dates had a time zone. A model that an earlier release stored does not say.
    _has_zone: bool | None = None
    _reordered = False
    # If the values were interpolated: the observations, each at its nearest time, among NaN.
    _observed: Array | None = None

    def __init__(self, values: Any, grid: Any = None) -> None:
        if isinstance(values, Curves):
            raise TypeError("These are Curves already. For another grid pass curves.values.")
        table = read_table(values, "values", copy=True, missing=True)
        cells, columns, channels, axes = table.values, table.columns, None, axis_labels(values)
        if len(axes) == 3:  # An xarray of curves, times and channels.
            columns, channels = None if axes[1] is None else list(axes[1]), columns
            table = table._replace(labels=axes[0])
        if cells.ndim == 1:  # One curve, and perhaps a Series by time.
            cells, columns = cells[None], None if table.labels is None else list(table.labels)
            table = Table(cells)
        if cells.ndim not in (2, 3) or not cells.size:
            raise ValueError(f"values has shape {cells.shape}, but must be (m, T) or (m, T, d).")
        found = None if columns is None or grid is not None else times_in(columns)
        found = found if grid is None else read_times(grid, "grid")
        self.names: list[Hashable] | None = columns if found is None else None
        if self.names:
            refuse_stray_columns(self.names)
        times, self._has_zone = found or Times(np.arange(cells.shape[1], dtype=float))
        if len(times) != cells.shape[1]:
            raise ValueError(
                f"grid has {len(times)} times, but each curve has {cells.shape[1]}. A curve is a "
                "row: transpose a table whose rows are times."
            )
        order = np.argsort(times)
        for repeat in times[order][1:][np.diff(times[order]).astype(float) == 0][:1]:
            raise ValueError(
                f"The grid has the time {repeat} twice. Average or drop those columns."
            )
        check_not_empty(table, "values", "row")
        self._reordered = bool((np.diff(order) < 0).any())
        if grid is not None and columns and columns != [*range(len(times))]:
            # Repeated names cannot say which column is which time.
            self._replaced = [columns[k] for k in order] if len({*columns}) == len(order) else None
        self._time_name = getattr(axes[1], "name", None) if len(axes) > 1 else None
        self.values = read_only(cells[:, order]) if self._reordered else cells
        self.grid, self.labels = read_only(times[order]), table.labels
        self.channels: list[Hashable] | None = channels

    @classmethod
    def from_long(cls, frame: Any, id: Any, time: Hashable, value: Any) -> Curves:
        """Make curves from a frame with one row for each observation.

        A time that a curve lacks is missing, if every time is observed in at least a quarter of the
        curves that span it. Otherwise each curve is interpolated within its own span.

        Parameters
        ----------
        frame : frame
            The observations, in any order.
        id : column name, or a list of them
            What identifies a curve, such as the subject.
        time : column name
            The time of each observation, as a number or a date.
        value : column name, or a list of them
            What was measured. A list gives one channel for each name.

        See Also
        --------
        Curves : Reads a table with one row for each curve.

        Examples
        --------
        >>> import pandas
        >>> rows = [("a", 2, 86), ("a", 1, 75), ("b", 1, 71), ("b", 2, 83)]
        >>> visits = pandas.DataFrame(rows, columns=["child", "age", "cm"])
        >>> Curves.from_long(visits, id="child", time="age", value="cm").values
        array([[75., 86.],
               [71., 83.]])
        """
        channels = value if isinstance(value, list) else [value]
        names = id if isinstance(id, list) else [id]
        if not (channels and names):
            raise ValueError("id and value must each name at least one column.")
        ids, (times, *parts) = _columns(frame, names), _columns(frame, [time, *channels])
        ids = [read_labels(x, f"Column {name!r}") for x, name in zip(ids, names, strict=True)]
        keys = pandas.MultiIndex.from_arrays(ids) if len(ids) > 1 else pandas.Index(ids[0])
        owners, labels = keys.factorize()
        times, has_zone = read_times(times, f"Column {time!r}")
        grid, places = np.unique(times, return_inverse=True)
        pairs = zip(parts, channels, strict=True)
        cells = np.column_stack([finite_array(x, f"Column {c!r}", missing=True) for x, c in pairs])
        order = np.lexsort([places, owners])
        owners, places, cells = owners[order], places[order], cells[order]
        for row in np.flatnonzero((np.diff(owners) == 0) & (np.diff(places) == 0))[:1]:
            raise ValueError(
                f"Curve {labels[owners[row]]!s} has the time {grid[places[row]]} twice. Average or "
                "drop such rows."
            )
        values, observed, grid = on_one_grid(owners, places, cells, grid, len(labels))
        table = Table(values, None, labels.set_names(names))
        table = table if isinstance(value, list) else table._replace(values=values[..., 0])
        curves = cls(table, with_zone(grid, has_zone))
        curves.channels, curves._time_name = channels, time
        curves._observed = None if observed is None else observed.reshape(curves.shape)
        return curves

    @classmethod
    def of_table(cls, table: Table) -> Curves:
        """Return the curves that `table` describes.

        Parameters
        ----------
        table : Table
            The result of the method `table`.
        """
        curves = object.__new__(cls)
        vars(curves).update(
            table.times, values=np.asarray(table.values, float), labels=table.labels
        )
        curves.channels = table.columns
        return curves

    def table(self) -> Table:
        """Return the curves as plain data."""
        times = {key: getattr(self, key) for key in _OF_THE_TIMES}
        return Table(self.values, self.channels, self.labels, times)

    def _as_observed(self) -> Curves:
        """The same curves, with NaN in place of any values that were interpolated."""
        if self._observed is None:
            return self
        return self.of_table(self.table()._replace(values=self._observed))

    def derivative(self) -> Curves:
        """Return the slopes at the observed times, by central differences. Dates count in days.

        >>> Curves([[0, 1, 9]], grid=[0, 1, 3]).derivative().values
        array([[1., 2., 4.]])
        """
        values = self.values.reshape(len(self), len(self.grid), -1)
        if len(self.grid) < 2:
            raise ValueError("A derivative needs at least two times.")
        lattice, snapped = Lattice.recover(values.reshape(-1, values.shape[2]))
        values = snapped.reshape(values.shape)

        def gradient(values: Array, grid: Array) -> Array:
            # Rises that were typed alike must give equal slopes, at any height and date.
            steps = as_numbers(np.diff(grid))[:, None]
            chords = lattice.snap(np.diff(values, axis=-2)) / steps
            before, after = chords[..., :-1, :], chords[..., 1:, :]
            inner = (steps[1:] * before + steps[:-1] * after) / (steps[1:] + steps[:-1])
            return np.concatenate([chords[..., :1, :], inner, chords[..., -1:, :]], axis=-2)

        slopes = gradient(values, self.grid)
        for curve, channel in np.argwhere(np.isnan(values).any(axis=1)):
            seen = ~np.isnan(values[curve, :, channel])
            if seen.sum() < 2:
                raise ValueError(
                    f"Curve {self._name(int(curve))} has one value, and so no derivative."
                )
            slopes[curve, :, channel] = np.nan
            slopes[curve, seen, channel] = gradient(values[curve, seen], self.grid[seen])[
                :, channel
            ]
        return self.of_table(self.table()._replace(values=read_only(slopes.reshape(self.shape))))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `values`."""
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Curves:
        """Select curves. Integers are positions, unless they are a pandas Index of labels.

        Anything else is a mask or a label. One number or label gives `Curves` with one curve.
        """
        if isinstance(rows, tuple):
            if rows[1:] != (Ellipsis,):  # That is how scikit-learn selects rows.
                raise IndexError("Select only curves here. For times, index curves.values.")
            rows = rows[0]
        numbers: Any = np.arange(len(self))
        column: Any = rows if isinstance(rows, slice) else to_pandas(rows, "rows")
        if is_pandas(column, "Series") and column.dtype.kind == "b":
            rows = read_labels(matched(rows, self.labels, "mask"), "mask")
        elif not is_pandas(rows, "Index"):
            rows = column
        by_label = not isinstance(rows, slice) and np.asarray(rows).dtype.kind not in "biu"
        if self.labels is not None and (by_label or is_pandas(rows, "Index")):
            numbers = pandas.Series(numbers, self.labels).loc
        chosen = np.atleast_1d(numbers[rows])
        table = self.table().among(chosen)
        curves = self.of_table(table._replace(values=read_only(table.values)))
        curves._observed = None if self._observed is None else self._observed[chosen]
        return curves

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        channels = f", with {self.shape[2]} channels" if len(self.shape) > 2 else ""
        return (
            f"<{len(self):,} curve{'s' * (len(self) != 1)} at {len(self.grid):,} times{channels}>"
        )

    def _times(self) -> Any:
        """The grid, with its time zone if it had one."""
        return with_zone(self.grid, self._has_zone)

    def _name(self, curve: int) -> str:
        return label_of(self.labels, curve)


def _columns(frame: Any, names: Sequence[Hashable]) -> list[Array]:
    found = contents(frame, "frame")
    columns = found.columns or []
    for name in names:
        if name not in columns:
            raise ValueError(f"frame has no column {name!r}. Its columns are {columns}.")
    parts = found.parts or found.cells.T
    if not len(parts[0]):
        raise ValueError("frame has no rows.")
    return [parts[columns.index(name)] for name in names]


def on_one_grid(
    owners: Array, places: Array, cells: Array, grid: Array, count: int
) -> tuple[Array, Array | None, Array]:
    """Return (m, T, d) values, the same as observed if those were interpolated, and their times.

    The observations are sorted by curve and then by time.
    """
    starts = np.searchsorted(owners, np.arange(count + 1))
    firsts, lasts, every = places[starts[:-1]], places[starts[1:] - 1], np.arange(len(grid))
    shared = share_times(len(owners), firsts, lasts)
    spanning = np.sort(firsts).searchsorted(every, "right") - np.sort(lasts).searchsorted(every)
    # A visit that was off the schedule is not missing from all the other curves.
    if shared and (np.bincount(places) >= LEAST_SHARED * spanning).all():
        values = np.full((count, len(grid), cells.shape[1]), np.nan)
        values[owners, places] = cells
        return values, None, grid
    times = as_numbers(grid)
    some = np.linspace(0, len(grid) - 1, _MOST_TIMES_OF_THEIR_OWN).round().astype(int)
    kept = every if shared else np.unique(some)
    values = np.full((count, len(kept), cells.shape[1]), np.nan)
    for curve, channel in np.ndindex(count, cells.shape[1]):
        own = np.arange(*starts[curve : curve + 2])
        if len(own := own[~np.isnan(cells[own, channel])]):
            line = np.interp(times[kept], times[places[own]], cells[own, channel], np.nan, np.nan)
            if np.isnan(line).all():  # It lies between two of the times, and goes to the nearer.
                line[np.abs(times[kept] - times[places[own]].mean()).argmin()] = cells[
                    own, channel
                ].mean()
            values[curve, :, channel] = line
    observed = np.full_like(values, np.nan)
    nearest = np.rint(np.interp(times[places], times[kept], np.arange(len(kept)))).astype(int)
    observed[owners, nearest] = cells
    return values, observed, grid[kept]


def share_times(observed: int, firsts: Array, lasts: Array) -> bool:
    """Whether curves with so many values in all, between these places, have a grid in common."""
    return bool(observed >= LEAST_SHARED * (lasts - firsts + 1).sum())
