"""Turns the user's arguments into a reference, a recipe for the statistic and a reader."""

import copy
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from . import options as check
from ._driver import Driver
from ._functions import function_recipe
from ._lattice import Lattice
from ._lazy import is_lazy
from ._readers import CoordinateReader, Reader, read_coordinates, read_distances, read_objects
from ._recipe import Recipe, check_options
from ._reference import Reference
from ._registry import resolve_statistic
from ._statistic import Statistic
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
    own = {key: detached(value) for key, value in options.items()}
    metric_options = {key: own.pop(key) for key in shared if key in own}
    # SciPy's metrics take None for a parameter that they should estimate.
    metric_options = {k: v for k, v in metric_options.items() if v is not None or k == "metric"}
    draws = check.count("draws", metric_options.pop("draws", kind.draws), least=2)
    suggested = [*shared, "eta_options"]
    if kind is target:
        defaults = check_options(f"Statistic {name!r}", target, 1, own, suggested)
        recipe = Recipe(name, target, defaults | own)
    else:
        recipe = function_recipe(name, target, own, suggested)

    metric = metric_options.get("metric")
    precomputed = isinstance(metric, str) and metric == "precomputed"
    if law:
        if precomputed:
            raise ValueError("metric='precomputed' needs a matrix as the reference.")
        reference = Reference(None, seed_of(rng), law, draws, driver, metric_options)
        lattice = (
            Lattice.recover(law.sample(100, reference.rng("lattice")))[0] if law.discrete else None
        )
        return recipe, reference, CoordinateReader((law.dimension,), None, lattice), None
    read = read_distances if precomputed else read_objects if callable(metric) else read_coordinates
    table, reader = read(data)
    reference = Reference(
        table.values, seed_of(rng), None, 0, driver, metric_options, reader.lattice
    )
    return recipe, reference, reader, table.labels


def detached(value: Any) -> Any:
    """Copy an option that the caller might change later."""
    if isinstance(value, list):
        return [detached(item) for item in value]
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
