"""A prepared statistic, and the one place that chooses between its fast and generic paths."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np

from .. import protocols
from .._input.kind import Kind
from .._runtime.chunks import Cost, Task, blocks, checkpoint
from .._runtime.driver import WORK_LIMIT
from .._runtime.errors import StatisticError
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, paced, suggest
from ..groups import Groupings
from .arguments import honours_weights
from .eta import Eta, prepare_eta
from .reference import Reference
from .registry import StatisticLike, bind_statistic, etas, statistics
from .scores import Scores, checked, describe, scored

P = TypeVar("P")

# Up to so many rows are each left out on their own, even if a fit may be slow.
_MOST_FITS_UNASKED = 30
# The null patterns of a sample come from so many fits: of one pattern each, or of several.
_MOST_FITS, _MOST_SHARED_FITS = 100, 20

_OF_ANY_ROWS = ("distances", "any")

# These reuse one fit for other sets of rows, which is wrong if the fit itself is what takes long.
_SHARE_A_FIT = (protocols.QuickLeaveOneOut, protocols.QuickSplits, protocols.QuickCandidates)


class Scorer:
    """A prepared statistic with its reference and workers. An `Eta` is built from this.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
    reference : Reference
    options : dict, optional
    settled : dict, optional
        What the statistic chose on other rows, and should keep.

    Examples
    --------
    >>> import depthkit as dk
    >>> scorer = dk.Scorer("halfspace", dk.Reference([1, 2, 3]))
    >>> scorer.name, scorer.leave_one_out().total
    ('halfspace', array([1. , 0.5, 1. ]))
    """

    def __init__(
        self,
        statistic: StatisticLike,
        reference: Reference,
        options: Mapping[str, Any] = {},
        settled: Mapping[str, Any] = {},
    ) -> None:
        self.name, self._class, defaults = bind_statistic(statistic, options, reference)
        self._check_weights(self._class, reference)
        kind = reference.kind
        suited = kind.options_for(self.name, self._class)
        self._options = {
            **defaults,
            **{k: v for k, v in suited.items() if k not in options},
            **settled,
        }
        as_they_are = self._class.takes in ("curves", "any")
        self._sees_vectors = not as_they_are and kind.stretch(reference.metric_options) is not None
        #: Whether a shift of all the data leaves T as it is.
        self.ignores_origin = self._class.ignores_origin(self._options) and (
            not reference.has_metric or reference.as_vectors().metric.ignores_origin
        )
        by_gower = reference.metric_options.get("metric", "gower") == "gower"
        #: Whether it takes categories and missing values as they are, with no metric.
        self.takes_tables = self._class.takes == "tables"
        takes_mixed = self.takes_tables or (self._class.takes in _OF_ANY_ROWS and by_gower)
        self._needs_numbers = kind.has_missing_values and not takes_mixed
        if self._needs_numbers:
            self._check_numbers(kind, reference.rows, "reference")
        self._prepare(reference)

    def _prepare(self, reference: Reference) -> None:
        self.reference = reference
        self._eta: Eta | None = None
        #: The reference as the statistic sees it.
        self._seen = reference.about_origin() if self.ignores_origin else reference
        if self._sees_vectors:
            self.placed(reference.rows)  # This refuses any that are not whole.
            self._seen = reference.as_vectors()
        self.statistic = self._class.prepare(self._seen, self._options)
        self._check_weights(type(self.statistic), reference)
        self.exact = self.statistic.exact and (self.statistic.uses_law or reference.law is None)

    def _check_weights(self, statistic: type, reference: Reference) -> None:
        if reference.weights is not None and not honours_weights(statistic):
            able = [name for name, known in statistics().items() if honours_weights(known)]
            reference.refuse_weights(f"Statistic {self.name!r}, unlike {', '.join(able)},")

    def _check_numbers(self, kind: Kind, rows: Array, name: str) -> None:
        if not (reason := kind.why_no_coordinates(rows, name)):
            return
        if self._class.takes in _OF_ANY_ROWS:
            raise ValueError(f"This metric needs complete numbers, but {reason}. Use 'gower'.")
        classes: dict[str, Any] = {k: v for k, v in statistics().items() if isinstance(v, type)}
        able = [k for k, v in classes.items() if v.takes == "distances" and v.sizes[0] == 1]
        raise ValueError(
            f"Statistic {self.name!r} needs complete numbers, but {reason}. Mend the table, choose "
            f"with columns=, or use a statistic of distances: {', '.join(able)}."
        )

    def on(self, reference: Reference, settled: Mapping[str, Any] = {}) -> Scorer:
        """Return the same statistic, prepared afresh on another reference but for `settled`."""
        other = object.__new__(Scorer)
        vars(other).update(vars(self), _options={**self._options, **settled})
        other._prepare(reference)
        return other

    def inexact(self) -> Scorer:
        """Return the same statistic with ``exact=False``, if it has that option."""
        return self.on(self.reference, {"exact": False}) if "exact" in self._options else self

    def pooled(self, pattern: Array) -> Scorer:
        """Return the same statistic, prepared on the reference's rows and then the pattern's.

        Options that come from the data are chosen afresh, so that they favour no split.
        """
        return self.on(self.reference.pooled(pattern))

    def among(self, rows: Array) -> Scorer:
        """Return the same statistic, prepared on the rows with these numbers."""
        return self.on(self.reference.among(rows), self.statistic.settled)

    def without(self, rows: Array) -> Scorer:
        """Return the same statistic, prepared on the reference less these row numbers."""
        return self.on(self.reference.without(rows), self.statistic.settled)

    def fast_path(self, protocol: Callable[..., P]) -> P | None:
        """Return the statistic if it follows one of `depthkit.protocols`, and may do so here."""
        follows = _follows(type(self.statistic), protocol)
        usable = follows and not (protocol in _SHARE_A_FIT and self._fits_anew)
        return cast(P, self.statistic) if usable else None

    @property
    def refits_slowly(self) -> bool:
        """Whether `leave_one_out` may take folds, as a new fit for each row would be costly."""
        unknown = self.statistic.slow_fit is None and self.reference.size > _MOST_FITS_UNASKED
        return self._fits_anew or (unknown and not self.fast_path(protocols.QuickLeaveOneOut))

    @property
    def _fits_anew(self) -> bool:
        fitted_metric = self._seen.measures_rows and self._seen.metric.fitted
        return bool(self.statistic.slow_fit) or fitted_metric

    @property
    def is_unbounded(self) -> bool:
        """Whether the T of a point may be as large as any, so that it shows how far out that is."""
        return (self.statistic.bounds(1) or (0, math.inf))[1] == math.inf

    @property
    def fold_size(self) -> int:
        """How many rows go at a time when `leave_one_out` may take folds."""
        return self.reference.scheme.fold_size if self.refits_slowly else 1

    @property
    def tie_tolerance(self) -> float:
        """The relative difference within which two T tie."""
        return self._seen.tie_tolerance

    @property
    def origin(self) -> Array | float:
        """What to add to a location that the statistic gives."""
        return 0.0 if self._seen is self.reference else self.reference.origin

    def placed(self, points: Array) -> Array:
        """Return points as the statistic sees them: less the `origin`, or curves as vectors."""
        if self._needs_numbers:
            self._check_numbers(self.reference.kind, points, "points")
        if self._sees_vectors:
            return self.reference.kind.vectors(points, self.reference.metric_options, self.name)
        return points if self._seen is self.reference else self.reference.centred(points)

    def score(self, patterns: Array, *, own: bool = False) -> Scores:
        """Score a (k, n, d) array of patterns. `own` says that they are the reference's rows."""
        cost, task = self._cost(patterns.shape[1]), partial(scored, self.name, self.statistic)
        compute = partial(self._run, task, self.placed(patterns), cost, patterns)
        if own and (quick := self.fast_path(protocols.QuickOwnRows)):
            self.check_work(len(patterns), cost)
            task = partial(checked, self.name, lambda _: quick.score_own_rows())
            compute = partial(self._run, task, patterns, Cost(0))
        return Scores(patterns, compute, partial(self.statistic.constant, patterns.shape[1]))

    def depths(self, points: Array, *, own: bool = False) -> Array:
        """Return the depths of (q, d) points, under the statistic's own η."""
        return self.own_eta(self.score(points[:, None], own=own))

    def own_eta(self, scores: Scores) -> Array:
        """Turn the scores of points into depths, by the statistic's own η."""
        scores.computed()  # A plain function shows its η only by what it returns.
        if self._eta is None:
            self._eta = prepare_eta(*etas().resolve(self.statistic.default_eta(1)), self, {})
        return self._eta(scores)

    def leave_one_out(self, rows: Array | None = None, *, folds: bool = False) -> Scores:
        """Score reference rows (by default all) against the others.

        With `folds`, a statistic that is slow to prepare leaves out a tenth of the rows at a time.
        """
        if self.reference.law or self.reference.size < 2:
            raise ValueError("Leaving a row out needs a reference sample of at least two rows.")
        self.reference.refuse_weights("Leaving a row out")
        cost = self._cost(1)
        rows = np.arange(self.reference.size) if rows is None else rows
        points = self.reference.rows.take(rows, axis=0)[:, None]
        if quick := self.fast_path(protocols.QuickLeaveOneOut):
            task = partial(checked, self.name, quick.leave_one_out)
            compute = partial(self._run, task, rows, cost, points)
        elif folds and self.refits_slowly:
            compute = partial(self.leave_out_folds, rows)
        else:
            self.check_work(len(rows), cost)
            compute = partial(self._each_without_itself, rows)
        return Scores(points, compute, partial(self._constants_without, rows), rows)

    def _each_without_itself(self, rows: Array) -> Array:
        parts = np.full((2, len(rows)), np.nan)
        if same := self.fast_path(protocols.SameDirections):
            parts[:] = same.leave_out_with_same_directions(rows)
        left = rows[is_left := np.isnan(parts[0]), None]
        task = partial(self.refits, self._against_rest)
        parts[:, is_left] = self._run(task, left, None, self.reference.rows[left])
        return parts

    @one_job
    def splits(self, pattern: Array, count: int) -> tuple[float, Array]:
        """Pool a pattern with the reference, and score the given split and up to `count` others.

        The scores are T up to a constant that they all share.
        """
        self._cost(size := len(pattern))
        pool, groups = self.pooled(pattern), np.repeat([1, 0], [self.reference.size, size])
        every = pool.reference.scheme.regroupings(groups, count, self.reference.rng("splits", size))
        totals = np.concatenate([pool.score_splits(block.members(0)) for block in every])
        return totals[0], totals[1:]

    def refits(self, evaluate: Callable[[Scorer, Array], Any], sets: Array) -> Array:
        """Evaluate each set of rows by the statistic of the others. The last axis has the sets."""
        found = []
        for rows in sets:
            checkpoint()
            found.append(evaluate(self.without(rows), rows))
        return np.transpose(found)

    def score_splits(self, splits: Array) -> Array:
        """Score each (k, n) choice of rows against the others: T, up to one constant."""
        size = splits.shape[1]
        if quick := self.fast_path(protocols.QuickSplits):
            return self.over_splits(quick.score_splits, splits, size)
        self.check_work(len(splits), self._cost(size))
        return self._run(partial(self.refits, self._split_total), splits, None)

    def over_splits(self, task: Task, splits: Array, size: int) -> Array:
        """Run a task that takes the statistic's `split_cost` for each split."""
        return self._run(task, splits, self.statistic.split_cost(size))

    def score_groups(self, quick: protocols.QuickGroups, groupings: Groupings) -> Computed:
        """Score groupings of the rows by the statistic's own form for groups."""
        size = self.reference.size * (1 + len(groupings) // 200)
        self.check_work(size, self.statistic.cost(1))
        task = partial(checked, self.name, lambda _: quick.score_groups(groupings))
        return self._run(task, groupings.labels, Cost(0))[0]

    def score_candidates(
        self, values: Sequence[Any], points: Array, rows: Array | None = None
    ) -> Array:
        """Return the (2, C, q) varying parts and keys of a statistic with `QuickCandidates`."""
        statistic = cast(protocols.QuickCandidates, self.statistic)
        found = statistic.score_candidates(values, self.placed(points), rows)
        return np.array(found if isinstance(found, tuple) else (found, found))

    def null_scores(self, size: int, count: int) -> Iterator[Scores]:
        """Score up to `count` patterns that do come from the reference, some at a time.

        They are drawn from a distribution, or held out of a sample and scored against the rest.
        """
        reference = self.reference
        if reference.law:
            rng = reference.rng("null", size)
            for block in blocks(count, size * reference.dimension, 2**22):
                yield self.score(reference.law.patterns(block.stop - block.start, size, rng))
            return
        # Where the number of rows does not matter, one fit serves many sets.
        width = max(size, reference.size // 10 * self.statistic.size_free)
        fits = min(count, _MOST_SHARED_FITS if width >= 3 * size else _MOST_FITS)
        each = min(count // fits, math.comb(width, min(size, width - size, 9)))
        rng = reference.rng("tuples", size)
        for held in paced(reference.scheme.subsets(width, fits, rng)):
            shuffles = rng.permuted(np.tile(held, (-(-each // (width // size)), 1)), axis=1)
            sets = shuffles[:, : width - width % size].reshape(-1, size)[:each]
            yield self.without(held).score(reference.rows[sets])

    def check_work(self, count: int, cost: Cost | None) -> None:
        """Refuse work that is past the limit."""
        if cost and count * cost.seconds > WORK_LIMIT:
            raise ValueError(
                f"Statistic {self.name!r} would need about {count * cost.seconds / 3600:.2g} "
                f"hours for {count:,} queries against {self.reference.size:,} rows, past the limit "
                f"of {WORK_LIMIT / 3600:g}. {self.statistic.remedy or 'Use fewer rows or queries.'}"
            )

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

    @one_job
    def _run(
        self, task: Task, items: Array, cost: Cost | None, patterns: Array | None = None
    ) -> Array:
        """Run a task on items, which stand for these patterns, in the order that suits it."""
        if not len(items):
            return np.empty((2, 0))
        order = None
        worth_a_plan = cost and (len(items) > 1 or cost.seconds > 0.01)
        of_points = patterns is not None and patterns.shape[1] == 1
        together = worth_a_plan and of_points and self.fast_path(protocols.QuickTogether)
        if together and patterns is not None:
            order, cost = together.plan(self.placed(patterns[:, 0])) or (None, cost)
        self.check_work(len(items), cost)
        suggest(self.statistic.remedy)
        items = items if order is None else items[order]
        parts = self.reference._driver.run(
            task, items, cost, threaded=self.statistic.threaded, name=self.name
        )
        parts = parts if order is None else parts[:, np.argsort(order)]
        if np.isnan(parts).any():
            k = int(np.argwhere(np.isnan(parts))[0, -1])
            where = "a part of the sample" if patterns is None else describe(patterns[k], k)
            raise StatisticError(
                f"Statistic {self.name!r} gave NaN for {where}. Return a number, or inf for the "
                "worst fit."
            )
        return parts

    def _constants_without(self, rows: Array) -> float | Array:
        constants = self.statistic.constant(1, rows)
        if self._fits_anew and np.ndim(constants):
            return np.array([self.without(row).statistic.constant(1) for row in rows[:, None]])
        return constants

    def _against_rest(self, rest: Scorer, rows: Array) -> Array:
        return scored(self.name, rest.statistic, self._seen.rows[None, rows])[:, 0]

    def _split_total(self, rest: Scorer, rows: Array) -> Any:
        key = self._against_rest(rest, rows)[1]
        # The constants usually cancel, which keeps the precision of the key.
        return key + (rest.statistic.constant(len(rows)) - self.statistic.constant(len(rows)))

    @one_job
    def leave_out_folds(self, rows: Array, points: Array | None = None) -> Array:
        """Return the (2, k) varying parts and keys of reference rows, each without its fold.

        (k, 1, d) `points` take the rows' place.
        """
        points = self.reference.rows[rows, None] if points is None else points
        parts = np.empty((2, len(rows)))
        for fold, left_out in paced(self.reference.folds()):
            if (held := np.isin(rows, fold)).any():
                parts[:, held] = self.without(left_out).score(points[held]).computed()
        return parts


@cache
def _follows(kind: type, protocol: type) -> bool:
    """Only the class counts, so an instance may name its attributes as it likes."""
    methods = (name for name in vars(protocol) if not name.startswith("_"))
    return all(callable(getattr(kind, name, None)) for name in methods)
