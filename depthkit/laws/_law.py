"""Distributions as references: every kind, under one interface."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .. import options
from .._runtime.chunks import Cost
from .._runtime.types import Array, Computed
from ._mixture import NormalMixture
from ._summed import with_bounded_sums

_NODES = 128
_NEGLIGIBLE = 1e-15
_MOST_ATOMS = 10**6


def is_distribution(candidate: object) -> bool:
    """Whether this is one of SciPy's distributions, frozen or new-style, or acts like one.

    Parameters
    ----------
    candidate : object
        Any object.

    See Also
    --------
    Law : One interface to such distributions.

    Examples
    --------
    >>> is_distribution([1, 2, 3])
    False
    """
    return any(callable(getattr(candidate, method, None)) for method in ("rvs", "icdf"))


class Law:
    """One interface to every kind of distribution. See `Reference.law`.

    Parameters
    ----------
    source : distribution
        A SciPy distribution, frozen or new-style, or a `NormalMixture`.

    Attributes
    ----------
    source : object
        The user's distribution.
    dimension : int
        The number of columns.
    mixture : NormalMixture or None
        The same distribution, if it is a normal or a mixture of them.
    on_line : bool
        Whether `below`, `above` and `quantile` work.
    discrete : bool
        Whether it is a discrete distribution.

    See Also
    --------
    is_distribution : Whether an object can be a `source`.

    Examples
    --------
    >>> import scipy.stats
    >>> coin = Law(scipy.stats.bernoulli(0.25))
    >>> coin.below(np.array([1.0])), coin.mass(np.array([1.0])), coin.above(np.array([1.0]))
    (array([0.75]), array([0.25]), array([0.]))
    """

    def __init__(self, source: Any) -> None:
        self.source = source
        self._new_style = not hasattr(source, "rvs")
        try:
            several = hasattr(source, "support") and np.size(source.support()[0]) > 1
            trial = np.empty(0) if several else self._draw(3, np.random.default_rng(0))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The distribution cannot be sampled ({error}). Give it one valid "
                "value for each parameter, as in scipy.stats.gamma(2)."
            ) from error
        if trial.ndim > 2 or len(trial) != 3 or (trial.size > 3 and hasattr(source, "support")):
            raise ValueError(
                "Give one distribution of numbers or of vectors, not an array of "
                "distributions or a distribution of matrices."
            )
        self.dimension = trial.size // 3
        self.mixture = _as_mixture(source)
        self._line: Any = self.mixture or with_bounded_sums(source)
        self._new_line = not hasattr(self._line, "rvs")
        self.on_line = self.dimension == 1 and (self._new_line or hasattr(self._line, "ppf"))
        if self.on_line and _wraps_round(source):
            raise ValueError(
                "The distribution has a cdf that leaves [0, 1], as one on the circle has. "
                "Use one on the line, such as scipy.stats.vonmises_line."
            )
        self.discrete = self.on_line and hasattr(source, "pmf")
        if self.discrete and self._new_style:
            # New-style continuous distributions have a pmf too, which is 0 or never returns.
            self.discrete = not (trial % 1).any() and bool(np.all(source.pmf(trial) > 0))
        self._listed = self.discrete and hasattr(getattr(source, "dist", source), "xk")
        on_lattice = self.discrete and not self._listed
        #: One value of a distribution whose values are whole steps apart.
        self._origin = float(self.quantile(np.array(0.5))) if on_lattice else None
        # SciPy truncates the draws of a lattice that is off the integers, and may miss its atoms.
        self._shifted = self._listed or (self._origin or 0) % 1 != 0

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Draw a (size, d) sample."""
        draws = self.quantile(rng.random(size)) if self._shifted else self._draw(max(size, 2), rng)
        return np.array(
            options.numbers("A sample of the reference", draws.reshape(-1, self.dimension)[:size])
        )

    def patterns(self, count: int, size: int, rng: np.random.Generator) -> Array:
        """Draw (count, size, d) patterns."""
        return self.sample(count * size, rng).reshape(count, size, self.dimension)

    def density(self, points: Array) -> Array:
        """Return the density at (q, d) points."""
        return np.reshape(self.source.pdf(points[:, 0] if self.dimension == 1 else points), -1)

    def mass(self, values: Array) -> Computed:
        """Return P(X = x)."""
        if not self.discrete:
            return np.zeros(np.shape(values))
        if not self._shifted:
            return self.source.pmf(values)
        if self._listed:
            first, past = self._place(values, -1), self._place(values, 1)
            return np.append(self.atoms[1], 0)[first] * (past > first)
        return self._above(self._cut(values, -1)) - self._above(self._cut(values, 1))

    def below(self, values: Array) -> Computed:
        """Return P(X < x)."""
        with np.errstate(all="ignore"):
            return self._line.cdf(self._cut(values, -1))

    def above(self, values: Array) -> Array:
        """Return P(X > x), with full precision far in the tail."""
        return self._above(self._cut(values, 1))

    def quantile(self, fractions: Array) -> Computed:
        """Return the least x with P(X ≤ x) ≥ each fraction."""
        return (self._line.icdf if self._new_line else self._line.ppf)(fractions)

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest value, or ±inf if the distribution does not say."""
        return self.source.support() if hasattr(self.source, "support") else (-np.inf, np.inf)

    def expect(self, function: Callable[[Array], Array], kinks: Array) -> Computed:
        """Return E f(X) for q functions at once, if d = 1.

        `function` maps a (q, N) array of values of X to one of f. Row i of the (q, J) `kinks` has
        the places where function i is not smooth, or is even infinite.
        """
        if self.discrete:
            atoms, masses = self.atoms
            return function(np.broadcast_to(atoms, (len(kinks), len(atoms)))) @ masses
        if self.mixture and len(self.mixture.weights) > 1:
            return self.mixture.weights @ [part.expect(function, kinks) for part in self._parts]
        ends = np.sort(np.column_stack([self.below(kinks), np.tile([0, 0.5, 1], (len(kinks), 1))]))
        # The double exponential rule crowds its nodes at the ends of each stretch of probability.
        # With these fixed nodes it is about a thousand times as precise as SciPy's tanhsinh.
        steps = np.linspace(-3.1, 3.1, _NODES)
        places = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
        weights = np.cosh(steps) * places * places[::-1]
        lengths = np.diff(ends)[..., None]
        fractions = (ends[:, :-1, None] + lengths * places).reshape(len(kinks), -1)
        values = function(self.quantile(fractions.clip(1e-300, 1 - 2**-53)))
        values = np.where(np.isfinite(values), values, 0)
        return (values * (lengths * weights).reshape(len(kinks), -1)).sum(axis=1) / weights.sum()

    def cost_of_expect(self, count: int) -> Cost:
        """Return the rough cost of `expect` for this many functions."""
        nodes = len(self.atoms[0]) if self.discrete else 4 * _NODES
        return Cost(3e-7 * count * nodes, 16 * count * nodes)

    def grid(self) -> tuple[Array, Array]:
        """Return values and weights for the mean of a univariate function that may have jumps."""
        if self.discrete:
            return self.atoms
        fractions = 1 / (1 + np.exp(np.linspace(36, -36, 2**15)))
        weights = fractions * fractions[::-1]
        return self.quantile(fractions), weights / weights.sum()

    def within(self, centres: Array, radii: Array) -> Computed:
        """Return P(``|X − centre|`` ≤ radius)."""
        return 1 - self.below(centres - radii) - self.above(centres + radii)

    @cached_property
    def atoms(self) -> tuple[Array, Array]:
        """The values of a discrete distribution, less its negligible tails, and their masses."""
        kind = getattr(self.source, "dist", self.source)
        if hasattr(kind, "xk"):
            return kind.xk + (self.source.support()[0] - kind.xk[0]), kind.pk
        low = high = float(self.quantile(np.array(0.5)))
        while self.below(np.array(low)) + self.above(np.array(high)) > _NEGLIGIBLE:
            reach = max(high - low, 8)
            low, high = max(low - reach, self.source.support()[0]), high + reach
            if high - low > _MOST_ATOMS:
                raise ValueError(
                    f"The reference spreads over more than {_MOST_ATOMS:,} values, too many to sum "
                    "over. Pass a sample from it instead."
                )
        atoms = np.arange(low, high + 1)
        masses = self.mass(atoms)
        return atoms[masses > 0], masses[masses > 0]

    @cached_property
    def _parts(self) -> list[Law]:
        assert self.mixture is not None
        parts = zip(self.mixture.means, self.mixture.covariances, strict=True)
        return [Law(NormalMixture([1], [mean], [covariance])) for mean, covariance in parts]

    def moments(self) -> tuple[Array, Array] | None:
        """Return the mean and the covariance, if the distribution knows them."""
        if self.mixture:
            return self.mixture.mean, self.mixture.cov
        if type(self.source).__name__ == "multivariate_t_frozen":
            freedom, shape = self.source.df, self.source.shape
            if freedom <= 2:
                return self.source.loc + (0 if freedom > 1 else np.nan), np.full_like(shape, np.inf)
            if np.linalg.matrix_rank(shape) == len(shape):
                return self.source.loc, shape / (1 - 2 / freedom)
        if not self.on_line:
            return None
        variance = self.source.variance() if self._new_line else self.source.var()
        return np.reshape(self.source.mean(), 1), np.reshape(variance, (1, 1))

    @property
    def has_covariance(self) -> bool:
        """Whether it knows its covariance, and that is finite."""
        moments = self.moments()
        return moments is not None and bool(np.isfinite(moments[1]).all())

    def need_mean(self) -> None:
        """Refuse a distribution that is known to have no mean."""
        moments = self.moments()
        if moments and not np.isfinite(moments[0]).all():
            raise ValueError(
                "Mean distances need a reference with a finite mean. Try the depth 'spatial', or "
                "'energy' with kernel='log'."
            )

    def _above(self, values: Array) -> Computed:
        with np.errstate(all="ignore"):
            return (self._line.ccdf if self._new_line else self._line.sf)(values)

    def _cut(self, values: Array, side: int) -> Computed:
        """Where to take F so that an atom at x is left out (−1) or counted (+1).

        Between the atoms of a lattice, SciPy may interpolate.
        """
        if self._listed:
            atoms = self.atoms[0]
            between = np.concatenate([[-np.inf], (atoms[1:] + atoms[:-1]) / 2, [np.inf]])
            return between[self._place(values, side)]
        if self._origin is None:
            return values
        steps = values - self._origin + side * 1e-9 * self._shifted
        whole = np.floor(steps) if side > 0 else np.ceil(steps) - 1
        return self._origin + whole + self._shifted / 2

    def _place(self, values: Array, side: int) -> Computed:
        """How many listed atoms are below each value (−1), or at most that value (+1)."""
        atoms, listed = self.atoms[0], getattr(self.source, "dist", self.source).xk
        slack = 1e-15 * np.maximum(np.abs(values), abs(atoms[0] - listed[0]))
        return np.searchsorted(atoms + 0.0, values + side * (slack + 5e-324))

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        if self._new_style:
            return np.asarray(self.source.sample(size, rng=rng), dtype=float)
        return np.asarray(self.source.rvs(size=size, random_state=rng), dtype=float)


def _as_mixture(source: Any) -> NormalMixture | None:
    if isinstance(source, NormalMixture):
        return source
    kind = type(getattr(source, "dist", source)).__name__
    if kind == "norm_gen":
        return NormalMixture([1], [source.mean()], [source.var()])
    if kind in ("Normal", "StandardNormal"):
        return NormalMixture([1], [source.mean()], [source.variance()])
    if kind == "multivariate_normal_frozen" and source.cov_object.rank == source.dim:
        return NormalMixture([1], [source.mean], [source.cov])
    return None


def _wraps_round(source: Any) -> bool:
    """Whether its distribution function goes on rising, turn after turn."""
    if not (hasattr(source, "ppf") and hasattr(source, "pdf")) or isinstance(source, NormalMixture):
        return False
    low, high = np.ravel(source.ppf([0.001, 0.999]))
    with np.errstate(all="ignore"):
        return bool(np.any(source.cdf(low - 1e3 * (high - low)) < -0.5))
