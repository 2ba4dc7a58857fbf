"""Runs a prepared statistic: on patterns, on rows left out, and on splits of a pooled sample."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._arrays import read_only
from ._driver import WORK_LIMIT, Cancelled, Cost, Task, checkpoint
from ._errors import StatisticError
from ._recipe import Recipe, check_options
from ._reference import Reference
from ._statistic import Score, Statistic
from ._types import Array
from .protocols import QuickLeaveOneOut, QuickOwnRows, QuickSplits, QuickTogether, implements

_FOLDS = 10


class Scores:
    """T for a batch of patterns of one size, computed on first use. An `Eta` receives this.

    Attributes
    ----------
    patterns : (k, n, d) array
    left_out : array or None
        The row numbers, if these are reference rows that were each scored against the others.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> scores = dk.Depth([1, 2, 3, 4]).scorer.score(np.array([[[2.0]]]))
    >>> scores.constant, scores.varying, scores.total
    (1.0, array([-0.5]), array([0.5]))
    """

    def __init__(
        self,
        patterns: Array,
        compute: Callable[[], Array],
        constant: Callable[[], float | Array],
        left_out: Array | None = None,
    ) -> None:
        self.patterns, self.left_out = patterns, left_out
        self.size: int = patterns.shape[1]
        self._compute, self._constant = compute, constant
        self._parts: Array | None = None

    def computed(self) -> Array:
        """Return the (2, k) array of varying parts and keys."""
        if self._parts is None:
            self._parts = self._compute()
        return self._parts

    @property
    def varying(self) -> Array:
        """T less its constant, at full precision."""
        return np.asarray(self.computed()[0])

    @property
    def key(self) -> Array:
        """Numbers in the order of T, for ranks and p-values."""
        return np.asarray(self.computed()[1])

    @property
    def constant(self) -> float | Array:
        """The part of T that does not depend on the pattern. It may be costly."""
        self.computed()  # A plain function shows what kind of T it gives only by its results.
        return self._constant()

    @property
    def total(self) -> Array:
        """T itself."""
        total: Array = self.varying + self.constant
        return total


class Scorer:
    """A prepared statistic with its reference and workers. An `Eta` is built from this.

    >>> import depthkit as dk
    >>> scorer = dk.Depth([1, 2, 3]).scorer
    >>> scorer.name, scorer.leave_one_out().total
    ('halfspace', array([1. , 0.5, 1. ]))
    """

    def __init__(self, recipe: Recipe, reference: Reference) -> None:
        self.name, self.reference, self._recipe = recipe.name, reference, recipe
        centres = recipe.kind.ignores_origin(recipe.options) and (
            not reference.metric_options or reference.metric.ignores_origin
        )
        #: The reference as the statistic sees it.
        self._seen = reference.about_origin() if centres else reference
        self.statistic = recipe.build(self._seen)
        self.exact = self.statistic.exact and (self.statistic.uses_law or reference.law is None)
        self._settled = recipe.with_options(self.statistic.settled)

    @property
    def same(self) -> float:
        """The relative gap within which two T tie."""
        return self._seen.same

    @property
    def origin(self) -> Array | float:
        """What to add to a location that the statistic gives."""
        return 0.0 if self._seen is self.reference else self.reference.origin

    def placed(self, points: Array) -> Array:
        """Return points as the statistic sees them: less the `origin`."""
        return points if self._seen is self.reference else self.reference.centred(points)

    def score(self, patterns: Array, *, own: bool = False) -> Scores:
        """Score a (k, n, d) array of patterns. `own` says that they are the reference's rows."""
        cost = self._cost(patterns.shape[1])
        task = partial(self._apply, self.statistic)
        compute = partial(self._run_planned, task, self.placed(patterns), cost, patterns)
        if own and implements(self.statistic, QuickOwnRows):
            self.check_work(len(patterns), cost)
            compute = partial(self._run, self._score_own_rows, patterns, Cost(0), patterns)
        return Scores(patterns, compute, partial(self.statistic.constant, patterns.shape[1]))

    def leave_one_out(self, rows: Array | None = None, *, folds: bool = False) -> Scores:
        """Score reference rows (by default all) against the others.

        With `folds`, a statistic that is slow to prepare leaves out a tenth of the rows at a time.
        """
        if self.reference.law or self.reference.size < 2:
            raise ValueError("Leaving a row out needs a reference sample of at least two rows.")
        cost = self._cost(1)
        rows = np.arange(self.reference.size) if rows is None else rows
        points = self.reference.rows.take(rows, axis=0)[:, None]
        compute: Callable[[], Array]
        if not self.refits_slowly and implements(self.statistic, QuickLeaveOneOut):
            compute = partial(self._run_planned, self._leave_out_quickly, rows, cost, points)
        elif folds and self.refits_slowly:
            compute = partial(self._leave_out_folds, rows)
        else:
            self.check_work(len(rows), cost)
            compute = partial(self._run, self._leave_out_each, rows, None, points)
        return Scores(points, compute, partial(self._constants_without, rows), rows)

    def splits(self, pattern: Array, count: int) -> tuple[float, Array]:
        """Pool a pattern with the reference, and score the given split and `count` random ones.

        The scores are T up to a constant that they all share.
        """
        size = len(pattern)
        cost, rng = self._cost(size), self.reference.rng("splits", size)
        whole = self.pooled(pattern)
        total = whole.reference.size
        given = np.arange(self.reference.size, total)
        splits = np.array([given, *(rng.choice(total, size, False) for _ in range(count))])
        if implements(whole.statistic, QuickSplits) and not self.refits_slowly:
            totals = self._run(whole.statistic.score_splits, splits, None)
        else:
            self.check_work(count, cost)
            totals = self._run(whole._score_splits, splits, None)
        return totals[0], totals[1:]

    def on(self, reference: Reference) -> "Scorer":
        """Return the same statistic, prepared afresh on another reference."""
        return Scorer(self._recipe, reference)

    def pooled(self, pattern: Array) -> "Scorer":
        """Return the same statistic, prepared on the reference's rows and then the pattern's.

        Options that come from the data are chosen afresh, so that they favour no split.
        """
        return self.on(self.reference.pooled(pattern))

    @classmethod
    def of(cls, statistic: str | type[Statistic], reference: Reference, **options: Any) -> "Scorer":
        """Prepare a `Statistic`, by its name or class, on a reference that has been read."""
        from ._registry import resolve_statistic

        name, kind = resolve_statistic(statistic)
        defaults = check_options(f"Statistic {name!r}", kind, 1, options)
        return cls(Recipe(name, kind, defaults | options), reference)

    def among(self, rows: Array) -> "Scorer":
        """Return the same statistic, prepared on the rows with these numbers."""
        return Scorer(self._settled, self.reference.among(rows))

    def without(self, rows: Array) -> "Scorer":
        """Return the same statistic, prepared on the reference less these row numbers."""
        return Scorer(self._settled, self.reference.without(rows))

    @property
    def fold_size(self) -> int:
        """How many rows go at a time when `leave_one_out` may take folds."""
        return -(-self.reference.size // _FOLDS) if self.refits_slowly else 1

    @property
    def refits_slowly(self) -> bool:
        """Whether each row that is left out means a costly new fit."""
        fitted_metric = bool(self.reference.metric_options) and self.reference.metric.fitted
        return self.statistic.slow_fit or fitted_metric

    def _cost(self, size: int) -> Cost | None:
        least, most = self.statistic.sizes
        if size < least:
            raise ValueError(
                f"Statistic {self.name!r} takes only patterns of at least {least} points, not "
                f"{size}. Pass sets of points to Depth(...).pattern. "
                f"{self.statistic.remedy}".strip()
            )
        if size > most:
            takes = "single points" if most == 1 else f"patterns of at most {most} points"
            raise ValueError(f"Statistic {self.name!r} takes only {takes}, not patterns of {size}.")
        return self.statistic.cost(size)

    def check_work(self, count: int, cost: Cost | None) -> None:
        """Refuse work that is past the limit."""
        if cost and count * cost.seconds > WORK_LIMIT:
            raise ValueError(
                f"Statistic {self.name!r} would need about {count * cost.seconds / 3600:.2g} "
                f"hours for {count:,} queries against {self.reference.size:,} rows, past the limit "
                f"of {WORK_LIMIT / 3600:g}. {self.statistic.remedy or 'Use fewer rows or queries.'}"
            )

    def _run_planned(self, task: Task, items: Array, cost: Cost | None, patterns: Array) -> Array:
        """Run in the order that suits the statistic, if it has one for these points."""
        many_points = len(patterns) > 1 and patterns.shape[1] == 1
        plan = None
        if many_points and implements(self.statistic, QuickTogether):
            plan = self.statistic.plan(self.placed(patterns[:, 0]))
        if plan is None:
            return self._run(task, items, cost, patterns)
        order, cost = plan
        parts = np.empty((2, len(items)))
        parts[:, order] = self._run(task, items[order], cost, patterns[order], order)
        return parts

    def _run(
        self,
        task: Task,
        items: Array,
        cost: Cost | None,
        shown: Array | None = None,
        numbers: Array | None = None,
    ) -> Array:
        """`shown` and `numbers` name the items in an error."""
        if not len(items):
            return np.empty((2, 0))
        self.check_work(len(items), cost)
        parts = self.reference.driver.run(
            task, items, cost, threaded=self.statistic.threaded, name=self.name
        )
        if np.isnan(parts).any():
            k = np.argwhere(np.isnan(parts))[0, -1]
            where = (
                "a part of the sample"
                if shown is None
                else describe(shown[k], k if numbers is None else numbers[k])
            )
            raise StatisticError(
                f"Statistic {self.name!r} gave NaN for {where}. Return a number, or inf for the "
                "worst fit."
            )
        return parts

    def _apply(self, statistic: Statistic, patterns: Array) -> Array:
        patterns = read_only(np.ascontiguousarray(patterns))
        try:
            # For a point that is far enough off, infinity is the right answer.
            with np.errstate(over="ignore"):
                return self._as_parts(statistic.score(patterns), len(patterns))
        except (StatisticError, MemoryError, Cancelled):
            raise
        except Exception as error:
            # Halving finds the pattern at fault, if one is.
            for half in np.array_split(patterns, 2) if len(patterns) > 1 else ():
                self._apply(statistic, half)
            where = (
                describe(patterns[0]) if len(patterns) == 1 else f"{len(patterns)} patterns at once"
            )
            raise StatisticError(
                f"Statistic {self.name!r} failed on {where}: {type(error).__name__}: {error}"
            ) from error

    def _as_parts(self, score: Score, count: int) -> Array:
        pair = score if isinstance(score, tuple) else (score, score)
        if len(pair) != 2 or any(np.shape(part) != (count,) for part in pair):
            raise StatisticError(
                f"Statistic {self.name!r} gave shape {np.shape(pair[0])} for {count} patterns. "
                "Return one number for each."
            )
        if any(map(np.iscomplexobj, pair)):
            raise StatisticError(f"Statistic {self.name!r} gave complex numbers. Return real ones.")
        return np.array(pair, dtype=np.float64)

    def _constants_without(self, rows: Array) -> float | Array:
        constants = self.statistic.constant(1, rows)
        if self.refits_slowly and np.ndim(constants):
            return np.array([self.without(row).statistic.constant(1) for row in rows[:, None]])
        return constants

    def _score_own_rows(self, patterns: Array) -> Array:
        assert implements(self.statistic, QuickOwnRows)
        return self._as_parts(self.statistic.score_own_rows(), len(patterns))

    def _leave_out_quickly(self, rows: Array) -> Array:
        assert implements(self.statistic, QuickLeaveOneOut)
        return self._as_parts(self.statistic.leave_one_out(rows), len(rows))

    def _leave_out_each(self, rows: Array) -> Array:
        return np.hstack([self._against_rest(row)[1] for row in rows[:, None]])

    def _against_rest(self, rows: Array) -> tuple[Statistic, Array]:
        checkpoint()
        rest = self._settled.build(self._seen.without(rows))
        return rest, self._apply(rest, self._seen.rows[None, rows])

    def _leave_out_folds(self, rows: Array) -> Array:
        order, size = self.reference.rng("folds").permutation(self.reference.size), self.fold_size
        fold_of = np.argsort(order) // size
        parts = np.empty((2, len(rows)))
        for fold in np.unique(fold_of[rows]):
            # The last fold borrows rows from the first, so that every fit has as many.
            scorer, held = self.without(np.roll(order, -fold * size)[:size]), fold_of[rows] == fold
            parts[:, held] = scorer.score(self.reference.rows[rows[held], None]).computed()
        return parts

    def _score_splits(self, splits: Array) -> Array:
        size = splits.shape[1]
        totals = np.empty(len(splits))
        for k, split in enumerate(splits):
            rest, parts = self._against_rest(split)
            # The constants usually cancel, which keeps the precision of the key.
            totals[k] = parts[1, 0] + (rest.constant(size) - self.statistic.constant(size))
        return totals


def describe(pattern: Array, number: int | None = None) -> str:
    """Name a point or pattern in a message."""
    kind, values = ("point", pattern[0]) if len(pattern) == 1 else ("pattern", pattern)
    shown = " ".join(np.array2string(values, threshold=12, edgeitems=2).split())
    return f"the {kind} {shown}" if number is None else f"{kind} {number}, {shown}"
