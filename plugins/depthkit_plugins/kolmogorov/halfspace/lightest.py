"""The least weight in a closed halfspace through each point, by the method that suits the point."""

import math

import numpy as np

from depthkit import Array

from ._boxes import MOST_DIMENSIONS
from .cloud import Cloud
from .removal import least_removal, removal_seconds

# From this many dimensions on, a descent comes first and rows near the hull need no boxes.
_WIDE = 7
# The kernel counts its work in about nanoseconds. This much goes into each estimate.
_PILOT_WORK = 5e6
# The kernel's units of work in each direction's worth of an inexact search, for each row.
_WORK_PER_ROW = 0.08
# So many seconds of work repay a look for clusters. So many points may show that it will be more.
_WORTH_A_LOOK, _TRIAL_POINTS = 0.01, 3


def sweep_seconds(size: int, rank: int) -> float:
    """The time for one point by a sweep about every `rank` − 2 rows."""
    return min(math.comb(size, rank - 2), 1e200) * (size + 30) * 5e-9 / min(rank, 3)


def usual_seconds(size: int, rank: int) -> float:
    """The mean time for a row of normal data. A central row takes far longer than an outer one."""
    return 4e-8 * size * min(6.0, size / 60 + 1) ** min(rank - 3, 8) + 2e-6


def central_seconds(size: int, rank: int) -> float:
    """The same for each point of a pattern, which has no hull to make it easy."""
    if size <= rank + 1:
        return 1e-4
    boxes = 1e-7 * size * 8.0 ** (rank - 3) if rank <= MOST_DIMENSIONS else math.inf
    return min(boxes, removal_seconds(size, rank, size // 2 - rank // 2))


def lightest(cloud: Cloud, points: Array, *, timing: bool = False) -> Array:
    """Return the exact least weights. With `timing`, estimate the seconds for each instead."""
    size, rank = cloud.rows.shape
    if rank < _WIDE:
        # Only the time depends on the batch: asking whether the cloud is lumpy takes a while.
        many = not timing and _take_long(cloud, points)
        limit = _patience(cloud) * (100 if many and not cloud.is_lumpy else 1)
        weights: Array = np.empty(len(points), np.intp)
        work = np.empty(len(points))
        every = slice(None)
        for view, own in cloud.views(points) if many and cloud.is_lumpy else [(cloud, every)]:
            weights[own], _, work[own] = view.search(points[own], _steps(rank), limit=limit)
        slow = work > limit
        if slow.any() and not many and not timing and not cloud.is_lumpy:
            limit *= 100
            weights[slow], _, work[slow] = cloud.search(points[slow], _steps(rank), limit=limit)
        answers = work * 1e-9 + 1e-8 * size if timing else weights
        for k in np.flatnonzero(work > limit):
            answers[k] = _by_boxes(cloud, points[k], timing)
        return answers
    weights, _, work = cloud.search(points, _steps(rank), limit=0)
    answers = np.full(len(points), 5e-9 * size * rank) if timing else weights
    for k in np.flatnonzero(work > 0):
        rays, errors, apart, coincident = cloud.rays(points[k])
        excess = weights[k] - coincident
        seconds = removal_seconds(size, rank, np.searchsorted(np.sort(apart).cumsum(), excess) + 1)
        if rank <= MOST_DIMENSIONS and seconds > 1e-3 * 6.0 ** (rank - _WIDE):
            answers[k] = _by_boxes(cloud, points[k], timing)
        else:
            answers[k] = (
                seconds if timing else coincident + least_removal(rays, errors, apart, excess)
            )
    return answers


def lightest_found(cloud: Cloud, points: Array, directions: Array) -> Array:
    """Return the least weights found in about the time that these directions would take to try."""
    size, rank = cloud.rows.shape
    work = _WORK_PER_ROW * len(directions) * (size + 200)
    if rank == 3:  # Boxes nearly always finish, which gives the exact weight.
        return cloud.search(points, math.ceil(len(directions) / 80), limit=3 * work)[0]
    noise = (0.25 * directions[:, :rank]).astype(np.float32, order="C")
    steps = math.ceil(len(directions) / (16 if rank < _WIDE else 4))
    if rank > MOST_DIMENSIONS:
        return cloud.search(points, steps, noise, limit=0)[0]
    return cloud.search(points, steps, noise, limit=work, reach=0.05)[0]


def _take_long(cloud: Cloud, points: Array) -> bool:
    """Whether they would as normal data, or do by a trial on a few."""
    (size, rank), count = cloud.rows.shape, len(points)
    seconds = count * usual_seconds(size, rank)
    if seconds < _WORTH_A_LOOK and count >= 10 * _TRIAL_POINTS:
        work = cloud.search(points[:_TRIAL_POINTS], _steps(rank), limit=_patience(cloud))[2]
        seconds = count * np.median(work) * 1e-9 / 3  # These few may be central.
    return bool(seconds > _WORTH_A_LOOK)


def _steps(rank: int) -> int:
    """A good halfspace lets boxes be dropped sooner. In three dimensions they soon find one."""
    return 0 if rank <= 3 else 12 if rank < _WIDE else 36


def _patience(cloud: Cloud) -> float:
    """The work after which it is worth looking for better coordinates."""
    return 5e6 + 1000 * len(cloud.rows)


def _by_boxes(cloud: Cloud, point: Array, timing: bool) -> float:
    """Search in whichever coordinates promise less work, and change if that promise fails."""
    nearby, steps = cloud.about(point), _steps(len(point))
    if nearby is None and not timing:
        return int(cloud.search(point[None], steps)[0][0])
    views = [cloud] if nearby is None else [nearby, cloud]
    limit, guesses = _PILOT_WORK + 100 * len(cloud.rows), []
    for view in views:
        (weight,), _, (work,) = view.search(point[None], steps, limit=limit, estimate=True)
        if work <= limit and not timing:
            return int(weight)
        guesses.append(work)
    while not timing:
        best = int(np.argmin(guesses))
        guesses[best] *= 30
        (weight,), _, (work,) = views[best].search(point[None], steps, limit=guesses[best])
        if work <= guesses[best]:
            return int(weight)
    return float(min(guesses) + _patience(cloud)) * 1e-9
