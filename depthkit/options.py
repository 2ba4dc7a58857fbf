"""Checks of options, whose errors name the option and what it may be."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from ._runtime.adapter import to_pandas
from ._runtime.checks import finite_array
from ._runtime.checks import flag as flag
from ._runtime.types import Array


def suggest(name: object, known: Iterable[str]) -> str:
    """Point from an unknown name to the nearest known one, and list them all.

    >>> suggest("lenz", ["lens", "triplet"])
    "Did you mean 'lens'? The choices are: lens, triplet."
    """
    known = sorted(known)
    nearest = difflib.get_close_matches(str(name).lower(), known, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return guess + (f"The choices are: {', '.join(known)}." if known else "It takes none.")


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return an option that must be one of a few names.

    >>> choice("reduce", "max", ["max", "mean"])
    'max'
    """
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. {suggest(value, choices)}")
    return value


def whitening(value: object) -> bool | str:
    """Return the option `whiten`, which must be True, False or "robust".

    >>> whitening("robust")
    'robust'
    """
    if isinstance(value, str) and value == "robust":
        return value
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"whiten must be True or False, or 'robust', not {value!r}.")
    return bool(value)


def count(name: str, value: object, least: int = 1, most: int = 10**7) -> int:
    """Return an option that must be a whole number within limits.

    >>> count("directions", 50)
    50
    """
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {value}.")
    return int(value)


def number(
    name: str, value: object, above: float = -math.inf, most: float = np.finfo(float).max
) -> float:
    """Return an option that must be a number with ``above < value <= most``.

    >>> number("q", 0.5, above=0, most=1)
    0.5
    """
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not above < float(value) <= most:
        ceiling = f"at most {most:g}" if most < 1e308 else "finite"
        raise ValueError(f"{name} must be above {above:g} and {ceiling}, not {value}.")
    return float(value)


def numbers(name: str, value: object) -> Array:
    """Return an option that must be finite numbers, as a read-only array of its own.

    >>> numbers("weights", (1, 0))
    array([1., 0.])
    """
    return finite_array(to_pandas(value, name), name, copy=True)


def share_of(fraction: float, total: int) -> int:
    """Return ⌈fraction × total⌉ as the user typed the fraction, and at least 1.

    >>> share_of(0.14, 100), math.ceil(0.14 * 100)
    (14, 15)
    """
    return max(1, math.ceil(fraction * total * (1 - 1e-14)))


def round_numbers(low: float, high: float) -> list[float]:
    """Return candidates between two positive ends, about a fifth apart, that are easy to type.

    >>> round_numbers(0.7, 2)
    [0.7, 0.8, 1.0, 1.2, 1.5, 1.7, 2.0]
    """
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    leading = (1, 1.2, 1.5, 1.7, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8)
    values = (float(f"{digits}e{power}") for power in powers for digits in leading)
    return [value for value in values if low <= value <= high]
