"""Directions along which to project."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from . import options
from ._driver import checkpoint
from ._reference import Reference
from ._types import Array

DEFAULT_COUNT = 1000
_MOST_VALUES = 10**8


def make_directions(
    directions: Any,
    reference: Reference,
    *,
    axes: bool = True,
    even: bool = False,
    dimension: int | None = None,
) -> tuple[Array, bool]:
    """Turn the option `directions` into unit vectors, one in each row.

    Parameters
    ----------
    directions : int or (K, d) array
        How many to draw, or the user's own.
    reference : Reference
        Gives the dimension and the seed.
    axes : bool
        Whether a direction and its opposite are as good as each other.
    even : bool
        Whether to space them evenly in the plane, rather than draw them.
    dimension : int, optional
        That of the directions, if it is not the reference's.

    Returns
    -------
    directions : (K, d) array
    exact : bool
        False if they are a sample of all directions.

    Examples
    --------
    >>> import depthkit as dk
    >>> make_directions([[3, 4]], dk.Depth([[0, 0], [1, 1]]).reference)
    (array([[0.6, 0.8]]), True)
    """
    dimension = dimension or reference.dimension
    if not isinstance(directions, Number):
        return _unit(_given(directions, dimension)), True
    count = options.count("directions", directions, most=min(10**6, _MOST_VALUES // dimension))
    if dimension == 1:
        return np.array([[1.0]] if axes else [[1.0], [-1.0]]), True
    if dimension == 2 and even:
        angles = (1 if axes else 2) * np.pi * np.arange(count) / count
        return np.column_stack([np.cos(angles), np.sin(angles)]), False
    return _unit(reference.rng("directions").standard_normal((count, dimension))), False


def minimise_over_directions(
    objective: Callable[[Array], Array], guesses: Array, rng: np.random.Generator
) -> Array:
    """Minimise k functions of a unit vector at once, by a random search that narrows as it goes.

    Parameters
    ----------
    objective : function
        Maps (k, D, d) directions to (k, D) values.
    guesses : (k, G, d) array
        Promising directions, of any length. The best few of these and of random ones are refined.
    rng : Generator

    Examples
    --------
    >>> height = lambda directions: directions @ [3.0, 4.0]
    >>> minimise_over_directions(height, np.ones((1, 1, 2)), np.random.default_rng(0)).round(9)
    array([-5.])
    """
    count, _, dimension = guesses.shape
    starts, trials = 3, 16
    random = np.broadcast_to(rng.standard_normal((200, dimension)), (count, 200, dimension))
    best = _unit(np.concatenate([guesses + 1e-12 * random[:, :1], random], axis=1))
    values = objective(best)
    leaders = np.argsort(values, axis=1)[:, :starts]
    best, values = np.take_along_axis(best, leaders[..., None], 1), np.sort(values)[:, :starts]
    radius = np.full((count, starts, 1, 1), 0.2)
    # Steps of several lengths, so that the radius can follow whichever does best.
    lengths = np.geomspace(0.4, 2.5, trials)
    for _ in range(20 * dimension):
        checkpoint()
        steps = lengths[:, None] * _unit(rng.standard_normal((trials, dimension)))
        tried = _unit(best[:, :, None] + radius * steps)
        found = objective(tried.reshape(count, -1, dimension)).reshape(count, starts, trials)
        winner, better = found.argmin(axis=2), found.min(axis=2) < values
        best[better] = np.take_along_axis(tried, winner[..., None, None], 2)[:, :, 0][better]
        values = np.minimum(values, found.min(axis=2))
        radius = np.minimum(radius * np.where(better, lengths[winner], 0.5)[..., None, None], 1)
    return np.asarray(values.min(axis=1))


def _given(directions: Any, dimension: int) -> Array:
    given = options.numbers("directions", directions)
    if given.ndim != 2 or given.shape[1] != dimension or not len(given):
        raise ValueError(
            f"directions has shape {given.shape}. Give a count, or an array of shape "
            f"(K, {dimension}) with one direction in each row."
        )
    if not given.any(axis=1).all():
        raise ValueError(f"directions has only zeros in row {given.any(axis=1).argmin()}. Drop it.")
    return np.asarray(given / np.abs(given).max(axis=1, keepdims=True))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
