"""Where a kind of data is drawn: on Cartesian axes, about a circle or in a triangle."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Wedge
from matplotlib.ticker import MaxNLocator

from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._input.compositions import Compositions
from .._input.spherical import Angles
from .._runtime.types import Array, Computed
from .._summaries.sphere import on_circle, radians_of
from . import _canvas as canvas

_POINTS_OF_AN_EDGE, _STACKS = 16, 72
_CORNERS = np.array([[0.5, math.sqrt(0.75)], [0, 0], [1, 0]])
_TICK = {"ha": "center", "va": "center", "fontsize": "small", "color": "0.25"}
_RADIANS = ("0", "π/4", "π/2", "3π/4", "π", "5π/4", "3π/2", "7π/4")


class Cartesian:
    """The coordinates as they are. The other diagrams differ from it."""

    #: Whether the names of points lie away from the middle, where the ticks are.
    names_outward = False

    def __init__(self, model: Depth) -> None:
        self.model, self.kind = model, model.reference.kind

    def dots(self, rows: Array) -> Array:
        """Return the places of the marks for some encoded rows."""
        return rows

    def outline(self, vertices: Array) -> Array:
        """Return the places along the edge of an encoded polygon."""
        return vertices

    def mesh(self, resolution: int) -> tuple[list[Array], Array] | None:
        """Return a grid that fills the diagram, if that is bounded, and its encoded rows."""
        return None

    def frame(self, ax: Any, columns: Sequence[int] = (0, 1)) -> None:
        """Draw and label the axes."""
        canvas.label_axes(ax, self.model, columns)


class Circular(Cartesian):
    """Radians go anticlockwise from the right. Other units go as on a compass or a clock."""

    names_outward = True

    def __init__(self, model: Depth) -> None:
        super().__init__(model)
        self.period = self.kind.period if isinstance(self.kind, Angles) else math.tau
        self._axes = slice(None, None, 1 if self.period == math.tau else -1)

    def dots(self, rows: Array) -> Computed:
        """Rows with nearly the same angle are stacked outward."""
        stacks = np.round(radians_of(rows) / math.tau * _STACKS) % _STACKS
        order, heights = np.argsort(stacks, kind="stable"), np.empty(len(rows))
        heights[order] = np.arange(len(rows)) - stacks[order].searchsorted(stacks[order])
        spacing = min(0.065, 0.4 / heights.max(initial=1))
        return rows[:, self._axes] * (1.06 + spacing * heights[:, None])

    def sector(self, ends: Array, is_whole: bool, **style: Any) -> Wedge:
        """Return the sector of an arc."""
        start, stop = np.degrees(radians_of(ends[self._axes, self._axes]))
        return Wedge((0, 0), 1, start, start + 360 if is_whole else stop, **style)

    def mesh(self, resolution: int) -> tuple[list[Array], Array]:
        rows = on_circle(np.linspace(0, math.tau, 4 * resolution))
        ring = np.multiply.outer([0.25, 0.7], rows[:, self._axes])
        return [ring[..., 0], ring[..., 1]], rows

    def frame(self, ax: Any, columns: Sequence[int] = (0, 1)) -> None:
        reach = max(np.abs(ax.dataLim.extents[np.isfinite(ax.dataLim.extents)]).max(initial=0), 1.1)
        if not _clear(ax, (-reach - 0.08, reach + 0.08), (-reach - 0.08, reach + 0.08)):
            return
        ax.plot(*on_circle(np.linspace(0, math.tau, 361)).T, color="0.25", linewidth=0.8)
        for value, label in self._ticks():
            way = on_circle(np.array(value / self.period * math.tau))[self._axes]
            ax.plot(*np.outer(way, [0.96, 1]), color="0.25", linewidth=0.8)
            ax.text(*0.84 * way, label, **_TICK)
        if isinstance(self.kind, Angles) and self.kind.table.columns:
            ax.set_xlabel(canvas.literal(self.kind.table.columns[0]))

    def _ticks(self) -> list[tuple[float, str]]:
        if self.period == math.tau:
            return [(k * math.tau / 8, label) for k, label in enumerate(_RADIANS)]
        count = next((count for count in (8, 12, 7) if self.period % count == 0), None)
        values = np.linspace(0, self.period, count + 1) if count else self._round_values()
        return [(value, f"{value:g}") for value in values if value < 0.97 * self.period]

    def _round_values(self) -> Array:
        return np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, self.period))


class Ternary(Cartesian):
    """Three parts: the first at the top, the second on the left and the third on the right."""

    def dots(self, rows: Array) -> Computed:
        return self.kind.decode(rows) @ _CORNERS

    def outline(self, vertices: Array) -> Array:
        ends = vertices, np.roll(vertices, -1, axis=0)
        return self.dots(np.linspace(*ends, _POINTS_OF_AN_EDGE, False, axis=1).reshape(-1, 2))

    def mesh(self, resolution: int) -> tuple[list[Array], Array]:
        up, across = np.meshgrid(*[(np.arange(resolution) + 0.5) / resolution] * 2)
        parts = np.stack([up, (1 - up) * (1 - across), (1 - up) * across], axis=-1)
        return [*np.moveaxis(parts @ _CORNERS, -1, 0)], self.kind.encode(parts)

    def frame(self, ax: Any, columns: Sequence[int] = (0, 1)) -> None:
        if not _clear(ax, (-0.1, 1.1), (-0.12, 0.98)):
            return
        ax.plot(*_CORNERS[[0, 1, 2, 0]].T, color="0.25", linewidth=0.8)
        names = self.kind.table.columns or [f"part {k}" for k in range(3)]
        for k, name in enumerate(names):
            own, following, other = np.roll(_CORNERS, -k, axis=0)
            for share in (0.2, 0.4, 0.6, 0.8):
                # Each label continues the line along which its part has that share.
                start, stop = (share * own + (1 - share) * end for end in (following, other))
                way = following - other
                ax.plot(*np.transpose([start + 0.015 * way, stop]), color="0.85", lw=0.6, zorder=0)
                ax.text(*start + 0.06 * way, f"{share:.0%}", **_TICK)
            place = own + [0, -0.08 if k else 0.05]  # noqa: RUF005
            ax.text(*place, canvas.literal(name), ha="center", va="center")


def diagram_of(
    X: Any,
    statistic: StatisticLike | None,
    options: dict[str, Any],
    columns: Sequence[int] = (),
    weighted: bool = False,
) -> Cartesian:
    """Return the diagram that suits the data, with their depth. See `canvas.prepared`."""
    model = canvas.depth_of(X, statistic, options)
    kind = model.reference.kind
    if kind.is_spherical and model.reference.dimension == 2:
        if not weighted:
            model.reference.refuse_weights("This figure")
        return Circular(model)
    canvas.prepared(model, None, {}, columns, weighted)
    return (Ternary if isinstance(kind, Compositions) and kind.shape[1] == 3 else Cartesian)(model)


def _clear(ax: Any, xlim: tuple[float, float], ylim: tuple[float, float]) -> bool:
    """Hide the Cartesian axes, and return whether they were still there."""
    was_framed = bool(ax.get_frame_on())
    ax.set(xlim=xlim, ylim=ylim, xticks=[], yticks=[], aspect="equal", frame_on=False)
    return was_framed
