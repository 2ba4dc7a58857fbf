"""The table of ddalpha's counterparts to our depths, and of its known faults."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from .._runtime.types import Array
from ..hull import Hull
from ..rounding import Rounding


class Case(NamedTuple):
    """The input of one comparison."""

    points: Array
    rows: Array
    options: Mapping[str, Any]


class Fault(NamedTuple):
    """A way in which ddalpha 1.3.13 is wrong, and the inputs on which it may show."""

    applies: Callable[[Case], bool]
    text: str


class Counterpart(NamedTuple):
    """How to compute one of our depths with ddalpha."""

    #: An R function of the points and the data, then of any options of ours that it follows.
    source: str
    #: For a depth that is a count over a total, the total as a function of m and d.
    total: Callable[[int, int], int] | None = None
    faults: tuple[Fault, ...] = ()
    #: Whether both sides sample directions, so that they agree only roughly.
    sampled: bool = False
    #: The options that make our depth ddalpha's, where our default is another.
    options: Mapping[str, Any] = MappingProxyType({})


def _is_tiny(case: Case) -> bool:
    return bool(np.ptp(case.rows, axis=0).min() < 1e-3)


def _is_flat(case: Case) -> bool:
    return Hull(case.rows, Rounding.of(case.rows)).flat


def _has_ties(case: Case) -> bool:
    pooled = np.unique(np.concatenate([case.points, case.rows]), axis=0)
    repeats = len(np.unique(case.rows, axis=0)) < len(case.rows)
    short = np.array_equal(case.rows, case.rows.round(6))
    return repeats or short or any(len(np.unique(column)) < len(column) for column in pooled.T)


def _has_own_rows(case: Case) -> bool:
    return bool({row.tobytes() for row in case.rows} & {row.tobytes() for row in case.points})


TINY = Fault(_is_tiny, "its tolerances are fixed, so it sees false ties in data on a small scale")
FLAT = Fault(_is_flat, "it does not allow for constant or collinear columns")
OVERFLOW = Fault(
    lambda case: case.rows.shape[1] == 2 and len(case.rows) >= 1292,
    "its planar simplicial depth overflows 32 bits from 1,292 rows up",
)
BOUNDARY = Fault(
    lambda case: case.rows.shape[1] > 2 and (_has_own_rows(case) or _has_ties(case)),
    "above the plane it miscounts flat simplices, and those with the point on their boundary",
)
ONE_COLUMN = Fault(lambda case: case.rows.shape[1] == 1, "it refuses data of one column")
EQUAL_DISTANCES = Fault(_has_ties, "it lets rounding decide between distances that are equal")
EVEN_MEDIAN = Fault(
    lambda case: len(case.rows) % 2 == 0,
    "its median of an even number of rows is not the usual one",
)
STOPS_EARLY = Fault(
    lambda case: True, "its linear program stops short of the optimum, by about 1e-6"
)
OWN_SPHERE = Fault(
    _has_own_rows, "rounding puts a row inside some of the balls that it only touches"
)
FLAT_LAYER = Fault(
    _has_ties, "it fails when the rows that are left lie in a flat, and misjudges faces"
)
MCD = Fault(
    lambda case: case.options.get("estimator") == "mcd",
    "its robust estimate keeps the plain mean as the centre, and covers 75% of the rows",
)

COUNTERPARTS: Mapping[str, Counterpart] = {
    "halfspace": Counterpart(
        # It refuses one column, and a column of zeros changes no halfspace depth.
        """function(x, data) {
          if (ncol(data) == 1) { x <- cbind(x, 0); data <- cbind(data, 0) }
          ddalpha::depth.halfspace(x, data, exact = TRUE)
        }""",
        lambda m, d: m,
        (TINY,),
    ),
    "simplicial": Counterpart(
        "function(x, data) ddalpha::depth.simplicial(x, data, exact = TRUE)",
        lambda m, d: math.comb(m, d + 1),
        (ONE_COLUMN, OVERFLOW, BOUNDARY, TINY),
    ),
    "mahalanobis": Counterpart(
        """function(x, data, estimator = "moment")
          ddalpha::depth.Mahalanobis(x, data, if (estimator == "mcd") "MCD" else "moment")""",
        faults=(MCD, FLAT),
    ),
    "lens": Counterpart(
        "function(x, data) ddalpha::depth.betaSkeleton(x, data, beta = 2)",
        lambda m, d: math.comb(m, 2),
        (ONE_COLUMN, EQUAL_DISTANCES),
    ),
    "spherical": Counterpart(
        "function(x, data) ddalpha::depth.betaSkeleton(x, data, beta = 1)",
        lambda m, d: math.comb(m, 2),
        (ONE_COLUMN, EQUAL_DISTANCES, OWN_SPHERE),
    ),
    "spatial": Counterpart(
        """function(x, data, whiten = TRUE)
          ddalpha::depth.spatial(x, data, if (whiten) "moment" else "none")""",
        faults=(ONE_COLUMN, FLAT),
        options={"whiten": True},
    ),
    "l2": Counterpart(
        """function(x, data, whiten = TRUE)
          ddalpha::depth.L2(x, data, if (whiten) "moment" else "none")""",
        faults=(ONE_COLUMN, FLAT),
        options={"whiten": True},
    ),
    "oja": Counterpart(
        "function(x, data) ddalpha::depth.simplicialVolume(x, data, exact = TRUE)",
        faults=(ONE_COLUMN, FLAT),
    ),
    "zonoid": Counterpart(
        "function(x, data) ddalpha::depth.zonoid(x, data)",
        faults=(ONE_COLUMN, STOPS_EARLY, TINY, FLAT),
    ),
    "peeling": Counterpart(
        "function(x, data) ddalpha::depth.qhpeeling(x, data)",
        lambda m, d: m,
        (ONE_COLUMN, FLAT, FLAT_LAYER),
    ),
    "projection": Counterpart(
        """function(x, data, directions = 1000)
          ddalpha::depth.projection(x, data, num.directions = directions, seed = 1)""",
        faults=(ONE_COLUMN, EVEN_MEDIAN),
        sampled=True,
    ),
}
