"""Maximum likelihood for SciPy's discrete families, which have no `fit` of their own."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from .._runtime.types import Array, Computed

# The one parameter of these follows from the mean and the known ones.
_FROM_THE_MEAN: dict[tuple[str, ...], Callable[[float, Mapping[str, float]], float]] = {
    ("poisson", "mu"): lambda mean, known: mean,
    ("bernoulli", "p"): lambda mean, known: mean,
    ("binom", "p"): lambda mean, known: mean / known["n"],
    ("geom", "p"): lambda mean, known: 1 / max(mean, 1),
    ("nbinom", "p"): lambda mean, known: known["n"] / (known["n"] + mean),
}
_IMPOSSIBLE = 1e300
_SEARCH: dict[str, Any] = {"method": "Powell", "options": {"xtol": 1e-3, "ftol": 1e-8}}


def fit_discrete(
    family: Any, names: list[str], known: Mapping[str, float], values: Array, start: Array | None
) -> Array:
    """Return all the parameters. `start` is the fit to the data, if these values are a draw."""
    from scipy.optimize import minimize

    free = [name for name in names if name not in known]
    distinct, counts = np.unique(values - known["loc"], return_counts=True)
    mean = float(distinct @ counts) / len(values)

    def full(fitted: Any) -> list[Any]:
        given = {**known, **dict(zip(free, fitted, strict=True))}
        return [given[name] for name in names]

    def loss(fitted: Any) -> Any:
        return np.fmin(-family.logpmf(distinct, *full(fitted)[:-1]) @ counts, _IMPOSSIBLE)

    if formula := _FROM_THE_MEAN.get((family.name, *free)):
        best = np.array([formula(mean, known)])
    elif (family.name, *free) == ("nbinom", "n", "p") and distinct[0] >= 0:
        best = _negative_binomial(distinct, counts, mean)
    else:
        best = _start(loss, free, distinct) if start is None else start[[*map(names.index, free)]]
        if loss(best) < _IMPOSSIBLE:
            found = minimize(lambda logs: loss(best * np.exp(logs)), np.zeros(len(free)), **_SEARCH)
            best = best * np.exp(found.x)
    if start is None or not formula:
        possible = np.isfinite(family.logpmf(values, *full(best)))
        if not possible.all():
            row = _first_impossible(values, possible, known["loc"])
            raise ValueError(f"The value {values[row]:g} at row {row} is outside its support.")
    return np.array(full(best))


def _first_impossible(values: Array, possible: Array, loc: float) -> int:
    """One wild value can spoil the parameters, and so make every value impossible."""
    if possible.any():
        return int(possible.argmin())
    fractional = (values - loc) % 1 != 0
    return int(fractional.argmax() if fractional.any() else np.abs(values - loc).argmax())


def _start(loss: Callable[[Any], Any], free: list[str], distinct: Array) -> Computed:
    """The best point of a coarse grid. No value is whole, as a search could not keep it so."""
    size = np.ceil(np.abs(distinct).max()) + 1
    steps = [0.05, 0.3, 0.6, 0.9, 1.3, 2.5, 6.5, size / 2 + 0.1, 2 * size + 0.1, 0, size, 4 * size]
    steps.append(size / (size + 0.1))  # A ratio of probabilities that reaches the largest value.
    grid = np.array([*product(steps, repeat=len(free))])
    losses, smooth = loss(grid.T[..., None]), (grid % 1).all(axis=1)
    if losses.min() < _IMPOSSIBLE <= losses[smooth].min():
        raise ValueError(
            f"Some of its parameters {free} are whole numbers, which are not fitted. Give those "
            "in known=."
        )
    return grid[smooth][losses[smooth].argmin()]


def _negative_binomial(distinct: Array, counts: Array, mean: float) -> Array:
    """The fitted mean is the sample's, which leaves one equation. Poisson data have no root."""
    from scipy.optimize import brentq
    from scipy.special import digamma

    def slope(log_n: float) -> float:
        n = np.exp(log_n)
        return float((digamma(distinct + n) - digamma(n) - np.log1p(mean / n)) @ counts)

    most = np.log(1e3 * (1 + mean))
    n = np.exp(most if slope(most) >= 0 else brentq(slope, -25, most))
    return np.array([n, n / (n + mean)])
