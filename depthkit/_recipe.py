"""Binds a statistic to its options, so that it can be prepared on any reference."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ._reference import Reference
from ._statistic import Statistic
from .options import suggest

REQUIRED = inspect.Parameter.empty
# What other libraries call depthkit's own arguments.
_SLIPS = {
    **dict.fromkeys(("seed", "random_state"), "The seed is rng=."),
    **dict.fromkeys(("method", "notion"), "Choose the depth with statistic=."),
    "data": "The data go in as reference=.",
    "resamples": "For eta='rank' or 'pvalue', pass eta_options={'resamples': ...}.",
}


@dataclass(frozen=True)
class Recipe:
    """A statistic's class and all of its options."""

    name: str
    kind: type[Statistic]
    options: dict[str, Any]

    def with_options(self, options: Mapping[str, Any]) -> "Recipe":
        return replace(self, options={**self.options, **options})

    def build(self, reference: Reference) -> Statistic:
        return self.kind.prepare(reference, self.options)


def declared_options(target: Callable[..., Any], arguments: int) -> tuple[dict[str, Any], bool]:
    """The defaults of the parameters past the first few, and whether any keyword is taken."""
    return (_class_options if isinstance(target, type) else _options)(target, arguments)


def _options(target: Callable[..., Any], arguments: int) -> tuple[dict[str, Any], bool]:
    try:
        parameters = list(inspect.signature(target).parameters.values())
    except ValueError:  # Compiled functions may have no signature.
        return {}, True
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    defaults = {p.name: p.default for p in positional[arguments:] + keywords}
    return defaults, any(p.kind is p.VAR_KEYWORD for p in parameters)


_class_options = lru_cache(maxsize=256)(_options)


def check_options(
    owner: str,
    target: Callable[..., Any],
    arguments: int,
    given: Mapping[str, Any],
    others: Collection[str] = (),
) -> dict[str, Any]:
    """Refuse unknown and missing options, and return the defaults. `others` are also suggested."""
    defaults, takes_any = declared_options(target, arguments)
    for name in given:
        if name not in defaults and not takes_any:
            cure = _SLIPS.get(name) or suggest(name, [*defaults, *others])
            raise TypeError(f"{owner} has no option {name!r}. {cure}")
    for name, default in defaults.items():
        if default is REQUIRED and name not in given:
            raise TypeError(f"{owner} needs the option {name!r}.")
    return defaults


def name_of(target: object) -> str:
    """The name by which messages call a function or class."""
    return str(getattr(target, "__name__", type(target).__name__))
