"""What the built-in statistics declare alike."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import depthkit as dk
from depthkit.options import count as whole_number
from depthkit.options import flag

#: Whitening would put each curve off the hull of the others.
UNWHITENED = MappingProxyType({"whiten": False})


class BuiltIn(dk.Statistic):
    """A statistic of the reference's distribution, whatever its size and origin."""

    size_free = True

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True


def check_sampling(exact: bool, name: str, count: int, default: int) -> bool:
    """Return the option `exact`, and check the option that says how much to sample otherwise."""
    whole_number(name, count, most=2**25)
    if flag("exact", exact) and count != default:
        raise ValueError(f"{name} has no effect on the exact depth. Add exact=False.")
    return bool(exact)
