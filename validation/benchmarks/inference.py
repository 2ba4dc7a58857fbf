"""The tests of groups and of a fit, with 999 resamples, beside R's energy and SciPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import depthkit as dk

from .harness import Row

ETEST = "function(x, sizes) energy::eqdist.etest(x, sizes, R = 999)"
ADONIS = """function(x, group, blocks) {
    design <- permute::how(nperm = 999, blocks = factor(blocks))
    found <- vegan::adonis2(dist(x) ~ group, data.frame(group = factor(group)), design)
    structure(list(statistic = found$F[1], p.value = found$`Pr(>F)`[1]), class = "htest")
}"""
MVNORM = "function(x) energy::mvnorm.etest(x, R = 999)"


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for sizes, columns, targets in [
        ((1000, 1000), 10, [(5, 20), (15, 50)]),
        ((50, 50), 5, [(), ()]),
        ((300,) * 5, 4, [(), ()]),
    ]:
        samples = [rng.standard_normal((size, columns)) for size in sizes]
        theirs = partial(dk.r.RFunction(ETEST), np.vstack(samples), sizes)
        shape = f"{' + '.join(f'{size:,}' for size in sizes)} × {columns}"
        for name, target, check in zip(
            ("auto", "baringhaus_franz"), targets, (both, same_test), strict=True
        ):
            ours = partial(dk.k_sample_test, *samples, statistic=name, n_jobs=1)
            yield Row(
                f"groups, {name}, {shape}", ours, "eqdist.etest", theirs, *target, check=check
            )
    X, by, strata = rng.standard_normal((2000, 10)), np.arange(2000) % 2, np.arange(2000) // 100
    ours = partial(dk.k_sample_test, X, by=by, strata=strata, n_jobs=1)
    theirs = partial(dk.r.RFunction(ADONIS), X, by, strata)
    yield Row("groups in strata, 2,000 × 10", ours, "adonis2", theirs, 300, 1000, both)
    samples = rng.standard_normal((2, 100, 3))
    theirs = partial(dk.r.RFunction(ETEST), np.vstack(samples), (100, 100))
    for name in ("halfspace", "projection", "spatial"):
        ours = partial(dk.k_sample_test, *samples, statistic=name, n_jobs=1)
        yield Row(f"groups, {name}, 100 + 100 × 3", ours, "eqdist.etest", theirs, check=both)
    X = rng.standard_normal((200, 5))
    ours = partial(dk.goodness_of_fit, X, stats.multivariate_normal, n_jobs=1)
    theirs = partial(dk.r.RFunction(MVNORM), X)
    yield Row("fit, normal, 200 × 5", ours, "mvnorm.etest", theirs, 2, 10, both)
    for family, x, known, target in [
        (stats.norm, X[:, 0], {}, (0.5, 2)),
        (stats.gamma, rng.gamma(2, size=200), {"loc": 0}, ()),
    ]:
        ours = partial(dk.goodness_of_fit, x, family, known=known, n_jobs=1)
        theirs = partial(stats.goodness_of_fit, family, x, known_params=known, n_mc_samples=999)
        yield Row(f"fit, {family.name}, 200 values", ours, "SciPy", theirs, *target, check=both)


def both(ours: Any, theirs: Any) -> str:
    return f"p = {ours.pvalue:.2f} and {np.ravel(theirs.pvalue)[0]:.2f}"


def same_test(ours: Any, theirs: Any) -> str:
    np.testing.assert_allclose(ours.statistic, theirs.statistic, rtol=1e-9)
    np.testing.assert_allclose(ours.pvalue, theirs.pvalue, atol=0.07)
    return "agree"
