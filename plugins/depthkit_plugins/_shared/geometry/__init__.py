"""Exact counting about a query point, which halfspace and simplicial depth share.

`docs/ties.md` explains the method.
"""

from . import integers
from .clusters import IntegerRows
from .frame import Frame

__all__ = ["Frame", "IntegerRows", "integers"]
