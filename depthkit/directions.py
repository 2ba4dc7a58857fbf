"""Directions along which to project."""

from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from . import options
from ._runtime.types import Array, Computed

if TYPE_CHECKING:
    from ._core.reference import Reference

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
        # For curves the inner product is then an integral.
        stretch = 1.0 if reference.stretch is None else reference.stretch
        return unit_vectors(_given(directions, dimension) * stretch), True
    count = options.count("directions", directions, most=min(10**6, _MOST_VALUES // dimension))
    if dimension == 1:
        return np.array([[1.0]] if axes else [[1.0], [-1.0]]), True
    if dimension == 2 and even:
        angles = (1 if axes else 2) * np.pi * np.arange(count) / count
        return np.column_stack([np.cos(angles), np.sin(angles)]), False
    return unit_vectors(reference.rng("directions").standard_normal((count, dimension))), False


def _given(directions: Any, dimension: int) -> Computed:
    given = options.numbers("directions", directions)
    if given.ndim != 2 or given.shape[1] != dimension or not len(given):
        raise ValueError(
            f"directions has shape {given.shape}. Give a count, or an array of shape "
            f"(K, {dimension}) with one direction in each row."
        )
    if not given.any(axis=1).all():
        raise ValueError(f"directions has only zeros in row {given.any(axis=1).argmin()}. Drop it.")
    return given / np.abs(given).max(axis=1, keepdims=True)


def unit_vectors(vectors: Array) -> Computed:
    """Scale each vector on the last axis to length 1.

    >>> unit_vectors(np.array([[3.0, 4.0]]))
    array([[0.6, 0.8]])
    """
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
