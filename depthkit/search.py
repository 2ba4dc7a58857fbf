"""Searches that need no gradient, and try many points at once."""

from collections.abc import Callable

import numpy as np

from ._runtime.chunks import checkpoint
from ._runtime.types import Array
from ._runtime.waits import paced

_STARTS, _TRIALS = 3, 16


def minimise(
    objective: Callable[[Array], Array], guesses: Array, basis: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Minimise k functions at once, by a random search that narrows from the best guesses.

    Parameters
    ----------
    objective : function
        Maps (k, N, d) points to (k, N) values.
    guesses : (k, G, d) array
    basis : (r, d) array
        Steps are combinations of these rows, at first about a fifth as long.
    rng : Generator
        All k searches share their steps, so none depends on the others.

    Returns
    -------
    points : (k, d) array
    values : (k,) array

    Examples
    --------
    >>> bowl = lambda points: np.abs(points - 3).sum(axis=-1)
    >>> minimise(bowl, np.zeros((1, 1, 2)), np.eye(2), np.random.default_rng(0))[0].round(6)
    array([[3., 3.]])
    """
    count, _, dimension = guesses.shape
    values = objective(guesses)
    leaders = np.argsort(values, axis=1)[:, :_STARTS]
    best, values = np.take_along_axis(guesses, leaders[..., None], 1), np.sort(values)[:, :_STARTS]
    radius = np.full(values.shape, 0.2 / np.sqrt(len(basis)))
    # Steps of several lengths, so that the radius can follow whichever does best.
    lengths = np.geomspace(0.4, 2.5, _TRIALS)
    for _ in paced(range(40 + 30 * len(basis))):
        active = radius > 1e-9
        if not active.any():
            break
        checkpoint()
        steps = lengths[:, None] * rng.standard_normal((_TRIALS, len(basis))) @ basis
        tried = best[:, :, None] + radius[..., None, None] * steps
        found = objective(tried.reshape(count, -1, dimension)).reshape(count, -1, _TRIALS)
        winner, better = found.argmin(axis=2), active & (found.min(axis=2) < values)
        best[better] = np.take_along_axis(tried, winner[..., None, None], 2)[:, :, 0][better]
        values[better] = found.min(axis=2)[better]
        radius = np.minimum(radius * np.where(better, lengths[winner], 0.6), 1)
    return best[np.arange(count), values.argmin(axis=1)], values.min(axis=1)


def least_root(reached: Callable[[Array], Array], high: Array) -> Array:
    """Return the least x in [0, high] at which a monotone condition holds, by bisection.

    >>> least_root(lambda x: x * x >= 4, np.array([10.0]))
    array([2.])
    """
    low = np.zeros_like(high)
    for _ in range(64):
        middle = (low + high) / 2
        enough = reached(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high
