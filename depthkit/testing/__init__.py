"""Checks of the contract, for the authors of statistics."""

from typing import Any

from .._core.registry import StatisticLike
from ._contract import CONTRACT
from ._fast_paths import FAST_PATHS
from ._trial import Trial

__all__ = ["check_statistic"]


def check_statistic(statistic: StatisticLike, *, dimension: int = 2, **options: Any) -> None:
    """Raise an AssertionError that names the first rule that a statistic breaks.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        The statistic to check.
    dimension : int, default 2
        The number of columns in the samples that it is tried on.
    **options
        The statistic's options.

    See Also
    --------
    depthkit.study : Measures its properties as a depth.

    Examples
    --------
    >>> check_statistic(lambda pattern, reference: abs(pattern.mean() - reference.mean()))
    """
    try:
        trial = Trial(statistic, dimension, options)
    except Exception as error:
        raise AssertionError(f"It cannot score a small normal sample: {error}") from error
    for check in (*CONTRACT, *FAST_PATHS):
        try:
            check(trial)
        except Exception as error:
            rule = (check.__doc__ or "").strip()
            raise AssertionError(
                f"Statistic {trial.model.scorer.name!r}: {rule}\n{error}"
            ) from error
