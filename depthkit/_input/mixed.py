"""Tables with categories, dates or missing values."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.types import Array
from ..distances import Gower, Metric
from .defaults import OF_MIXED_TABLES
from .kind import IncompleteTable


class MixedTable(IncompleteTable):
    """A row holds numbers, days and the codes of levels, with NaN for a missing value."""

    defaults = OF_MIXED_TABLES
    noun = "rows of a mixed table"
    has_coordinates = has_vectors = False
    has_metric = True

    @cached_property
    def categorical(self) -> Array:  # type: ignore[override]
        """Marks the columns of categories, among which are those of only 0 and 1."""
        rows = self._encoded_sample[1]
        is_binary = ((rows == 0) | (rows == 1) | np.isnan(rows)).all(axis=0)
        return np.asarray(is_binary | self.is_category)

    def metric(self, rows: Array, options: Mapping[str, Any]) -> Metric:
        is_default = options in ({}, {"metric": "gower"})
        return self._gower.on(rows) if is_default else super().metric(rows, options)

    def why_no_coordinates(self, rows: Array, name: str) -> str | None:
        if self.is_category.any():
            return f"there are categories in {self._named(self.is_category)}"
        return super().why_no_coordinates(rows, name)

    def data(self, rows: Array) -> Any:
        values, schema = super().data(rows), self.table.schema
        return schema.decode(values.reshape(len(rows), -1)) if schema else values

    def item(self, number: int) -> Any:
        if not self.table.schema:
            return super().item(number)
        row = self.data(np.array([self._number(number)])).iloc[0]
        if self.labels is None:
            return row.to_numpy()
        return row.rename(self.labels[number])

    def typical_rows(self) -> Array:
        counts = np.isnan(self.rows).sum(axis=1)
        return np.asarray(counts == counts.min())

    @cached_property
    def _gower(self) -> Gower:
        """Fitted to the whole table, so that the distances within its parts are comparable."""
        return Gower(self._encoded_sample[1], self.categorical)
