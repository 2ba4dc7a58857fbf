"""Answers, by simulation, what a referee would ask of a new depth."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import options as check
from ..._core.arguments import seed_of
from ..._core.registry import StatisticLike
from ..._runtime.blas import one_blas_thread
from ..._runtime.checks import flag
from ..._runtime.progress import Bar
from ..._runtime.waits import one_job
from . import behaviour, properties
from .behaviour import Estimate
from .report import Study
from .subject import Subject

__all__ = ["Study", "study"]


@one_job
def study(
    statistic: StatisticLike,
    *,
    dimension: int = 2,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Try a depth's properties, robustness, size, power and speed on simulated data.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        The depth to study.
    dimension : int, default 2
        The number of columns, up to 50. Most samples have 100 rows, or ten for each column.
    rng : int, Generator or None, default 0
        Seeds the simulated data. None gives different results on each call.
    n_jobs : int, optional
        The number of workers. By default every available core, or one for a Python function.
    progress : bool, optional
        Whether to show a progress bar. By default only for long work in a terminal or notebook.
    **options
        The statistic's options.

    Returns
    -------
    Study
        The findings. Print it for a table.

    See Also
    --------
    depthkit.plot.study : Draws the result.
    depthkit.testing.check_statistic : Checks a statistic for mistakes.

    References
    ----------
    Zuo and Serfling (2000), "General notions of statistical depth function", Annals of
    Statistics 28.

    Examples
    --------
    >>> import depthkit as dk
    >>> report = dk.study("mahalanobis")
    >>> report.invariance, report.monotone, report.multimodal, report.breakdown
    ('affine', True, False, 0.01)
    """
    dimension = check.count("dimension", dimension, most=50)
    with warnings.catch_warnings(), one_blas_thread():
        # Far points and wild rows may make a statistic overflow, as they are meant to.
        warnings.simplefilter("ignore", RuntimeWarning)
        subject = Subject(statistic, dimension, {"rng": seed_of(rng), "n_jobs": n_jobs, **options})
        report = Study(subject.name, dimension)
        steps: list[Callable[[Subject, Study], None]] = [_invariance, _time]
        steps += [_shape, _robustness, _points, _relatives] if subject.takes_points else []
        steps += [_patterns] if subject.takes_patterns else []
        with Bar(
            len(steps), "study", progress if progress is None else flag("progress", progress)
        ) as bar:
            for step in steps:
                step(subject, report)
                bar.advance(1)
    return report


def _noted(report: Study, key: str, estimate: Estimate) -> float:
    report.errors[key] = estimate.error
    return estimate.value


def _invariance(subject: Subject, report: Study) -> None:
    report.invariance, example = properties.invariance(subject)
    report.counterexamples |= {"invariance": example} if example else {}


def _shape(subject: Subject, report: Study) -> None:
    every = [properties.Profiles.of(subject, name) for name in ("normal data", "two modes")]
    found = {
        "central": properties.centrality(subject, every),
        "monotone": properties.monotonicity(subject, every),
        "vanishes": properties.vanishing(subject),
    }
    report.central, report.monotone, report.vanishes = (not example for example in found.values())
    report.counterexamples |= {key: example for key, example in found.items() if example}
    report.multimodal = every[1].follows_modes
    for profiles in every:
        estimates = [*map(Estimate.of, profiles.depths[:, 0].T)]
        report.profiles[profiles.name] = np.vstack([properties.RADII, np.transpose(estimates)])


def _robustness(subject: Subject, report: Study) -> None:
    report.breakdown = _noted(report, "breakdown", behaviour.breakdown(subject))
    report.ties = _noted(report, "ties", behaviour.ties(subject))


def _points(subject: Subject, report: Study) -> None:
    rates = behaviour.rejections(subject, 1)
    report.size = _noted(report, "size", rates.pop("none"))
    report.power |= {key: _noted(report, key, rate) for key, rate in rates.items()}


def _patterns(subject: Subject, report: Study) -> None:
    rates = behaviour.rejections(subject, subject.pattern_size)
    size = rates.pop("none")
    report.pattern_size = _noted(report, "pattern_size", size)
    if not subject.takes_points:
        report.size = _noted(report, "size", size)
    named = {f"{key} of a pattern": rate for key, rate in rates.items()}
    report.power |= {key: _noted(report, key, rate) for key, rate in named.items()}


def _relatives(subject: Subject, report: Study) -> None:
    found = behaviour.resemblance(subject)
    report.resembles = {name: _noted(report, name, value) for name, value in found.items()}


def _time(subject: Subject, report: Study) -> None:
    report.seconds = behaviour.seconds(subject)
    doublings = np.diff(np.log2([*report.seconds.values()]))
    report.growth = _noted(report, "growth", Estimate.of(doublings[-3:]))
