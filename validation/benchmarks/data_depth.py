"""Depths beside Python's data-depth. Install that first; it brings in PyTorch."""

from collections.abc import Iterator
from functools import partial

from depth.model import multivariate

import depthkit as dk

from .ddalpha import TARGETS, check_for
from .harness import Row, normal

PEERS = {
    "halfspace": multivariate.halfspace,
    "simplicial": multivariate.simplicial,
    "mahalanobis": multivariate.mahalanobis,
    "lens": multivariate.betaSkeleton,
    "spatial": multivariate.spatial,
    "zonoid": multivariate.zonoid,
}


def rows() -> Iterator[Row]:
    for name, dimension, size, queries, must, aim in TARGETS:
        if name in PEERS and must:
            points, data, label = normal(size, queries, dimension)
            ours = partial(dk.depth, points, data, name, n_jobs=1)
            theirs, check = partial(PEERS[name], points, data), check_for(name, points, data)
            yield Row(f"`{name}` {label}", ours, "data-depth", theirs, must, aim, check)
