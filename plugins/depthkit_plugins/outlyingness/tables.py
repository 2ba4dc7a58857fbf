"""The outlier detector's default statistic for tables."""

from typing import Any, cast

import depthkit as dk
from depthkit import Array, options
from depthkit.protocols import Contributions, OwnKeys

from .calibrated import OfTables
from .cells import Cells
from .distances import Isolation, Remoteness

_WITH_OUTLIERS = dk.combined({"cells": Cells, "neighbors": Isolation, "distance": Remoteness})
_CLEAN = dk.combined({"cells": Cells, "neighbors": Isolation}, weights=[1, 4])


class Outlyingness(OfTables):
    """The surprise of a row: by its cells, its neighbours, and its distance from the centre.

    This is the outlier detector's default, and T is above 5 for an outlier. It takes categories and
    missing values. It is `combined` of three parts with equal weights.

    - "cells": the statistic of that name.
    - "neighbors": the city-block distance within which a tenth of the rows lie, of at most 256.
      Each number is scaled by its range, and a different level adds 1.
    - "distance": the Mahalanobis distance from the most concentrated rows, in the columns in which
      no value takes over 28% of the rows. A clump past a wide gap in it is flagged whole.

    Parameters
    ----------
    novelty : bool, default False
        Whether the reference is clean. The neighbour is then the nearest, by Euclidean distance,
        "cells" weighs a fifth, and there is no "distance".
    fitted : list, optional
        The scales of an earlier fit, from `Depth.settled`.

    Notes
    -----
    - Invariance: each column's unit.
    - Cost: md + d².
    - Blind to: a clump of over 28% of the rows.

    References
    ----------
    Rousseeuw and Van Driessen (1999), "A fast algorithm for the minimum covariance determinant
    estimator", Technometrics 41.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> dk.Depth(X, "outlyingness").statistic([[0, 1, 0], [0, 9, 0]]) > 5
    array([False,  True])
    """

    def __init__(self, reference: dk.Reference, novelty: bool = False, fitted: Any = None) -> None:
        parts = _CLEAN if options.flag("novelty", novelty) else _WITH_OUTLIERS
        self.reference = reference
        self.scorer = dk.Scorer(parts, reference, {"novelty": novelty, "fitted": fitted})
        self.settled = {"fitted": fitted} if fitted else self.scorer.statistic.settled

    def score(self, patterns: Array) -> dk.Score:
        return self.scorer.statistic.score(patterns)

    def own_keys(self) -> Array:
        return cast(OwnKeys, self.scorer.statistic).own_keys()

    def contributions(self, points: Array) -> dict[str, Array]:
        return cast(Contributions, self.scorer.statistic).contributions(points)

    def cost(self, size: int) -> dk.Cost | None:
        return self.scorer.statistic.cost(size)
