"""The statistics that the user asks a test for, each with the options that it takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._core.arguments import detached
from .._core.reference import Reference
from .._core.registry import options_of, reference_options, statistics
from .._core.scorer import Scorer
from .._lifts.depth_gap import DepthGap
from ..distances import METRIC_OPTIONS
from ..options import suggest

AUTO = "auto"


class Choice(NamedTuple):
    """One statistic. The target of the default test is None."""

    name: str
    given: Any
    target: Any
    options: dict[str, Any]

    def on(self, reference: Reference) -> Scorer:
        """Prepare it for patterns."""
        scorer = Scorer(self.given, reference, self.options)
        if scorer.statistic.sizes[1] == 1:
            scorer = Scorer(DepthGap, reference, {"of": scorer})
        scorer.name = self.name
        return scorer


def read_choices(
    statistic: Any, options: Mapping[str, Any], distribution: bool
) -> tuple[list[Choice], dict[str, Any]]:
    """Return the statistics, and the options of the reference that they share."""
    listed = list(statistic) if isinstance(statistic, list | tuple) else [statistic]
    if not listed:
        raise ValueError("statistic is an empty list. Name at least one, or leave it out.")
    own = {key: detached(value) for key, value in options.items()}
    if {"eta", "eta_options"} & set(own):
        raise TypeError("A test has no eta. It works on T itself.")
    shared = {key: own.pop(key) for key in ["draws"] * distribution if key in own}
    if "metric" in own:
        shared |= {key: own.pop(key) for key in METRIC_OPTIONS if key in own}
    choices: list[Choice] = []
    for item in listed:
        automatic = isinstance(item, str) and item == AUTO
        name, target = (AUTO, None) if automatic else statistics().resolve(item)
        takes_metric = not distribution if automatic else reference_options(target, False)
        if "metric" in shared and not takes_metric:
            raise TypeError(f"Statistic {name!r} takes no metric here. 'energy' takes any.")
        # A lone statistic gets every option, and says which it does not know.
        taken = () if automatic else own if len(listed) == 1 else options_of(target, own)
        twins = sum(choice.name.partition(" #")[0] == name for choice in choices)
        name = f"{name} #{twins + 1}" if twins else name
        choices.append(Choice(name, item, target, {key: own[key] for key in taken}))
    for key in own:
        if not any(key in choice.options for choice in choices):
            names = " or ".join(repr(choice.name) for choice in choices)
            known = ["statistic", "resamples", "rng", "n_jobs", "progress"]
            known += ["known", "draws"] if distribution else ["by", "metric"]
            raise TypeError(f"{key!r} is no option of statistic {names}. {suggest(key, known)}")
    return choices, shared
