"""The size and the power of `k_sample_test` and `goodness_of_fit`, beside their peers.

Arguments pick tables: groups, fits, parts, size, shifted, rounded. The first two need R with the
package energy.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

import depthkit as dk
from depthkit import Array

Rng = np.random.Generator
RESAMPLES = 199
ONE = np.eye(5)[0]

ENERGY = "function(x, n, R) energy::eqdist.etest(x, c(n, nrow(x) - n), R = R)$p.value"
MVNORM = "function(x, R) energy::mvnorm.etest(x, R)$p.value"


def normal(rng: Rng, rows: int = 50, columns: int = 5, correlation: float = 0) -> Array:
    own, common = rng.standard_normal((rows, columns)), rng.standard_normal((rows, 1))
    return own * np.sqrt(1 - correlation) + common * np.sqrt(correlation)


def student(rng: Rng, rows: int = 50, columns: int = 5, freedom: float = 3) -> Array:
    return normal(rng, rows, columns) / np.sqrt(rng.chisquare(freedom, (rows, 1)) / freedom)


def crossed(rng: Rng) -> Array:
    x, noise = normal(rng, 50, 2).T
    return np.column_stack([x, 0.95 * x * rng.choice([-1, 1], 50) + 0.31 * noise])


GROUPS: dict[str, Callable[[Rng], tuple[Array, Array]]] = {
    "Shifted by 0.3": lambda r: (normal(r), normal(r) + 0.3),
    "Scaled by 1.25": lambda r: (normal(r), normal(r) * 1.25),
    "One column shifted by 0.7, another in other units": lambda r: (
        normal(r) * [1, 1000, 1, 1, 1],
        normal(r) * [1, 1000, 1, 1, 1] + 0.7 * ONE,
    ),
    "Correlated at 0.6": lambda r: (normal(r), normal(r, correlation=0.6)),
    "Shifted by 0.35, both t₃": lambda r: (student(r), student(r) + 0.35),
    "Exponential less 1": lambda r: (normal(r), r.exponential(size=(50, 5)) - 1),
    "Shifted across a correlation of 0.6": lambda r: (
        normal(r, correlation=0.6),
        normal(r, correlation=0.6) + np.array([0.3, -0.3, 0, 0, 0]),
    ),
}
MORE_GROUPS: dict[str, Callable[[Rng], tuple[Array, Array]]] = {
    "Ratings from 0 to 4, a third of a point higher": lambda r: (
        r.binomial(4, 0.5, (50, 5)),
        r.binomial(4, 0.58, (50, 5)),
    ),
    "Cauchy, shifted by 0.6": lambda r: (student(r, freedom=1), student(r, freedom=1) + 0.6),
    "100 + 10 rows, shifted by 0.5": lambda r: (normal(r, 100), normal(r, 10) + 0.5),
    "20 + 20 rows by 200, three columns shifted by 1.3": lambda r: (
        normal(r, 20, 200),
        normal(r, 20, 200) + 1.3 * (np.arange(200) < 3),
    ),
    "Two columns that form an X": lambda r: (normal(r, 50, 2), crossed(r)),
}
FITS: dict[str, Callable[[Rng, tuple[int, int]], Array]] = {
    "skewed: gamma(5)": lambda r, shape: r.gamma(5, size=shape),
    "heavy-tailed: t₆": lambda r, shape: r.standard_t(6, shape),
    "light-tailed: beta(1.5, 1.5)": lambda r, shape: r.beta(1.5, 1.5, shape),
    "mixed: half shifted by 3": lambda r, shape: (
        normal(r, *shape) + 3 * (r.random((shape[0], 1)) < 0.5) * np.eye(shape[1])[0]
    ),
}
SAME: dict[str, Callable[[Rng], list[Array]]] = {
    "continuous": lambda r: [normal(r, 15, 2), normal(r, 15, 2)],
    "discrete": lambda r: [r.poisson(1.5, (12, 2)) for _ in range(3)],
    "unbalanced": lambda r: [student(r, 30, 2), student(r, 4, 2)],
}
#: What is drawn, and what it is tested against.
TRUE: dict[str, tuple[Any, Any]] = {
    "fitted normal": (stats.norm(3, 2), stats.norm),
    "Poisson": (stats.poisson(3), stats.poisson(3)),
    "fitted bivariate normal": (stats.multivariate_normal([0, 5]), stats.multivariate_normal),
}
MORE_TRUE: dict[str, tuple[Any, ...]] = {
    "gamma, with loc known": (stats.gamma(2), stats.gamma, {"loc": 0}),
    "exponential": (stats.expon(1, 2), stats.expon, None),
    "uniform": (stats.uniform(1, 2), stats.uniform, None),
    "Poisson": (stats.poisson(2), stats.poisson, None),
    "binomial, with n known": (stats.binom(5, 0.3), stats.binom, {"n": 5}),
    "negative binomial": (stats.nbinom(2, 0.4), stats.nbinom, None),
}
#: Families whose location and scale are both fitted, with their shapes.
SHIFTED: dict[str, tuple[float, ...]] = {
    "t": (3,),
    "genextreme": (-0.1,),
    "weibull_min": (2,),
    "gamma": (3,),
    "lognorm": (0.5,),
    "beta": (2, 5),
    "skewnorm": (4,),
}


def two_digits(x: Array) -> Array:
    return np.array([float(f"{value:.2g}") for value in x])


def whole_but(strays: int, x: Array) -> Array:
    return np.append(x[:strays], x[strays:].round())


#: Rounded samples, and the family that they come from.
ROUNDED: dict[str, tuple[Callable[[Rng], Array], Any]] = {
    "one stray value": (lambda r: whole_but(1, r.normal(170, 4, 500)), stats.norm),
    "a tenth not rounded": (lambda r: whole_but(50, r.normal(170, 4, 500)), stats.norm),
    "coarse steps": (lambda r: r.normal(0, 0.6, 100).round(), stats.norm),
    "logarithms": (lambda r: np.log(r.lognormal(3, 0.5, 500).round()), stats.norm),
    "two significant digits": (lambda r: two_digits(r.normal(100, 15, 1000)), stats.norm),
    "ends off the grid": (lambda r: r.uniform(0.3, 5.3, 300).round(), stats.uniform),
    "a peak off the grid": (lambda r: r.laplace(0.3, 1, 300).round(), stats.laplace),
}
#: Rounded samples, and a family that they do not come from.
ROUNDED_MISFITS: dict[str, tuple[Callable[[Rng], Array], Any]] = {
    "skewed, with strays": (lambda r: whole_but(5, r.gamma(4, 1.5, 200)), stats.norm),
    "skewed, to two digits": (lambda r: two_digits(r.gamma(10, 10, 300)), stats.norm),
    "a tenth set to 0": (
        lambda r: r.normal(10, 2, 200).round() * (r.random(200) > 0.1),
        stats.norm,
    ),
    "two clusters": (lambda r: r.normal(r.choice([0, 5], 100), 0.6).round(), stats.norm),
    "held within two limits": (lambda r: r.normal(size=200).clip(-1, 1), stats.norm),
    "normal, against Laplace": (lambda r: r.normal(0, 3, 400).round(), stats.laplace),
}


def rates(trial: Callable[[Rng], Any], draws: int) -> Array:
    """The fraction of draws on which each p-value is at most 5%."""

    def quietly(seed: int) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return trial(np.random.default_rng([2027, seed]))

    found = Parallel(-1)(delayed(quietly)(seed) for seed in range(draws))
    return np.mean(np.array(found, dtype=float) <= 0.05, axis=0)


def hotelling(A: Array, B: Array) -> float:
    from statsmodels.stats.multivariate import test_mvmean_2indep

    return test_mvmean_2indep(A, B).pvalue if A.shape[1] < len(A) + len(B) - 1 else 1.0


def compare(make: Callable[[Rng], tuple[Array, Array]], rng: Rng) -> list[float]:
    A, B = make(rng)
    energy = dk.r.RFunction(ENERGY)(np.vstack([A, B]), len(A), RESAMPLES).item()
    return [dk.k_sample_test(A, B, rng=rng, n_jobs=1).pvalue, energy, hotelling(A, B)]


def fit(make: Callable[..., Array], columns: int, rng: Rng) -> list[float]:
    X = make(rng, (80, columns))
    if columns == 1:
        theirs = stats.goodness_of_fit(stats.norm, X[:, 0], n_mc_samples=999, rng=rng).pvalue
        return [dk.goodness_of_fit(X, stats.norm, rng=rng).pvalue, theirs]
    ours = dk.goodness_of_fit(X, stats.multivariate_normal, rng=rng).pvalue
    return [ours, dk.r.RFunction(MVNORM)(X, RESAMPLES).item()]


def line(name: str, values: Any, form: str = ".2f") -> str:
    return f"| {name} | {' | '.join(format(value, form) for value in values)} |"


def with_mean(found: dict[str, Array]) -> Iterator[str]:
    yield from (line(*pair) for pair in found.items())
    yield line("Mean", np.mean([*found.values()], axis=0))


def groups() -> Iterator[str]:
    yield "| The second sample | depthkit | Energy test | Hotelling |"
    for cases in (GROUPS, MORE_GROUPS):
        yield from with_mean({k: rates(partial(compare, make), 1000) for k, make in cases.items()})


def fits() -> Iterator[str]:
    for columns, peer in ((1, "Anderson–Darling"), (2, "mvnorm.etest"), (5, "mvnorm.etest")):
        yield f"| 80 × {columns} | depthkit | {peer} |"
        yield from with_mean({k: rates(partial(fit, f, columns), 400) for k, f in FITS.items()})


def parts() -> Iterator[str]:
    """How often each part is named, when the groups differ plainly in one way."""
    yield "| The second sample | location | spread | shape | dependence |"
    cases = {
        "Shifted by 3": lambda r: normal(r) + 3,
        "Scaled by 3": lambda r: normal(r) * 3,
        "Exponential less 1": lambda r: r.exponential(size=(50, 5)) - 1,
        "Correlated at 0.8": lambda r: normal(r, correlation=0.8),
    }
    for name, make in cases.items():
        found = rates(lambda r, f=make: [*dk.k_sample_test(normal(r), f(r)).parts.values()], 400)
        yield line(name, found)


def takes_patterns() -> list[str]:
    names = [name for name in dk.statistics() if name != "function_class"]
    models = (dk.Depth([0, 1, 2, 4], name) for name in names)
    return [model.scorer.name for model in models if model.scorer.statistic.sizes[1] > 1]


def options_for(name: str) -> dict[str, Any]:
    """Few directions, draws and resamples keep this quick. The size does not depend on them."""
    options = {"statistic": name, "resamples": 19, "n_jobs": 1}
    if name == "function_class":
        return options | {"functions": lambda x: np.hstack([x, x**2])}
    along_directions = name in ("cabana", "cramer_von_mises", "random_projection")
    return options | {"directions": 20} if along_directions else options


def mid_pvalue(result: dk.TestResult) -> float:
    """Its mean is ½ under the null hypothesis, also for a statistic that ties."""
    values = np.append(result.null_distribution, result.statistic)
    return result.pvalue - np.isclose(values, result.statistic, rtol=1e-9).mean() / 2


def null_pvalues(name: str, rng: Rng) -> list[float]:
    options = options_for(name) | {"rng": rng}
    found = [dk.k_sample_test(*make(rng), **options).pvalue for make in SAME.values()]
    for truth, tested in TRUE.values():
        sample = truth.rvs(size=15, random_state=rng)
        found.append(dk.goodness_of_fit(sample, tested, draws=30, **options).pvalue)
    return found


def null_of_a_family(truth: Any, family: Any, known: Any, rng: Rng) -> list[float]:
    samples = (truth.rvs(size=size, random_state=rng) for size in (20, 200))
    test = partial(dk.goodness_of_fit, known=known, resamples=99, rng=rng)
    return [test(sample, family).pvalue for sample in samples]


def size() -> Iterator[str]:
    yield f"| Statistic | {' | '.join([*SAME, *TRUE])} |"
    for name in ["auto", *takes_patterns(), "function_class", "spatial"]:
        yield line(name, rates(partial(null_pvalues, name), 1000), ".1%")
    yield "| Family | 20 values | 200 values |"
    for name, case in MORE_TRUE.items():
        yield line(name, rates(partial(null_of_a_family, *case), 1000), ".1%")


def shifted() -> Iterator[str]:
    yield "| Family, at 1,000 in hundredths | 20 values | 200 values |"
    for name, shapes in SHIFTED.items():
        family = getattr(stats, name)
        trial = partial(null_of_a_family, family(*shapes, 1000, 0.01), family, None)
        yield line(name, rates(trial, 400), ".1%")


def rounded_pvalues(draw: Callable[[Rng], Array], family: Any, rng: Rng) -> list[float]:
    test = partial(dk.goodness_of_fit, draw(rng), family, resamples=99, rng=rng)
    return [test().pvalue, test(step=0).pvalue]


def rounded() -> Iterator[str]:
    for title, cases in (("A true model", ROUNDED), ("A false model", ROUNDED_MISFITS)):
        yield f"| {title} | Rejected | With step=0 |"
        for name, case in cases.items():
            yield line(name, rates(partial(rounded_pvalues, *case), 1000), ".1%")


if __name__ == "__main__":
    for table in (groups, fits, parts, size, shifted, rounded):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            for text in table():
                print(text, flush=True)
