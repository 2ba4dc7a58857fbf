"""Nelder and Mead's simplex search, for many small problems at once."""

from collections.abc import Callable

import numpy as np

from .._runtime.chunks import checkpoint
from .._runtime.types import Array

_FIRST_STEP = 0.3
_MOST_STEPS_PER_PARAMETER = 200  # As in SciPy.


def minimize_each(
    loss: Callable[[Array, Array], Array], starts: Array, tolerance: float
) -> tuple[Array, Array]:
    """Return the minimum near each row of the (k, p) starts, and the loss there.

    `loss` takes (m, p) points and the numbers of their m problems. A search ends when the losses
    at its vertices agree within the tolerance. One call serves all the searches, which saves the
    overhead that takes most of the time in SciPy's `fit`.
    """
    count, width = starts.shape
    active = np.arange(count)
    vertices = starts[:, None] + _FIRST_STEP * np.eye(width + 1, width, -1)
    losses = np.column_stack([loss(vertex, active) for vertex in vertices.swapaxes(0, 1)])
    for _ in range(_MOST_STEPS_PER_PARAMETER * width):
        checkpoint()
        least = losses[active].min(axis=1)
        active = active[losses[active].max(axis=1) > least + tolerance]
        if not len(active):
            break
        order = active[:, None], losses[active].argsort(axis=1)
        vertices[active], losses[active] = _step(loss, vertices[order], losses[order], active)
    best = np.arange(count), losses.argmin(axis=1)
    return vertices[best], losses[best]


def _step(
    loss: Callable[[Array, Array], Array], vertices: Array, losses: Array, problems: Array
) -> tuple[Array, Array]:
    """Replace the worst of the sorted vertices, or else shrink towards the best."""
    centroid = vertices[:, :-1].mean(axis=1)
    direction = centroid - vertices[:, -1]
    reflected = loss(centroid + direction, problems)
    expands, contracts = reflected < losses[:, 0], reflected >= losses[:, -2]
    lengths = np.where(expands, 2, np.where(reflected < losses[:, -1], 0.5, -0.5))
    second, again = np.full(len(problems), np.inf), expands | contracts
    if again.any():
        second[again] = loss((centroid + lengths[:, None] * direction)[again], problems[again])
    shrinks = contracts & (second >= np.minimum(reflected, losses[:, -1]))
    moved = centroid + np.where(second < reflected, lengths, 1)[:, None] * direction
    vertices[~shrinks, -1] = moved[~shrinks]
    losses[~shrinks, -1] = np.minimum(second, reflected)[~shrinks]
    if shrinks.any():
        vertices[shrinks] = (vertices[shrinks] + vertices[shrinks, :1]) / 2
        for vertex in range(1, vertices.shape[1]):
            losses[shrinks, vertex] = loss(vertices[shrinks, vertex], problems[shrinks])
    return vertices, losses
