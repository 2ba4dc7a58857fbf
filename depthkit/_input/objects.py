"""Points that are any objects which the user's metric takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .containers import is_frame, is_pandas, row_labels
from .kind import Kind, Queries, as_stack, is_nested, nesting
from .tables import Table


class Objects(Kind):
    """A point is any object that the user's metric takes."""

    def __init__(self, example: object) -> None:
        self.nesting = nesting(example)

    @classmethod
    def read(cls, data: Any) -> tuple[Kind, Array, Table]:
        objects = data.values if isinstance(data, Table) else _column(data)
        labels = data.labels if isinstance(data, Table) else row_labels(data)
        if not is_nested(objects) or not len(objects):
            raise TypeError("reference must be a list of objects, with at least one in it.")
        rows = _boxed(objects)
        return cls(rows[0, 0]), rows, Table(rows[:, 0], None, labels)

    def points(self, data: Any) -> Queries:
        labels, data = row_labels(data), data if self.nesting else _column(data)
        single = nesting(data) <= self.nesting and not (is_nested(data) and len(data) == 0)
        rows = _boxed([data] if single else data)
        if single:
            return Queries(rows[:, None], ())
        return Queries(rows[:, None], (len(rows),), labels)

    def stack(self, data: Any, name: str) -> Queries:
        if not is_nested(data := _column(data)):
            raise TypeError(f"{name} must be a list of objects, not {type(data).__name__}.")
        return as_stack(_boxed(data), name)

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        return nesting(data[0]) > self.nesting


def _column(data: Any) -> Any:
    """A column of any library as a Series. Any other object is the metric's to read."""
    held = data if is_frame(data) else to_pandas(data, "data")
    return held if is_pandas(held, "Series") else data


def _boxed(objects: Iterable[Any]) -> Array:
    return np.fromiter(objects, dtype=object)[:, None]
