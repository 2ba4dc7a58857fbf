"""Points that are any objects which the user's metric takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._runtime.types import Array
from .containers import is_pandas
from .kind import Kind, Queries, as_stack, is_nested, nesting
from .tables import Table


class Objects(Kind):
    """A point is any object that the user's metric takes."""

    def __init__(self, example: object) -> None:
        self.nesting = nesting(example)

    @classmethod
    def read(cls, data: Any) -> tuple[Kind, Array, Table]:
        objects, labels = (data.values, data.labels) if isinstance(data, Table) else (data, None)
        if not is_nested(objects) or not len(objects):
            raise TypeError("reference must be a list of objects, with at least one in it.")
        rows = _boxed(objects)
        labels = data.index if is_pandas(data, "Series") else labels
        return cls(rows[0, 0]), rows, Table(rows[:, 0], None, labels)

    def points(self, data: Any) -> Queries:
        single = nesting(data) <= self.nesting and not (is_nested(data) and len(data) == 0)
        rows = _boxed([data] if single else data)
        labels = data.index if is_pandas(data, "Series") else None
        return Queries(rows[:, None], () if single else (len(rows),), labels)

    def stack(self, data: Any, name: str) -> Queries:
        if not is_nested(data):
            raise TypeError(f"{name} must be a list of objects, not {type(data).__name__}.")
        return as_stack(_boxed(data), name)

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        return nesting(data[0]) > self.nesting


def _boxed(objects: Iterable[Any]) -> Array:
    return np.fromiter(objects, dtype=object)[:, None]
