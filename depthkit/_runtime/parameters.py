"""The parameters of a user's function or class."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def declared_parameters(target: Callable[..., Any]) -> list[inspect.Parameter]:
    """Its annotations may name what only a type checker imports."""
    return [*inspect.signature(target, annotation_format=Format.FORWARDREF).parameters.values()]
