"""Which columns differ between groups, and by how much."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._core.calibration.evidence import stepped_down
from .._core.reference import Reference
from .._core.resampling import Exchangeable
from .._input.compositions import Compositions
from .._input.conditional import Conditional
from .._input.curve_kind import CurveKind
from .._input.kind import Kind
from .._input.samples import Groups
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, paced
from ..grid import quantiles
from ..groups import members_of
from .design import scheme_of
from .shifts import shift

# A column's spread and its missing values count for less than its location or its levels.
_MINOR_WEIGHT = 0.2
# The rarest levels of a column share the last place. Objects are placed by so many distances.
_MOST_LEVELS = _LANDMARKS = 32
_COLUMNS_AT_ONCE = 32


class _Features(NamedTuple):
    column: int
    weight: float
    values: Array


class Differences:
    """Tests each column on the same regroupings. It does so only when it is asked.

    Parameters
    ----------
    given, tested : Groups
        As the user gave them, and after any covariates were taken out.
    reference : Reference
        That of the test.
    resamples : int
    """

    def __init__(self, given: Groups, tested: Groups, reference: Reference, resamples: int) -> None:
        self._given, self._tested, self._resamples = given, tested, resamples
        self._reference = reference
        self._sized: Differences = self
        self._inflation: Array | float = 1.0

    def size_by(self, other: Differences, inflation: Array) -> None:
        """Take the effects from rows as they came, and widen each column's interval by a factor."""
        self._sized, self._inflation = other, inflation

    @cached_property
    def effect(self) -> float | None:
        """The mean of the columns' effects."""
        return float(self._sized._tests[1].mean()) if self._values.size else None

    @cached_property
    def columns(self) -> Any:
        """A frame with a line for each column, if there are any."""
        kind, groups = self._given.kind, self._given
        if not has_columns(kind):
            return None
        table: dict[str, Any] = {"pvalue": self._tests[0], "effect": self._sized._tests[1]}
        rows, is_level = kind.rows, kind.is_category
        if len(groups.names) == 2:
            each = zip(paced(rows.T), is_level, strict=True)
            found = [[np.nan] * 3 if level else shift(values, groups) for values, level in each]
            middle, *ends = np.transpose(found)
            if self._sized is not self:
                with np.errstate(invalid="ignore"):
                    ends = [middle + (end - middle) * self._inflation for end in ends]
            table |= {"shift": middle, "low": ends[0], "high": ends[1]}
        for name, own in zip(groups.names, self._members, strict=True):
            table[f"typical {name}"] = _typical(rows[own], kind)
        for name, own in zip(groups.names, self._members, strict=True):
            table[f"missing {name}"] = np.isnan(rows[own]).mean(axis=0)
        return pandas.DataFrame(table, column_names(kind))

    @cached_property
    def quartiles(self) -> Any:
        """For curves, the three of each group in turn."""
        if not isinstance(kind := self._given.kind, CurveKind):
            return None
        found = [quantiles(kind.rows[own].T, [0.25, 0.5, 0.75]) for own in self._members]
        return kind.decode(np.concatenate(found))

    @cached_property
    def _members(self) -> list[Array]:
        return members_of(self._given.numbers)

    @cached_property
    def _is_category(self) -> Array:
        kind = self._tested.kind
        return kind.is_category if has_columns(kind) else np.zeros(self._values.shape[1], bool)

    @cached_property
    def _values(self) -> Array:
        """The columns, or else the distances to a few of the rows."""
        rows = self._tested.kind.rows
        if has_columns(self._tested.kind):
            return rows
        if not self._reference.has_metric:
            return np.empty((len(rows), 0))
        landmarks = self._reference.rng("landmarks").permutation(len(rows))[:_LANDMARKS]
        distances = self._reference.metric.between(rows, rows[landmarks])
        # Equal distances must share a rank, whatever rounding they carry.
        return distances.round(9) if self._tested.kind.encoding_error else distances

    @cached_property
    @one_job
    def _tests(self) -> tuple[Array, Array]:
        """Each column's adjusted p-value, and its effect."""
        numbers, width = self._tested.numbers, self._values.shape[1]
        scheme = scheme_of(self._tested, by_units=True)
        spare, effects = len(self._tested.names) - 1, np.zeros(width)
        evidence: list[Any] = [-np.inf] * width
        for start in paced(range(0, width, _COLUMNS_AT_ONCE)):
            some = range(start, min(start + _COLUMNS_AT_ONCE, width))
            features = [each for column in some for each in self._features(column, scheme)]
            values = scheme.features(np.hstack([each.values for each in features]), together=False)
            values = values(slice(None)) if callable(values) else values
            every = scheme.regroupings(numbers, self._resamples, self._reference.rng("columns"))
            parts = (part for block in every for part in block.parts(values.shape[1]))
            between = np.vstack([part.between(values) for part in parts])
            ends = np.cumsum([each.values.shape[1] for each in features])[:-1]
            totals = np.split(np.square(values - values.mean(axis=0)).sum(axis=0), ends)
            for each, sums, total in zip(features, np.split(between, ends, 1), totals, strict=True):
                freedom, sums = max(len(total) - 1, 1), sums.sum(axis=1)
                # As in Cramér's V, few groups cannot account for all of many levels.
                chance, most = (
                    sums[1:].sum() / max(len(sums) - 1, 1),
                    total.sum() * min(spare / freedom, 1),
                )
                if chance > 1e-12 and most > chance:
                    effect = min((sums[0] - chance) / (most - chance), 1)
                    effects[each.column] = max(effects[each.column], effect)
                own = np.log(each.weight) + _surprise(sums, freedom * spare)
                evidence[each.column] = np.logaddexp(evidence[each.column], own)
        return stepped_down(np.array(evidence)), effects

    def _features(self, column: int, scheme: Exchangeable) -> Iterator[_Features]:
        values, kind = self._values[:, column], self._tested.kind
        missing = np.isnan(values)
        if self._is_category[column]:
            # The levels are numbered from the commonest on.
            marks = np.minimum(values, _MOST_LEVELS)[:, None] == range(_MOST_LEVELS + 1)
            marks = marks[:, marks.any(axis=0)]
            shares = marks.sum(axis=0) / max(int(marks.sum()), 1)
            yield _Features(column, 1, (marks - shares) / np.sqrt(shares) * ~missing[:, None])
        else:
            yield _Features(column, 1, _normal_scores(scheme.centred(values[:, None])))
            squares = np.square(_normal_scores(values[:, None]))
            squares[missing] = squares.sum() / max(np.count_nonzero(~missing), 1)
            yield _Features(column, _MINOR_WEIGHT, squares)
        if missing.any() and kind.grid is None:
            yield _Features(column, _MINOR_WEIGHT, missing[:, None] * 1.0)


def has_columns(kind: Kind) -> bool:
    """Whether the rows are more than objects or distances."""
    return kind.has_vectors or kind.categorical is not None


def _normal_scores(values: Array) -> Computed:
    """A missing value gets their mean, which adds nothing."""
    from scipy.special import ndtri

    seen, scores = ~np.isnan(values), np.zeros(values.shape)
    _, places, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
    scores[seen] = ndtri((counts.cumsum() - (counts - 1) / 2) / (len(places) + 1))[places]
    return scores - seen * scores.sum() / max(len(places), 1)


def _surprise(sums: Array, freedom: int) -> Computed:
    """That of a χ² with the same mean, by Wilson and Hilferty. It puts columns on one scale."""
    from scipy.special import log_ndtr

    # Under a difference the data's own value would swell the mean.
    mean, spread = (
        np.minimum(sums, np.sort(sums)[-min(2, len(sums))]).mean(),
        (2 / 9 / freedom) ** 0.5,
    )
    if mean < 1e-12:
        return np.zeros(len(sums))
    return -log_ndtr((1 - spread**2 - np.cbrt((sums / mean).round(9))) / spread)


def _typical(rows: Array, kind: Kind) -> Any:
    """Each column's median, or its commonest level."""
    found, schema = quantiles(rows.T, [0.5])[0], kind.table.schema
    if isinstance(kind, Compositions):
        return kind.decode(found)
    if schema is None or schema.has_only_numbers or kind.grid:
        return found
    cells = []
    for column, values, middle in zip(schema.used, rows.T, found, strict=True):
        if column.type == "category" and not np.isnan(middle):
            middle = np.bincount(values[~np.isnan(values)].astype(int)).argmax()
        cells.append(next(iter(column.decode(np.array([middle])))))
    return np.array(cells, dtype=object)


def column_names(kind: Kind) -> Any:
    """Return the index of the columns, or of the times of curves."""
    if isinstance(kind, CurveKind):
        curves = kind.curves
        times = pandas.Index(curves.names or curves._times(), name="time")
        if kind.grid.channels == 1:
            return times
        channels = curves.channels or range(kind.grid.channels)
        return pandas.MultiIndex.from_product([times, channels], names=["time", "channel"])
    schema = kind.of_responses if isinstance(kind, Conditional) else kind.table.schema
    names: list[Hashable] = schema.used_names if schema else kind.columns or []
    names = names if len(names) == kind.rows.shape[1] else [*range(kind.rows.shape[1])]
    return pandas.Index(names, name="column", tupleize_cols=False)
