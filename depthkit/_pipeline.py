"""Assembles the user's arguments into a reference, a statistic and an η."""

import copy
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from . import options as check
from ._arrays import DOUBLE
from ._driver import Driver
from ._errors import StatisticError
from ._eta import Eta
from ._functions import FunctionEta, function_recipe
from ._lazy import is_lazy
from ._readers import CoordinateReader, Reader, read_coordinates, read_distances, read_objects
from ._recipe import Recipe, check_options
from ._reference import Reference
from ._registry import resolve_eta, resolve_statistic
from ._scorer import Scorer, Scores, describe
from ._statistic import Statistic
from ._types import Array
from .distances import METRIC_OPTIONS
from .laws import Law, is_distribution


def assemble(
    data: Any, statistic: Any, rng: Any, driver: Driver, options: Mapping[str, Any]
) -> tuple[Recipe, Reference, Reader, Any]:
    """Return the recipe, the reference, the reader of queries and the reference's row labels."""
    name, target = resolve_statistic(statistic)
    kind: type[Statistic] = target if isinstance(target, type) else Statistic
    if is_lazy(data):
        raise TypeError(
            "The reference must fit in memory: pass reference.compute(), or a sample of it."
        )
    law = Law(data) if is_distribution(data) else None
    shared = ["draws"] * (law is not None) + list(METRIC_OPTIONS) * (kind.takes == "distances")
    own = {key: _detached(value) for key, value in options.items()}
    metric_options = {key: own.pop(key) for key in shared if key in own}
    draws = check.count("draws", metric_options.pop("draws", kind.draws), least=2)
    if kind is target:
        defaults = check_options(f"Statistic {name!r}", target, 1, own, shared)
        recipe = Recipe(name, target, defaults | own)
    else:
        recipe = function_recipe(name, target, own, shared)

    metric = metric_options.get("metric")
    precomputed = isinstance(metric, str) and metric == "precomputed"
    if law:
        if precomputed:
            raise ValueError("metric='precomputed' needs a matrix as the reference.")
        epsilon = np.full(law.dimension, DOUBLE)
        reference = Reference(None, epsilon, seed_of(rng), law, draws, driver, metric_options)
        return recipe, reference, CoordinateReader((law.dimension,)), None
    read = read_distances if precomputed else read_objects if callable(metric) else read_coordinates
    table, reader = read(data)
    reference = Reference(
        table.values, table.epsilon, seed_of(rng), None, 0, driver, metric_options
    )
    return recipe, reference, reader, table.labels


def _detached(value: Any) -> Any:
    """Copy an option that the caller might change later."""
    if isinstance(value, list):
        return [_detached(item) for item in value]
    return copy.copy(value) if isinstance(value, np.ndarray | dict) else value


def seed_of(rng: Any) -> int:
    """The one number from which all of a depth's randomness comes."""
    if isinstance(rng, Integral) and int(rng) >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise ValueError(
            f"rng must be a whole number ≥ 0, a NumPy generator or None, not {rng!r}."
        ) from None


class Pipeline:
    """A prepared statistic and the η that turns its scores into depths."""

    def __init__(self, scorer: Scorer, eta: Any, eta_options: Mapping[str, Any] | None) -> None:
        if not isinstance(eta_options, Mapping | None):
            raise TypeError(f"eta_options must be a dict, not {eta_options!r}.")
        self.scorer = scorer
        self._options = {key: _detached(value) for key, value in (eta_options or {}).items()}
        self._chosen = None if eta is None else self._build(eta)
        self._defaults: dict[str, tuple[str, Eta]] = {}
        self.eta_name, first = self._eta(scorer.statistic.sizes[0])
        self.exact = scorer.exact and first.exact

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
