"""Directions that are made from the rows alone, and so follow any affine map of them."""

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.directions import make_directions, unit_vectors

from .simplicial import draw_subsets


def invariant_directions(
    white: Array, count: int, planes: bool, reference: dk.Reference
) -> tuple[Array, int]:
    """Return unit vectors for whitened rows, and how many of the first are normals of planes.

    The planes, through d rows each, find outliers that hide across a thin direction. The other
    directions are spread evenly, in axes that the rows define.
    """
    size, rank = white.shape
    spread, _ = make_directions(count, reference, even=True, dimension=rank)
    if rank == 1:
        return spread, 0
    # In order of distance, the rows give the same directions however they came.
    white = white[np.argsort(np.square(white).sum(axis=1).astype(np.float32), kind="stable")]
    rng = reference.rng("axes")
    axes, heights = np.linalg.qr(white.T @ rng.standard_normal((size, rank)))
    axes *= np.where(heights.diagonal() < 0, -1, 1)
    normals = len(spread) // 2 * planes
    if normals:
        corners = white[draw_subsets(reference.rng("planes"), size, normals, rank)] @ axes
        edges = corners - corners[:, -1:]
        edges[:, -1] = spread[:normals]
        # Rows that span no plane still get a direction from this.
        edges += 1e-5 * rng.standard_normal((rank, rank))
        spread[:normals] = unit_vectors(np.linalg.solve(edges, np.eye(rank)[-1]))
    return spread @ axes.T, normals
