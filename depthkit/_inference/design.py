"""Checks a design, and makes its rows exchangeable."""

import numpy as np

from .._core.resampling import Exchangeable
from .._core.restricted import Restricted
from .._input.reader import with_rows
from .._input.samples import Groups
from .._input.schema import listed
from .._runtime.types import Array, Computed
from ..conditional import ConditionalModel, Design

# Of the test of whether the clusters' sizes differ between the groups.
_LEVEL = 0.05


def scheme_of(groups: Groups, by_units: bool) -> Exchangeable:
    """Return which of the rows may change places."""
    if groups.strata is None and groups.clusters is None:
        return Exchangeable(len(groups.numbers))
    return Restricted(groups.strata, groups.clusters, by_units)


def check_design(groups: Groups) -> None:
    """Refuse one that is at odds with the groups."""
    if groups.clusters is not None:
        if _varies_within(groups.numbers, groups.clusters):
            raise ValueError(
                "A cluster has rows in several groups, so it is a stratum: pass it as strata=. If "
                "each group only numbers its own clusters, name the groups' column in cluster= too."
            )
        if groups.strata is not None and _varies_within(groups.strata, groups.clusters):
            raise ValueError(
                "A cluster has rows in several strata, but must lie within one. If each stratum "
                "only numbers its own clusters, name the strata's column in cluster= too."
            )
    if groups.strata is not None and not _varies_within(groups.numbers, groups.strata):
        raise ValueError(
            "Each stratum has only one group, so nothing can be compared within them. If whole "
            "subjects belong to a group, pass them as cluster=."
        )
    if groups.covariates is not None and (names := _confounders(groups)):
        raise ValueError(
            f"The group is fixed by {listed(names)} in given=, so no test can tell them apart."
        )


def description(groups: Groups, paired: bool) -> str:
    """Return the design in words."""
    parts = []
    if groups.clusters is not None:
        parts.append(f"{len(np.unique(groups.clusters)):,} clusters")
    if groups.strata is not None:
        count = len(np.unique(groups.strata))
        sets = "pairs" if len(groups.names) == 2 else "matched sets"
        parts.append(f"{count:,} {sets}" if paired else f"within {count:,} strata")
    given = f", given {listed(groups.covariates.schema.used_names)}" if groups.covariates else ""
    if groups.times is not None:
        parts.insert(0, "rows in time order" + "," * bool(parts))
    return " ".join(parts or ["independent rows"]) + given


def adjusted(groups: Groups) -> Groups:
    """Return the groups with each number replaced by its residual, given the covariates.

    What is no number has no residual, so its covariates must be categories, which become strata.
    """
    if (covariates := groups.covariates) is None:
        return groups
    kind, is_level = groups.kind, covariates.schema.is_category
    if kind.grid is None and (
        (kind.categorical is not None and kind.is_category.any())
        or not (kind.has_vectors or kind.has_missing_values)
    ):
        if not is_level.all():
            raise ValueError(
                "Categories, objects and distances have no residuals, so given= must name only "
                "categories. Cut each number into a few classes, or choose numbers with columns=."
            )
        keys = [
            x for x in (*np.nan_to_num(covariates.values, nan=-1).T, groups.strata) if x is not None
        ]
        strata = np.unique(np.transpose(keys), return_inverse=True, axis=0)[1]
        stratified = groups._replace(strata=strata, covariates=None)
        if len(groups.names) > 1:
            check_design(stratified)
        return stratified
    residuals = ConditionalModel(covariates.values, is_level, kind.rows, kind.steps).left_out
    return groups._replace(kind=with_rows(kind, residuals), covariates=None)


def balanced(groups: Groups, rng: np.random.Generator) -> Groups:
    """If one group has larger clusters, keep only as many rows of each as the smallest has."""
    if groups.clusters is None:
        return groups
    from scipy.stats import kruskal

    _, firsts, clusters, sizes = np.unique_all(groups.clusters)
    by_group = [sizes[groups.numbers[firsts] == k] for k in range(len(groups.names))]
    if not np.ptp(sizes) or kruskal(*by_group).pvalue > _LEVEL:
        return groups
    order = np.lexsort([rng.random(len(clusters)), clusters])
    kept = (sizes.cumsum() - sizes)[:, None] + np.arange(sizes.min())
    return groups.among(np.sort(order[kept.ravel()]))


def _varies_within(values: Array, labels: Array) -> bool:
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return bool((values != values[firsts][places]).any())


def _confounders(groups: Groups) -> list[str]:
    """A number in which no two groups overlap, or else all the covariates if they fix the group."""
    assert groups.covariates is not None
    values, is_level = groups.covariates.values, groups.covariates.schema.is_category
    names, marks = groups.covariates.schema.used_names, _indicators(groups)
    for name, column in zip(np.array(names, object)[~is_level], values.T[~is_level], strict=True):
        ends = np.sort(
            [[f.reduce(column[rows]) for f in (np.fmin, np.fmax)] for rows in marks.T], 0
        )
        if (ends[1:, 0] > ends[:-1, 1]).all():
            return [name]
    features = Design(values, is_level)(values)
    rest = marks - features @ np.linalg.lstsq(features, marks * 1.0)[0]
    return names if np.abs(rest).max() < 1e-6 and len(values) > features.shape[1] else []


def _indicators(groups: Groups) -> Computed:
    return groups.numbers[:, None] == np.arange(len(groups.names))
