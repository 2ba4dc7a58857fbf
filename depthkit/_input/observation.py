"""Makes groups of curves comparable that were observed on other grids, or with more missing values.

Curves that are seen less often are smoother once they are interpolated, and a test would report
that. So each side keeps only the times that a random curve of the other side has too. The patterns
of observation then have one distribution, and the curves are exchangeable for any statistic.
"""

import numpy as np

from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..grid import interpolated
from ..groups import Groupings
from ..scale import Scale

#: A time is shared by curves if at least this fraction of them were observed then.
LEAST_SHARED = 0.25
# Patterns count as different at this p-value. It is lenient, as a needless thinning only costs
# some power, and a missed one costs the size.
_LEVEL, _RESAMPLES = 0.1, 199
# In standard deviations. It adds a quarter to the variance, at the times that get it.
_JITTER = 0.5
# In standard deviations of the changes from one time to the next, and in standard errors.
_WILD_CHANGE, _SIGNIFICANT_CHANGE = 4, 3
# Either gives the nearest time. They differ where two are equally near, as on alternate grids.
_EARLIER, _LATER = 0.5 + 1e-6, 0.5 - 1e-6


def observed_alike(values: Array, times: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Return (m, T, d) values with as many more NaN as make the groups' patterns alike.

    No value has a say in which are kept.
    """
    while (group := _unlike_group(observed := _is_observed(values), groups, rng)) is not None:
        counts, inside = observed.sum(axis=1), groups == group
        sparse = inside if counts[inside].mean() < counts[~inside].mean() else ~inside
        values = _thinned(values, times, sparse, rng)
    return values


def _is_observed(values: Array) -> Computed:
    return ~np.isnan(values).any(axis=2)


def _unlike_group(observed: Array, groups: Array, rng: np.random.Generator) -> int | None:
    """The group whose pattern differs most from the others', if a permutation test finds one."""
    if (observed == observed[0]).all():
        return None
    numbers = np.arange(observed.shape[1])
    # The distance to the nearest observation is what decides how much a value is smoothed.
    distances = np.log1p(np.abs(_neighbour(observed, numbers, _EARLIER) - numbers))
    distances -= distances.mean(axis=0)
    groupings = Groupings.random(np.bincount(groups), _RESAMPLES + 1, rng)
    groupings.labels[0] = groups
    variances = groupings.sizes * (len(groups) - groupings.sizes)
    squares = [np.square(part.sums(distances)).sum(2) for part in groupings.parts(len(numbers))]
    differences = np.hstack(squares) / variances[:, None]
    largest = differences.max(axis=0)
    pvalue = np.mean(largest >= largest[0] * (1 - 1e-9))
    return int(differences[:, 0].argmax()) if pvalue <= _LEVEL else None


def _thinned(values: Array, times: Array, sparse: Array, rng: np.random.Generator) -> Array:
    """Keep the times that each curve has in common with a partner on the other side.

    Two times also count as one, the sparser side's, if each is the other's nearest and the denser
    side does not share that time.
    """
    dense, observed = ~sparse, _is_observed(values)
    lines = interpolated(values[dense], times, times)
    unshared = observed[dense].sum(axis=0) < LEAST_SHARED * _is_observed(lines).sum(axis=0)
    kept, every = np.empty_like(observed), np.arange(len(times))
    for own, others in ((sparse, dense), (dense, sparse)):
        rows = np.flatnonzero(own)
        partners = np.resize(rng.permutation(np.flatnonzero(others)), len(rows))
        for block in blocks(len(rows), len(times), 2**20):
            pair = observed[rows[block]], observed[partners[block]]
            coarse, fine = pair if own is sparse else pair[::-1]
            nearest = _neighbour(fine, times, _EARLIER)
            mutual = np.take_along_axis(_neighbour(coarse, times, _LATER), nearest, 1) == every
            passed = fine.cumsum(axis=1)
            spanned = (passed > 0) & (passed < passed[:, -1:])
            kept[rows[block]] = coarse & (fine | (unshared & mutual & spanned))
    if unshared.any():
        values = values.copy()
        values[dense] = _moved(values[dense], lines, times, rng)
        # A move still shows in ties and in the fine structure of smooth curves. Noise hides that.
        spread = Scale.of(lines[:, unshared]).spread
        for cells in (np.ix_(side, unshared) for side in (sparse, dense)):
            values[cells] += _JITTER * spread * rng.standard_normal(values[cells].shape)
    return np.where(kept[..., None], values, np.nan)


def _moved(values: Array, lines: Array, times: Array, rng: np.random.Generator) -> Computed:
    """Fill each time with the value before or after it, moved along the mean curve.

    The nearer is the more likely, so on average that is the interpolated value, which is in
    `lines`. But interpolation would average away some of the noise, and this does not.
    """
    from scipy.interpolate import Akima1DInterpolator

    observed = _is_observed(values)
    knots = observed.any(axis=0)
    changes = np.diff(lines[:, knots], axis=1)
    scale, counts = Scale.of(changes), np.count_nonzero(~np.isnan(changes), axis=0).clip(1)
    means = np.nansum(scale.winsorised(changes, _WILD_CHANGE), axis=0) / counts
    # A change that may be chance would only part the values that tie.
    means *= np.abs(means) * np.sqrt(counts) > _SIGNIFICANT_CHANGE * scale.spread
    levels = np.pad(means.cumsum(axis=0), ((1, 0), (0, 0)))
    trend = np.nan_to_num(Akima1DInterpolator(times[knots], levels, method="makima")(times))
    sources = _neighbour(observed, times, rng.random((len(values), 1)))
    return np.take_along_axis(values, sources[..., None], 1) + (trend - trend[sources])


def _neighbour(observed: Array, times: Array, fraction: Array | float) -> Computed:
    """For each curve and time, the number of an observed time next to it, or of that time itself.

    It is the later one, past that `fraction` of the way to it.
    """
    count, numbers = len(times), np.arange(len(times))
    before = np.maximum.accumulate(np.where(observed, numbers, -1), axis=1)
    after = np.minimum.accumulate(np.where(observed, numbers, count)[:, ::-1], axis=1)[:, ::-1]
    padded = np.append(times, [np.inf, -np.inf])
    later = fraction * (padded[after] - times) < (1 - fraction) * (times - padded[before])
    return np.where(later, after, before).clip(0)
