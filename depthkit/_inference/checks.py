"""The checks that the tests share."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._core.calibration.evidence import counts_among
from .._core.registry import split_options
from .._runtime.waits import warn
from ..protocols import Term

MOST_RESAMPLES = 10**6
# Fewer values may all tie by chance, and give no p-value of 5% anyway.
_LEAST_TO_WARN = 20


def options_of_a_test(
    statistic: Any, options: Mapping[str, Any], distribution: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the statistic's own options, and those of its reference."""
    if {"eta", "eta_options"} & set(options):
        raise TypeError("A test has no eta. It works on T itself.")
    return split_options(statistic, options, distribution)


def warn_if_constant(terms: Sequence[Term]) -> None:
    """Say so if a p-value of 1 is no sign of agreement, since no other was possible."""
    count = len(terms[0].values)
    if count >= _LEAST_TO_WARN and all(counts_among(t.values).min() == count for t in terms):
        warn(
            "The statistic is the same for the data and for every resample, so this test can find "
            "nothing. Try another statistic, metric or bandwidth, or fit fewer parameters."
        )
