"""Points that are any objects."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from ..distances import Metric
from .containers import is_frame, is_pandas, row_labels
from .kind import Queries, as_stack, is_nested, nesting
from .metric_space import MetricSpace
from .tables import Table


class Objects(MetricSpace):
    """A point is any object that the user's metric, or statistic, takes."""

    noun = "objects"
    has_metric = False

    def read(self, data: Any, name: str) -> Table:
        objects = data.values if isinstance(data, Table) else _column(data)
        labels = data.labels if isinstance(data, Table) else row_labels(data)
        if not is_nested(objects) or not len(objects):
            raise TypeError(f"{name} must be a list of objects, with at least one in it.")
        table = Table(_boxed(objects)[:, 0], None, labels)
        self.nesting = nesting(table.values[0])
        return table

    def decode(self, rows: Array) -> Array:
        return rows[:, 0]

    def metric(self, rows: Array, options: Mapping[str, Any]) -> Metric:
        # Without a metric, one is still needed to tell which objects are the same.
        return super().metric(rows, options or {"metric": _no_distance})

    def options_for(self, name: str, statistic: Any) -> Mapping[str, Any]:
        return {} if statistic.takes_objects else super().options_for(name, statistic)

    def pooled(self, samples: Sequence[Self]) -> Self:
        return self.like(Table(np.concatenate([sample.table.values for sample in samples])))

    def item(self, number: int) -> Any:
        return self.table.values[self._number(number)]

    @cached_property
    def _encoded_sample(self) -> tuple[None, Array]:
        return None, self.table.values[:, None]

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


def _no_distance(first: object, second: object) -> float:
    raise ValueError("These objects have no distances. Give a function of two as metric=.")


def _column(data: Any) -> Any:
    """A column of any library as a Series. Any other object is the metric's to read."""
    held = data if is_frame(data) else to_pandas(data, "data")
    return held if is_pandas(held, "Series") else data


def _boxed(objects: Iterable[Any]) -> Array:
    return np.fromiter(objects, dtype=object)[:, None]
