"""The user's arguments: their record, and the checks of their options against a signature."""

import copy
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._runtime.parameters import declared_parameters
from ..options import suggest

# What other libraries call depthkit's own arguments.
_SLIPS = {
    **dict.fromkeys(("seed", "random_state"), "The seed is rng=."),
    **dict.fromkeys(("method", "notion"), "Choose the depth with statistic=."),
    "sample_weight": "Only depth, Depth, median and region take weights.",
    "data": "The data go in as reference=.",
    "resamples": "For eta='rank' or 'pvalue', pass eta_options={'resamples': ...}.",
}


class Arguments(NamedTuple):
    """What a `Depth` was made with, but for its data."""

    statistic: Any
    eta: Any
    eta_options: dict[str, Any]
    rng: int
    n_jobs: int | None
    progress: bool | None
    options: dict[str, Any]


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
    except TypeError, ValueError:
        raise ValueError(
            f"rng must be a whole number ≥ 0, a NumPy generator or None, not {rng!r}."
        ) from None


def check_options(
    owner: str,
    target: Callable[..., Any],
    arguments: int,
    given: Mapping[str, Any],
    others: Collection[str] = (),
) -> dict[str, Any]:
    """Refuse unknown and missing options, and return the defaults. `others` are also suggested."""
    declared = _declared_by_class if isinstance(target, type) else _declared
    defaults, takes_any = declared(target, arguments)
    for name in given:
        if name not in defaults and not takes_any:
            hint = _SLIPS.get(name) or suggest(name, [*defaults, *others])
            raise TypeError(f"{owner} has no option {name!r}. {hint}")
    for name, default in defaults.items():
        if default is inspect.Parameter.empty and name not in given:
            raise TypeError(f"{owner} needs the option {name!r}.")
    return defaults


def parameters_of(target: Callable[..., Any]) -> list[str]:
    """Return the names of a function's parameters."""
    return list(_declared(target, 0)[0])


def accepted(target: Callable[..., Any], arguments: int, names: Iterable[str]) -> list[str]:
    """Return those of some options that a function or class takes."""
    defaults, takes_any = _declared(target, arguments)
    return [name for name in names if takes_any or name in defaults]


def _declared(target: Callable[..., Any], arguments: int) -> tuple[dict[str, Any], bool]:
    """The defaults of the parameters past the first few, and whether any keyword is taken."""
    try:
        parameters = declared_parameters(target)
    except ValueError:  # Compiled functions may have no signature.
        return {}, True
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    defaults = {p.name: p.default for p in positional[arguments:] + keywords}
    return defaults, any(p.kind is p.VAR_KEYWORD for p in parameters)


_declared_by_class = lru_cache(maxsize=256)(_declared)


def name_of(target: object) -> str:
    """The name by which messages call a function or class."""
    return str(getattr(target, "__name__", type(target).__name__))


def honours_weights(target: object) -> bool:
    """Whether a class says so itself. One that only inherits that may well ignore them."""
    return isinstance(target, type) and bool(vars(target).get("takes_weights"))
