"""The data that the validation runs on. Each set is whole numbers over a power of ten."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array

KINDS = ("normal", "heavy-tailed", "skewed", "clustered", "lattice", "duplicated")
R_SETS = ("iris", "faithful", "quakes")
DDALPHA_SETS = (
    *("baby", "banknoten", "biomed", "bloodtransfusion", "chemdiab_1vs2", "crab_MvsF"),
    *("ecoli_cpvsim", "haberman", "hemophilia", "pima", "tips_DvsN", "wine_1vs2"),
)
_NEW_POINTS = 12
_PLACES = 9


class Sample(NamedTuple):
    """Exact whole numbers for the arbiter, and the scale that makes them the decimals as typed."""

    rows: Array
    new: Array
    scale: int

    def typed(self, whole: Array) -> Array:
        return whole / self.scale


def sample(name: str, size: int, dimension: int) -> Sample | None:
    """A seeded sample, or None if a real data set has too few columns."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), size, dimension])
    if name in KINDS:
        values = _simulated(name, rng, (size + _NEW_POINTS, dimension)).round(_PLACES)
    else:
        values = rng.permutation(table(name))[: size + _NEW_POINTS, :dimension]
    if values.shape[1] < dimension:
        return None
    places = next(
        (p for p in range(_PLACES) if np.allclose(values, values.round(p), 0, 1e-12)), _PLACES
    )
    whole = np.round(values * 10**places).astype(np.int64)
    return Sample(whole[:-_NEW_POINTS], whole[-_NEW_POINTS:], 10**places)


def table(name: str) -> Array:
    """The numeric columns of a data set of R or of ddalpha, without ddalpha's class column."""
    if name in R_SETS:
        source = "function(name) as.matrix(Filter(is.numeric, get(name, 'package:datasets')))"
        return np.asarray(dk.r.RFunction(source)(name))
    return labelled(name)[0]


def labelled(name: str) -> tuple[Array, Array]:
    """The features and the classes of one of ddalpha's data sets."""
    source = """function(name) {
      suppressMessages(library(ddalpha))
      data.matrix(getdata(name))
    }"""
    values = dk.r.RFunction(source)(name)
    return values[:, :-1], values[:, -1]


def samples(size: int, dimension: int) -> Iterator[tuple[str, Sample]]:
    """Every kind of simulated data, and every real set that is wide enough."""
    for name in (*KINDS, *R_SETS, *DDALPHA_SETS):
        if found := sample(name, size, dimension):
            yield name, found


def _simulated(kind: str, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    normal = rng.standard_normal(shape)
    if kind == "heavy-tailed":
        return np.asarray(normal / rng.standard_normal((shape[0], 1)))
    if kind == "skewed":
        return np.asarray(np.exp(normal).cumsum(axis=1))
    if kind == "clustered":
        return np.asarray(normal / 10 + 3 * normal[rng.integers(3, size=shape[0])])
    if kind == "lattice":
        return np.asarray(rng.integers(4, size=shape) / 10)
    if kind == "duplicated":
        return np.asarray(
            normal[rng.integers(max(shape[0] // 2, 2 * shape[1]), size=shape[0]) % shape[0]]
        )
    return normal
