"""What a test of fit gives to a statistic."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._runtime.types import Array
from ._law import Law


class Fits(NamedTuple):
    """The draws to which a distribution could be fitted, (k, n, d), with those distributions.

    >>> import numpy as np
    >>> Fits(np.zeros((9, 20, 1))).law is None
    True
    """

    samples: Array
    #: Gives the distribution of each. With None, all are to be compared with that of the data.
    law: Callable[[int], Law] | None = None
    #: The same as one SciPy distribution, whose parameters are (k, 1) arrays.
    together: Any = None
