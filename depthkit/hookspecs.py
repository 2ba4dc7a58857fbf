"""The hooks that a module in the entry-point group ``depthkit`` may implement."""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("depthkit")
hookimpl = pluggy.HookimplMarker("depthkit")


@hookspec
def depthkit_statistics() -> Mapping[str, Callable[..., Any]] | None:
    """Return statistics by name: plain functions, or subclasses of ``Statistic``."""


@hookspec
def depthkit_etas() -> Mapping[str, Callable[..., Any]] | None:
    """Return transforms by name: plain functions, or subclasses of ``Eta``."""
