"""Features that say what differs between groups, and not only whether something does."""

import math

import numpy as np

from depthkit import Array, Computed
from depthkit.groups import members_of
from depthkit.scale import Scale

from .features import Columns, Features
from .ranks import NEGLIGIBLE, normal_scores, standardised

# A column in which one value holds more of the rows than this is too discrete to shift or scale.
_HEAP = 0.25
# In standard deviations. It bounds what a wild value can do, and hardly touches normal ones.
_LIMIT = 3.3
# Of the tests that choose the columns to align.
_LEVEL = 0.05


def aligned(
    rows: Array, pooled: Columns, groups: Array, rng: np.random.Generator
) -> list[Features]:
    """Return features of spread, shape and dependence, each without the differences before it.

    A shift alone would otherwise show as a difference in all of them. These do look at the groups,
    so their p-values are only approximate. `pooled` are the rows' normal scores.
    """
    members = members_of(groups)
    # Only with their ties in random order do all groups have the same margins.
    untied = pooled.normal + NEGLIGIBLE * rng.random(rows.shape)
    centred, scaled, ranked = np.empty((3, *rows.shape))
    for group in members:
        centred[group] = rows[group] - np.median(rows[group], axis=0)
        scaled[group] = standardised(_bounded(centred[group]))
        ranked[group] = standardised(normal_scores(untied[group]))
    centred = _bounded(centred)
    for group in members:
        centred[group] -= centred[group].mean(axis=0)
        centred[group] *= math.sqrt(len(group) / max(len(group) - 1, 1))
    # Alignment would give each group a heap in a place of its own.
    discrete = pooled.commonest.mean(axis=0) > _HEAP
    # Its noise would move the sharp edge of a skewed column, so only those that differ get it.
    shifted = _differ(pooled.normal, members) & ~discrete
    unaligned = np.where(discrete, pooled.normal, _bounded(rows - np.median(rows, axis=0)))
    spread = Columns(np.where(shifted, centred, unaligned))
    scaled_too = _differ(standardised(np.square(spread.normal)), members) & ~discrete
    shape = Columns(np.where(shifted | scaled_too, scaled, pooled.normal))
    return [*spread.spread(), *shape.shape(), *pooled.heaps(), *Columns(ranked).dependence()]


def _differ(columns: Array, members: list[Array]) -> Computed:
    """Whether the groups' means of each standardised column differ, by a χ² test."""
    from scipy.special import chdtrc

    between = sum(len(group) * np.square(columns[group].mean(axis=0)) for group in members)
    return chdtrc(len(members) - 1, between) < _LEVEL


def _bounded(deviations: Array) -> Computed:
    """Deviations in units of their scale, and winsorised. Those past the limit stay in order."""
    spread = Scale.of(deviations).spread
    with np.errstate(over="ignore"):
        standard = deviations / np.where(spread > 0, spread, 1)
    return standard.clip(-_LIMIT, _LIMIT) + 1e-6 * np.arctan(standard)
