"""Takes clean patterns through a prepared statistic and its η."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._assemble import detached
from ._errors import StatisticError
from ._eta import Eta
from ._functions import FunctionEta
from ._recipe import check_options
from ._registry import resolve_eta
from ._scorer import Scorer, Scores, describe
from ._types import Array


class Pipeline:
    """A prepared statistic and the η that turns its scores into depths."""

    def __init__(self, scorer: Scorer, eta: Any, eta_options: Mapping[str, Any] | None) -> None:
        if not isinstance(eta_options, Mapping | None):
            raise TypeError(f"eta_options must be a dict, not {eta_options!r}.")
        self.scorer = scorer
        self._options = {key: detached(value) for key, value in (eta_options or {}).items()}
        self._chosen = None if eta is None else self._build(eta)
        self._defaults: dict[str, tuple[str, Eta]] = {}
        self.exact = scorer.exact and self._eta(scorer.statistic.sizes[0])[1].exact

    def evaluate(self, patterns: Array, raw: bool, own: bool = False) -> Array:
        """Return the depths, or T itself if `raw`."""
        scores = self.scorer.score(patterns, own=own)
        return scores.total if raw else self.depths(scores)

    def depths(self, scores: Scores) -> Array:
        """Apply η, and make sure that a number comes back for each pattern."""
        if not len(scores.patterns):
            return np.empty(0)
        if self._chosen is None:
            scores.computed()  # A plain function shows its default η only by what it returns.
        name, eta = self._eta(scores.size)
        depths = np.asarray(eta(scores), dtype=np.float64)
        if depths.shape != scores.patterns.shape[:1]:
            raise StatisticError(
                f"eta {name!r} gave shape {depths.shape} for {len(scores.patterns)} values of T. "
                "Return one depth for each."
            )
        if np.isnan(depths).any():
            k = int(np.isnan(depths).argmax())
            raise StatisticError(
                f"eta {name!r} gave NaN for {describe(scores.patterns[k], k)}, whose T is "
                f"{scores.total[k]:g}. Choose an eta that suits the statistic's range."
            )
        return depths

    def _eta(self, size: int) -> tuple[str, Eta]:
        statistic = self.scorer.statistic
        if self._chosen is None:
            default = statistic.default_eta(size)
            if default not in self._defaults:
                self._defaults[default] = self._build(default)
            return self._defaults[default]
        name, eta = self._chosen
        bounds = statistic.bounds(size)
        if bounds and (bounds[0] < eta.domain[0] or bounds[1] > eta.domain[1]):
            raise ValueError(
                f"eta {name!r} suits T from {eta.domain[0]:g} to {eta.domain[1]:g}, but statistic "
                f"{self.scorer.name!r} ranges from {bounds[0]:g} to {bounds[1]:g}. Use "
                f"eta={statistic.default_eta(size)!r}, or 'rank' or 'pvalue', which suit any range."
            )
        return name, eta

    def _build(self, choice: Any) -> tuple[str, Eta]:
        name, target = resolve_eta(choice)
        check_options(f"eta {name!r}", target, 1, self._options)
        if isinstance(target, type):
            return name, target(self.scorer, **self._options)
        return name, FunctionEta(self.scorer, name, target, self._options)
