"""Distribution functions in bounded memory, for discrete families that SciPy sums term by term."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np

from .._runtime.types import Array, Computed

# So many terms are summed. Later ones are interpolated between atoms that are this fraction of
# their distance from the first apart, which gives about nine digits for a smooth tail.
_EXACT_TERMS = 2**14


def with_bounded_sums(frozen: Any) -> Any:
    """Return the distribution, or a copy whose `cdf`, `sf` and `ppf` take huge values.

    Parameters
    ----------
    frozen : distribution
        A frozen SciPy distribution.

    See Also
    --------
    Law : One interface to every kind of distribution.

    Examples
    --------
    >>> import scipy.stats
    >>> round(float(with_bounded_sums(scipy.stats.zipf(1.1)).sf(1e15)), 4)
    0.0299
    """
    from scipy.stats import rv_discrete

    family = getattr(frozen, "dist", None)
    if not isinstance(family, rv_discrete) or type(family)._cdf is not rv_discrete._cdf:
        return frozen
    bounded = copy(frozen)
    bounded.dist = copy(family)
    if family.name == "zipf":
        bounded.dist._cdf, bounded.dist._sf = _zipf_cdf, _zipf_sf
    else:
        bounded.dist._cdf = partial(_summed_cdf, family)
    return bounded


def _zipf_sf(values: Array, exponent: Array) -> Computed:
    from scipy.special import zeta

    return zeta(exponent, np.floor(values) + 1) / zeta(exponent)


def _zipf_cdf(values: Array, exponent: Array) -> Computed:
    return 1 - _zipf_sf(values, exponent)


def _summed_cdf(family: Any, values: Array, *shapes: Array) -> Array:
    """Make one cumulative sum for each run of values with the same parameters."""
    table = np.stack(np.broadcast_arrays(np.floor(values), *shapes)).reshape(1 + len(shapes), -1)
    changes = np.flatnonzero(np.diff(table[1:]).any(axis=0)) + 1
    sums = []
    for run in np.split(table, changes, axis=1):
        first = family.support(*run[1:, 0])[0]
        wanted = run[0] - first
        last = max(wanted.max(), 0)
        far = _EXACT_TERMS * np.exp(
            np.arange(0, np.log((last + 1) / _EXACT_TERMS), 1 / _EXACT_TERMS)
        )
        offsets = np.unique(np.r_[: min(last, _EXACT_TERMS), far.round(), wanted])
        masses = family.pmf(first + offsets, *run[1:, 0])
        skipped = (np.diff(offsets) - 1) * (masses[1:] + masses[:-1]) / 2
        sums.append(np.cumsum(masses + np.r_[0, skipped])[np.searchsorted(offsets, wanted)])
    return np.concatenate(sums).reshape(np.broadcast(values, *shapes, 0).shape)
