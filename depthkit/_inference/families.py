"""What `goodness_of_fit` compares data with, and how that is fitted again to each draw."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import options
from .._input.containers import is_pandas
from .._runtime.chunks import Cancelled, checkpoint
from .._runtime.types import Array
from ..laws import Fits, Law, is_distribution, with_bounded_sums
from ..rounding import Rounding
from ..whitening import Whitening
from .cells import Cells
from .continuous_fit import fit_continuous, fit_grouped
from .discrete_fit import fit_discrete


class Family:
    """One fixed distribution. Its subclasses fit theirs."""

    #: Which of "location" and "spread" are fitted, and so say nothing of a misfit.
    fitted_parts: Sequence[str] = ()
    #: Whether all draws are compared with one distribution.
    is_pivotal = True
    #: The distribution before rounding, if the family allows for rounding by itself.
    unrounded: Any = None

    def __init__(self, distribution: Any) -> None:
        self.fitted = distribution

    def refit(self, draws: Array) -> Fits:
        """Fit each of a (k, n, d) array of draws, and drop those for which that fails."""
        return Fits(draws)

    def fits_spread(self, rows: Array) -> bool:
        """Whether the fit follows the spread of these rows."""
        return "spread" in self.fitted_parts

    def comparable(self, samples: Array) -> Array:
        """Return (..., n, d) data or draws as they are to be compared with their fits."""
        return samples


def family_of(
    distribution: Any,
    known: Mapping[str, Any] | None,
    rows: Array,
    columns: list[Hashable] | None,
    cells: list[Cells | None],
) -> Family:
    """Fit whatever the user gave to the (n, d) data."""
    from scipy import stats

    if not isinstance(known, Mapping | None):
        raise TypeError(f"known must be a dict such as {{'loc': 0}}, not {known!r}.")
    if isinstance(distribution, type(stats.multivariate_normal)):
        given = _checked(known, ["mean", "cov"])
        return _Normal(distribution, rows, {k: by_name(v, columns, k) for k, v in given.items()})
    listed = isinstance(distribution, stats.rv_histogram) or hasattr(distribution, "xk")
    if isinstance(distribution, stats.rv_continuous | stats.rv_discrete) and not listed:
        if rows.shape[1] > 1:
            raise ValueError(
                f"{distribution.name} is univariate, but the data have {rows.shape[1]} columns. "
                "Test one column, or use scipy.stats.multivariate_normal."
            )
        # The normal needs only its variance corrected, which is far quicker.
        if cells[0] and hasattr(distribution, "pdf") and distribution.name != "norm":
            return _GroupedFamily(distribution, rows, known, cells[0])
        return _SciPyFamily(distribution, rows, known)
    if known:
        raise TypeError(
            "known is for a SciPy family, such as scipy.stats.gamma, without arguments."
        )
    is_family = isinstance(distribution, type) or type(distribution).__name__.endswith("_gen")
    if is_distribution(distribution) and not is_family:
        return Family(distribution)
    if callable(distribution) and not is_distribution(distribution):
        return _UserFamily(distribution, rows)
    raise TypeError(
        "distribution must be a frozen distribution, a univariate SciPy family such as "
        "scipy.stats.norm, scipy.stats.multivariate_normal, or a function that fits a "
        f"distribution to a sample. Got {distribution!r:.60}. For two samples use k_sample_test."
    )


def _checked(known: Mapping[str, Any] | None, names: list[str]) -> dict[str, Any]:
    return {options.choice("parameter", name, names): v for name, v in (known or {}).items()}


def by_name(moment: Any, columns: list[Hashable] | None, name: str) -> Any:
    """Put a labelled vector or matrix in the order of the data's columns."""
    if not (columns and (is_pandas(moment, "Series") or is_pandas(moment, "DataFrame"))):
        return moment
    if any(set(axis) != set(columns) for axis in moment.axes):
        if all([*axis] == [*range(len(axis))] for axis in moment.axes):  # It has no labels.
            return moment
        raise ValueError(f"{name} has the labels {[*moment.index]}, but the data have {columns}.")
    return moment.loc[(columns,) * moment.ndim]


def _each(fit: Callable[[Array], Any], draws: Array) -> tuple[Array, list[Any]]:
    """The draws for which a fit succeeds, and what it gives."""
    found = {}
    with warnings.catch_warnings(action="ignore"):
        for number, draw in enumerate(draws):
            checkpoint()
            try:
                found[number] = fit(draw)
            except MemoryError, Cancelled:
                raise
            except Exception:
                continue
    return draws[list(found)], list(found.values())


class _UserFamily(Family):
    """A function from a sample, which is 1-D if it has one column, to a distribution."""

    fitted_parts, is_pivotal = ("location",), False

    def __init__(self, function: Callable[[Array], Any], rows: Array) -> None:
        self.function = function
        self.fitted = self._fit(rows).source

    def refit(self, draws: Array) -> Fits:
        samples, laws = _each(self._fit, draws)
        return Fits(samples, laws.__getitem__)

    def fits_spread(self, rows: Array) -> bool:
        laws = _each(self._fit, np.array([rows, (rows + rows.mean(axis=0)) / 2]))[1]
        spreads = [np.ptp(law.sample(100, np.random.default_rng(0)), axis=0) for law in laws]
        return len(laws) == 2 and bool((spreads[1] < 0.75 * spreads[0]).all())

    def _fit(self, rows: Array) -> Law:
        fitted = self.function(np.array(rows[:, 0] if rows.shape[1] == 1 else rows))
        if not is_distribution(fitted):
            raise TypeError(
                f"The function gave {fitted!r:.60}. It must return a frozen distribution, such as "
                "scipy.stats.norm(x.mean(), x.std())."
            )
        return Law(fitted)


class _SciPyFamily(Family):
    """Maximum likelihood, but for the normal's variance, which has the divisor n − 1."""

    def __init__(self, family: Any, rows: Array, known: Mapping[str, Any] | None) -> None:
        self.family, self.is_discrete = family, hasattr(family, "pmf")
        shapes = (family.shapes or "").replace(",", " ").split()
        self.names = [*shapes, "loc"] + ["scale"] * (not self.is_discrete)
        self.known = {"loc": 0.0} if self.is_discrete else {}
        self.known |= {k: options.number(k, v) for k, v in _checked(known, self.names).items()}
        self.free = len(self.names) - len(self.known)
        if self.known.get("scale", 1) <= 0:
            raise ValueError(f"scale must be positive, not {self.known['scale']:g}.")
        self.is_pivotal = set(shapes) <= set(self.known)
        # With a bounded support, as for waiting times, the scale alone also fits the mean.
        unbounded = family.a == -np.inf and family.b == np.inf
        only_spread = "loc" in self.known and self.is_pivotal and unbounded
        self.fitted_parts = ("location", "spread")[only_spread:][: self.free]
        self.parameters: Array | None = None
        if len(rows) <= self.free:
            raise ValueError(
                f"{len(rows)} values are too few to test {self.free} fitted parameters."
            )
        try:
            with warnings.catch_warnings(action="ignore"):
                self.parameters = self._fit_data(rows[:, 0])
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"{family.name} cannot be fitted to the data. {error}") from error
        self.fitted = self._frozen(self.parameters)

    def refit(self, draws: Array) -> Fits:
        if not self.free:
            return Fits(draws)
        if self.is_discrete:
            draws, found = _each(lambda draw: self._fit_discrete(draw[:, 0]), draws)
            parameters = np.reshape(found, (-1, len(self.names)))
        else:
            draws = draws[np.ptp(draws[..., 0], axis=1) > 0]  # Rounded values may all tie.
            with warnings.catch_warnings(action="ignore"):
                parameters = self._fit_continuous(draws[..., 0], thorough=False)
            succeeded = np.isfinite(parameters).all(axis=1)
            draws, parameters = draws[succeeded], parameters[succeeded]
        if self.is_pivotal and not self.is_discrete:
            # Standardise each draw by its own estimates, then rescale it by the data's.
            loc, scale = parameters.T[-2:, :, None, None]
            fitted = self.fitted.kwds
            return Fits((draws - loc) * (fitted["scale"] / scale) + fitted["loc"])
        together = with_bounded_sums(self._frozen(parameters.T[..., None]))
        return Fits(draws, lambda k: Law(self._frozen(parameters[k])), together)

    def _frozen(self, parameters: Array) -> Any:
        values = parameters.tolist() if parameters.ndim == 1 else parameters
        # SciPy needs some known parameters, such as a number of trials, to be integers.
        whole = {name: int(v) for name, v in self.known.items() if self.is_discrete and not v % 1}
        return self.family(**dict(zip(self.names, values, strict=True)) | whole)

    def _fit_data(self, values: Array) -> Array:
        if not self.free:
            return np.array([self.known[name] for name in self.names])
        if self.is_discrete:
            return self._fit_discrete(values)
        if not np.ptp(values):
            raise ValueError("All the values are equal.")
        parameters: Array = self._fit_continuous(values[None], thorough=True)[0]
        if not np.isfinite(parameters).all():
            raise ValueError(self._why_no_fit(values))
        return parameters

    def _fit_discrete(self, values: Array) -> Array:
        return fit_discrete(self.family, self.names, self.known, values, self.parameters)

    def _fit_continuous(self, samples: Array, thorough: bool) -> Array:
        return fit_continuous(self.family, self.names, self.known, samples, thorough)

    def _widest_support(self) -> tuple[float, float]:
        """What the known parameters allow."""
        if "loc" not in self.known:
            return -np.inf, np.inf
        ends = np.array([self.family.a, self.family.b])
        if "scale" not in self.known:
            ends = np.where([ends[0] < 0, ends[1] > 0], [-np.inf, np.inf], 0)
        low, high = self.known["loc"] + ends * self.known.get("scale", 1)
        return low, high

    def _why_no_fit(self, values: Array) -> str:
        low, high = self._widest_support()
        for row in np.flatnonzero((values <= low) | (values >= high))[:1]:
            return (
                f"The value {values[row]:g} at row {row} is outside its support, "
                f"({low:g}, {high:g})."
            )
        return f"No parameters with known={self.known} make all the values possible."


class _GroupedFamily(_SciPyFamily):
    """A continuous family for rounded values, whose ties would pull its peak and its ends.

    The draws come from the fit to the cells' counts. Then they and the data alike are spread over
    their cells, and fitted as exact values are.
    """

    def __init__(
        self, family: Any, rows: Array, known: Mapping[str, Any] | None, cells: Cells
    ) -> None:
        self.cells = cells
        super().__init__(family, rows, known)

    def comparable(self, samples: Array) -> Array:
        return self.cells.spread(samples[..., 0], self.unrounded.support())[..., None]

    def _fit_data(self, values: Array) -> Array:
        parameters = super()._fit_data(self.cells.spread(values, self._widest_support()))
        if self.free:
            distinct, counts = np.unique(values, return_counts=True)
            free = np.array([name not in self.known for name in self.names])
            edges = self.cells.around(distinct)
            parameters = fit_grouped(self.family, parameters, free, edges, counts)
        self.unrounded = self._frozen(parameters)
        return super()._fit_data(self.comparable(values[:, None])[:, 0])


class _Normal(Family):
    """The multivariate normal. Each draw is whitened by its own fit, then given the data's."""

    def __init__(self, family: Any, rows: Array, known: dict[str, Any]) -> None:
        from scipy.stats import Covariance

        count, width = rows.shape
        self.known = {name: options.numbers(name, value) for name, value in known.items()}
        for name, value in self.known.items():
            shape = (width,) if name == "mean" else (width, width)
            if value.shape != shape and not value.size == width == 1:
                raise ValueError(f"{name} has shape {value.shape}, but must be {shape}.")
            self.known[name] = value = value.reshape(shape)
            if np.abs(value - value.T).max() > 1e-8 * np.abs(value).max():
                raise ValueError("cov must be symmetric.")
        self.fitted_parts = ["location"] * ("mean" not in known) + ["spread"] * ("cov" not in known)
        if "cov" not in known:
            rank = Whitening(rows, Rounding.of(rows)).rank
            if count < width + 2 or rank < width:
                raise ValueError(
                    f"To test a normal fit to {width} columns takes at least {width + 2} rows, and "
                    f"no column that is constant or a sum of others. These {count} rows span "
                    f"{rank} dimensions."
                )
        try:
            (self.mean,), (self.factor,) = self._moments(rows[None])
        except np.linalg.LinAlgError:
            raise ValueError("The covariance must be positive definite.") from None
        self.fitted = family(self.mean[0], Covariance.from_cholesky(self.factor))

    def refit(self, draws: Array) -> Fits:
        try:
            means, factors = self._moments(draws)
        except np.linalg.LinAlgError:  # Rounded draws may be flat.
            draws = _each(lambda draw: self._moments(draw[None]), draws)[0]
            means, factors = self._moments(draws)
        return Fits((draws - means) @ (self.factor @ np.linalg.inv(factors)).mT + self.mean)

    def _moments(self, samples: Array) -> tuple[Array, Array]:
        """The (k, 1, d) means, and the Cholesky factors of the covariances."""
        count, size, width = samples.shape
        own = np.einsum("knd->kd", samples)[:, None] / size
        means = np.broadcast_to(self.known.get("mean", own), own.shape)
        differences = samples - means
        covariances = self.known.get(
            "cov", differences.mT @ differences / (size - ("mean" not in self.known))
        )
        return means, np.broadcast_to(np.linalg.cholesky(covariances), (count, width, width))
