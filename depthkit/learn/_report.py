"""What is wrong in each cell of a row, in the table's own terms."""

from typing import Any, cast

import numpy as np
lazy import pandas

from .._core.reference import Reference
from .._core.scorer import Scorer
from .._input.conditional import Conditional
from .._input.defaults import OF_CELLS
from .._input.kind import Kind
from .._input.reader import labels_of
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..protocols import Expectation, Expectations
from ..surprise import OUTLIER


class CellModel:
    """Predicts each cell from the rest of its row. `inliers` are the rows to fit it to."""

    def __init__(self, inliers: Kind) -> None:
        self.kind = inliers
        self._schema = (
            inliers.of_responses if isinstance(inliers, Conditional) else inliers.table.schema
        )
        scorer = Scorer(OF_CELLS, Reference(inliers), {"novelty": True})
        self._statistic = cast(Expectations, scorer.statistic)

    def __call__(self, rows: Array) -> Expectation:
        some = rows if len(rows) else self.kind.rows[:1]
        parts = [self._statistic.expectation(some[block]) for block in blocks(*some.shape)]
        return Expectation._make(np.concatenate(parts, axis=1)[:, : len(rows)])

    def contributions(self, rows: Array) -> Computed:
        """Return (q, d) fractions that sum to 1, in proportion to the squared surprises."""
        squares = np.nan_to_num(np.square(self(rows).surprise) + 1e-300)
        return squares / squares.sum(axis=1, keepdims=True).clip(1e-300)

    def suspects(
        self, X: Any, rows: Array, numbers: Array
    ) -> tuple[tuple[Array, Array], dict[str, Array]]:
        """Return the places, among some of the `rows` of X, of each one's suspect cells.

        They are its most surprising cell, and any other outlier. With them come what was "expected"
        there, and its "low" and "high" ends.
        """
        found = self(rows[numbers])
        order = np.argsort(-found.surprise, axis=1, kind="stable")
        is_suspect = np.take_along_axis(found.surprise, order, axis=1) > OUTLIER
        is_suspect[:, 0] = True
        places = np.nonzero(is_suspect)[0], order[is_suspect]
        pairs = zip(found._fields, self._as_given(X, numbers, np.array(found[:3])), strict=False)
        return places, {name: self.decoded(values[places], places[1]) for name, values in pairs}

    def _as_given(self, X: Any, numbers: Array, values: Array) -> Computed:
        """Put (k, q, d) values for some rows of X in their units, rounded as their columns are."""
        kind = self.kind
        if isinstance(kind, Conditional) and len(numbers):
            covariates = kind.columns_of(X)[0][numbers]
            values = np.array([kind.model.values(covariates, each) for each in values])
        rows, steps = kind.responses if isinstance(kind, Conditional) else (kind.rows, kind.steps)
        if self._schema:
            steps = np.where([column.type == "ordered" for column in self._schema.used], 1, steps)
        origins = np.nan_to_num(np.fmin.reduce(rows))
        with np.errstate(all="ignore"):
            return np.where(
                steps > 0, origins + steps * ((values - origins) / steps).round(), values
            )

    def report(self, X: Any, rows: Array, flagged: Array) -> Any:
        """Return a frame of the suspect cells in some of the `rows`, which were read from X."""
        (numbers, columns), found = self.suspects(X, rows, flagged)
        numbers, labels = flagged[numbers], labels_of(X)
        table = {
            "row": numbers if labels is None else labels[numbers].to_flat_index(),
            "column": pandas.Index(self.names, tupleize_cols=False)[columns],
            "value": self.given(X, rows, numbers, columns),
        }
        # A category has no range, and must not keep the ranges of numbers from being rounded.
        for end in ("low", "high"):
            if all(isinstance(cell, float) for cell in found[end]):
                found[end] = found[end].astype(float)
        return pandas.DataFrame(table | found)

    def given(self, X: Any, rows: Array, numbers: Array, columns: Array) -> Array:
        """Return some cells of X. A level that the training rows lack has no code to decode."""
        if isinstance(self.kind, Conditional):
            rows = self.kind.columns_of(X)[1]
        cells, schema = self.decoded(rows[numbers, columns], columns), self._schema
        is_new = self.kind.is_category[columns] & (rows[numbers, columns] < 0)
        if schema and is_new.any():
            given = schema.cells(X, "X")[0]
            for k in np.flatnonzero(is_new):
                cells[k] = given[columns[k]].iloc[numbers[k]]
        return cells

    @property
    def names(self) -> list[Any]:
        """Those of the columns: labels, or positions in the array as it came."""
        schema, width = self._schema, self.kind.rows.shape[1]
        return schema.used_names if schema else self.kind.columns or [*range(width)]

    @property
    def has_names(self) -> bool:
        return self.kind.columns is not None

    def decoded(self, values: Array, columns: Array) -> Array:
        """Return the numbers, dates or levels of cells in these columns."""
        schema = self._schema
        if not schema or all(schema.used[column].type == "number" for column in columns):
            return values
        cells = np.empty(len(values), dtype=object)
        for column in np.unique(columns):
            own = np.flatnonzero(columns == column)
            for place, cell in zip(own, schema.used[column].decode(values[own]), strict=True):
                cells[place] = cell
        return cells
