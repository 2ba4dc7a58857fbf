"""The power transforms that make a positive response less skewed."""

from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed

# A value that is not positive lies at least so far below all that are.
_FAR_BELOW = 1e3


class Power(NamedTuple):
    """Box and Cox's transform of values in a unit. With an exponent of 1 they may have any sign."""

    exponent: float
    unit: float
    #: It is added first, so that a count of 0 has a logarithm.
    shift: float

    def __call__(self, values: Array) -> Computed:
        ratios = ((values + self.shift) / self.unit).clip(-1e100, 1e100)
        if self.exponent == 1:
            return ratios
        positive = np.maximum(ratios, 1e-100)
        bent = positive**self.exponent if self.exponent else np.log(positive)
        return np.where(ratios <= 0, ratios - _FAR_BELOW, bent)

    def inverse(self, transformed: Array) -> Computed:
        if self.exponent == 1:
            ratios = transformed
        elif self.exponent:
            ratios = np.maximum(transformed, 1e-50) ** (1 / self.exponent)
        else:
            ratios = np.exp(transformed.clip(-230, 230))
        return self.unit * ratios - self.shift

    def slopes(self, values: Array) -> Computed:
        """Return the derivative at values that it takes."""
        if self.exponent == 1:
            return np.full(values.shape, 1 / self.unit)
        ratios = np.maximum((values + self.shift) / self.unit, 1e-100)
        return (self.exponent or 1) * ratios ** (self.exponent - 1) / self.unit
