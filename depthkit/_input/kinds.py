"""Chooses the kind of data. A new kind is a subclass of `Kind`, and a line here."""

from typing import Any

import numpy as np

from .containers import is_frame
from .curve_kind import CurveKind
from .curves import Curves
from .distances import Distances
from .kind import Kind
from .objects import Objects
from .tables import Table
from .vectors import Vectors


def kind_of(data: Any, metric: Any) -> type[Kind]:
    """Return the kind that a reference is, under the user's metric."""
    if isinstance(data, Curves) or (isinstance(data, Table) and data.times):
        return CurveKind
    if isinstance(metric, str) and metric == "precomputed":
        return Distances
    return Objects if callable(metric) and not _is_numeric(data) else Vectors


def _is_numeric(data: Any) -> bool:
    if isinstance(data, Table):
        return data.values.dtype != object
    try:
        return is_frame(data) or np.asarray(data).dtype.kind in "biuf"
    except ValueError:
        return False
