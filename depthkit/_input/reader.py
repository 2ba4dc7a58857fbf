"""The one reader of a reference, which chooses its kind."""

from numbers import Number
from typing import Any

import numpy as np

from .._runtime.adapter import to_pandas
from .._runtime.checks import is_missing
from .containers import is_frame, row_labels
from .curve_kind import CurveKind
from .curves import Curves
from .distances import Distances
from .kind import IncompleteTable, Kind, is_nested
from .objects import Objects
from .tables import Table

#: These are known by their data and the metric, so a stored model does not name them.
BUILT_IN = Kind, IncompleteTable, CurveKind, Distances, Objects


def read_kind(
    data: Any, metric: Any = None, objects: bool = False, name: str = "reference"
) -> Kind:
    """Read a sample under the user's metric. With `objects`, a list of those needs none."""
    if isinstance(data, Kind):
        return data
    return object.__new__(kind_of(data, metric, objects)).like(data, name)


def kind_of(data: Any, metric: Any = None, objects: bool = False) -> type[Kind]:
    """Return the class of what `read_kind` gives."""
    if isinstance(data, Kind):
        return type(data)
    if isinstance(data, Curves) or (isinstance(data, Table) and data.times):
        return CurveKind
    if isinstance(metric, str) and metric == "precomputed":
        return Distances
    if isinstance(data, Table):
        return Objects if data.values.dtype == object else Kind
    are_objects = not _is_numeric(data) if callable(metric) else objects and _are_objects(data)
    return Objects if are_objects else Kind


def labels_of(data: Any) -> Any:
    """The labels of a sample's rows, or None."""
    return data.labels if isinstance(data, Curves | Kind) else row_labels(data)


def _is_numeric(data: Any) -> bool:
    try:
        return is_frame(data) or np.asarray(data).dtype.kind in "biuf"
    except ValueError:
        return False


def _are_objects(data: Any) -> bool:
    """Numbers with a stray word, and rows of unequal lengths, are a faulty table instead."""
    if is_frame(data) or not is_nested(items := to_pandas(data, "reference")) or not len(items):
        return False
    return not any(isinstance(x, Number | np.bool_) or is_nested(x) or is_missing(x) for x in items)
