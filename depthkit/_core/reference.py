"""The sample or distribution that a statistic compares patterns with."""

import zlib
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from .. import options
from .._input.conditional import Conditional
from .._input.kind import Kind
from .._input.lattice import Lattice
from .._input.lazy import is_lazy
from .._input.reader import kind_of, read_kind
from .._input.row_index import RowIndex, without_nan
from .._input.sample_weight import read_weights
from .._runtime.checks import read_only
from .._runtime.chunks import Cost, Task
from .._runtime.driver import Driver
from .._runtime.types import Array
from ..distances import Metric
from ..grid import Grid
from ..laws import Law, is_distribution
from ..rounding import TIE_TOLERANCE, Rounding, robust_scale
from ..whitening import Whitening, bulk
from .arguments import seed_of
from .resampling import Exchangeable

# What a reference of other rows takes over from the one that it is made of.
_SETTINGS = ("seed", "draws", "metric_options", "kind", "stretch", "_driver", "_lattice")
_MOST_REPEATED_CELLS = 2**20
# So many draws show which values a discrete distribution takes.
_DRAWS_FOR_A_LATTICE = 100


class Reference:
    """What a `Statistic` is built from. `Depth` makes it.

    Parameters
    ----------
    data, sample_weight, rng, n_jobs, progress
        As for `Depth`.
    draws : int
        The size of the sample that stands for a distribution.
    **metric_options
        `metric` and its parameters.

    Attributes
    ----------
    rows : (m, d) array
        The read-only sample. For a distribution it is a Monte Carlo sample, drawn on first use.
    weights : (m,) array or None
        The rows' weights, all positive: a row of weight 0 is not among the `rows`.
    law : Law or None
        The distribution, if the reference is one.
    kind : Kind
        How the data were read and encoded.
    scheme : Exchangeable
        Which rows may take each other's place, in permutations and folds.
    metric : Metric
        The user's metric, or the Euclidean one.
    rounding : Rounding
        How much rounding the inputs carry.

    Examples
    --------
    >>> import depthkit as dk
    >>> reference = dk.Reference([[0, 0], [1, 0], [0, 1]])
    >>> reference.size, reference.dimension, reference.without([0]).size
    (3, 2, 2)
    """

    weights: Array | None = None
    _given_weights: Array | None = None

    def __init__(
        self,
        data: Any,
        *,
        sample_weight: Any = None,
        rng: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        draws: int = 10_000,
        **metric_options: Any,
    ) -> None:
        if is_lazy(data):
            raise TypeError(
                "The reference must fit in memory: pass reference.compute(), or a sample of it."
            )
        self.seed, self._driver = seed_of(rng), Driver(n_jobs, progress)
        self.draws = options.count("draws", draws, least=2)
        # SciPy's metrics take None for a parameter that they should estimate.
        self.metric_options = {k: v for k, v in metric_options.items() if v is not None}
        self.law = Law(data) if is_distribution(data) else None
        self.sample: Array | None = None
        #: If the rows are curves that `as_vectors` weighted, the factor on each column.
        self.stretch: Array | None = None
        metric = metric_options.get("metric")
        if self.law is None:
            self.kind = read_kind(data, metric)
            self.sample = self.kind.rows
        elif kind_of(np.zeros(1), metric).has_coordinates:
            self.kind = Kind.of_rows(np.zeros((1, self.law.dimension)))
            if self.law.discrete:
                self.kind = Kind(self.law.sample(_DRAWS_FOR_A_LATTICE, self.rng("lattice")))
        else:
            raise ValueError("Precomputed distances need a matrix as the reference.")
        # The data as they were given, which a stored model holds.
        self._given: Kind | None = None if self.law else self.kind
        if sample_weight is not None:
            self._weigh(sample_weight)
        self._lattice: Lattice | None = None if self.law else self.kind.lattice

    def _weigh(self, sample_weight: Any) -> None:
        kind = self.kind
        if isinstance(kind, Conditional):
            raise ValueError("The model of the given covariates cannot honour sample_weight.")
        if self.law or kind.has_missing_values:
            these = "a distribution" if self.law else kind.noun
            raise ValueError(
                f"sample_weight is for the rows of a table of numbers, not for {these}."
            )
        weights = self._given_weights = read_weights(sample_weight, self.size, kind.labels)
        kept = np.flatnonzero(weights)
        if len(kept) < len(weights):  # Read afresh, so that a dropped row has no say in the ties.
            self.kind = kind[kept] if kind.has_coordinates else kind.among(kept)
        self.weights, self.sample = read_only(weights[kept]), self.kind.rows
        if self.metric_options and self.metric.fitted:
            self.refuse_weights("A metric that is fitted to the rows")

    def refuse_weights(self, subject: str) -> None:
        """Raise an error, if the rows have weights, that says what cannot honour them."""
        if self.weights is not None:
            raise ValueError(
                f"{subject} cannot honour sample_weight. If the weights count copies, repeat the "
                "rows instead."
            )

    @cached_property
    def copies(self) -> Array | None:
        """How many rows each stands for: the weights, scaled up to a sum of m if they have less."""
        weights = self.weights
        if weights is None or weights.sum() >= len(weights):
            return weights
        return np.asarray(weights / weights.mean())

    @property
    def total(self) -> float:
        """The sum of the `copies`, or m."""
        return self.size if self.copies is None else float(self.copies.sum())

    @cached_property
    def repeated(self) -> Reference:
        """The rows without weights, but repeated: for choices such as a bandwidth or a guess.

        Weights that are not small whole numbers give a systematic sample instead.
        """
        if self.weights is None:
            return self
        repeats = self._repeats
        if repeats is None:
            reached = self.weights.cumsum() * (max(self.size, 2000) / self.weights.sum())
            repeats = np.diff(reached.round(), prepend=0).astype(np.intp)
        return self.unweighted(np.repeat(self.rows, repeats, axis=0))

    @cached_property
    def _repeats(self) -> Array | None:
        assert self.copies is not None
        few = self.total <= max(_MOST_REPEATED_CELLS / self.dimension, 4 * self.size)
        whole = np.maximum(self.copies.round(), 1)
        return whole.astype(np.intp) if few and np.allclose(whole, self.copies, 1e-12, 0) else None

    @cached_property
    def rows(self) -> Array:
        rows = self.law.sample(self.draws, self.rng("draws")) if self.law else self.sample
        assert rows is not None
        rows.flags.writeable = False
        return rows

    @property
    def size(self) -> int:
        """The number of rows, m."""
        return self.draws if self.sample is None else len(self.sample)

    @property
    def dimension(self) -> int:
        """The number of columns, d."""
        return self.law.dimension if self.law else self.rows.shape[1]

    @property
    def columns(self) -> list[Hashable] | None:
        """The names of the columns, if the data were a frame."""
        return self.kind.columns

    @property
    def has_curves(self) -> bool:
        """Whether the rows are curves, which may hold NaN."""
        return self.kind.grid is not None

    @cached_property
    def grid(self) -> Grid:
        """How a row holds a curve. The columns of a plain table are even times."""
        return self.kind.grid or Grid(np.arange(self.dimension, dtype=float), 1)

    @property
    def has_coordinates(self) -> bool:
        """Whether the rows are places in space, rather than objects or precomputed distances."""
        return self.kind.has_coordinates

    def need_coordinates(self, purpose: str, hint: str = "") -> None:
        """Refuse curves, objects and precomputed distances."""
        if not self.has_coordinates:
            raise ValueError(f"{purpose} needs coordinates, not {self.kind.noun}. {hint}".strip())

    @cached_property
    def steps(self) -> Array:
        """The step that each column was rounded to, or 0."""
        return self.kind.steps

    @cached_property
    def scheme(self) -> Exchangeable:
        return Exchangeable(self.size)

    def folds(self, singly: bool = False) -> list[tuple[Array, Array]]:
        """Return the rows to score, and the rows to leave out, for ten folds or for each row."""
        return self.scheme.folds(self.rng("folds"), singly)

    @property
    def has_metric(self) -> bool:
        """Whether the user or the kind of data gave a metric."""
        return bool(self.metric_options) or self.kind.has_metric

    @property
    def has_usual_metric(self) -> bool:
        """Whether the metric is the plain Euclidean one."""
        return not self.has_metric or self.metric_options == {"metric": "euclidean"}

    @property
    def measures_rows(self) -> bool:
        """Whether there is a metric that applies to the rows as they are, not as `vectors`."""
        return self.has_metric and not self.has_curves

    @property
    def law_on_line(self) -> Law | None:
        """The distribution, if it has a distribution function and the metric is the usual one."""
        return self.law if self.law and self.law.on_line and self.has_usual_metric else None

    @cached_property
    def rounding(self) -> Rounding:
        return self.kind.rounding(self.rows)

    @cached_property
    def metric(self) -> Metric:
        return self.kind.metric(self.rows, self.metric_options)

    @cached_property
    def tie_tolerance(self) -> float:
        """The relative difference within which two T tie. Far data carry more rounding."""
        if self.law or not self.has_coordinates:
            return TIE_TOLERANCE
        centre, scale = robust_scale(self.rows, self.rounding)
        error = 64 * (self.rounding(centre) / scale).max()
        if error <= TIE_TOLERANCE:
            return TIE_TOLERANCE
        # A gross outlier may swell every T, but not the rounding in their differences.
        with np.errstate(over="ignore"):
            swelling = max((np.abs(self.rows - centre) / scale).mean() / 10, 1)
        return float(np.clip(error / swelling, TIE_TOLERANCE, 1e-7))

    @cached_property
    def bulk(self) -> Array:
        """Marks the rows that are not gross outliers."""
        if self.weights is None:
            return bulk(self.rows, self.rounding)
        repeats = self._repeats
        if repeats is None:  # Even the lightest row must be tested.
            repeats = np.maximum((self.weights / self.weights.mean()).round(), 1).astype(np.intp)
        marks = self.unweighted(np.repeat(self.rows, repeats, axis=0)).bulk
        return np.logical_or.reduceat(marks, repeats.cumsum() - repeats)

    def whitening(self, robust: bool = False) -> Whitening:
        """Return the whitening by the distribution's own moments, or else by the sample's.

        With `robust`, those are the moments of the `bulk`.
        """
        moments = self.law.moments() if self.law else None
        if moments and (not robust or np.isfinite(moments[1]).all()):
            return Whitening.of_moments(*moments)
        kept = self.bulk if robust and not self.bulk.all() else slice(None)
        copies = None if self.copies is None else self.copies[kept]
        return Whitening(self.rows[kept], self.rounding, copies=copies)

    @property
    def origin(self) -> Array | float:
        """Where `centred` measures from: 0, but for columns whose offset would blur their ties."""
        return self._lattice.centre if self._lattice else 0.0

    def centred(self, points: Array) -> Array:
        """Return points less the `origin`, and less the rounding that came with it."""
        return self._lattice.centred(points) if self._lattice else points

    def about_origin(self) -> Reference:
        """Return the reference of the `centred` rows."""
        if not (self._lattice and self._lattice.is_far):
            return self
        return self._derived(self.centred(self.rows), _lattice=None, weights=self.weights)

    def vectors(self, rows: Array) -> Array:
        """Return curves with missing values bridged, and weighted so that distances are integrals.

        Any other rows stay as they are.
        """
        return self.kind.vectors(rows, self.metric_options)

    def as_vectors(self) -> Reference:
        """Return the reference of those `vectors`, or this one if they are its rows."""
        if (stretch := self.kind.stretch(self.metric_options)) is None:
            return self
        rows = self.vectors(self.rows)
        return self._derived(rows, kind=Kind.of_rows(rows), stretch=stretch)

    def of_points(self, rows: Array) -> Reference:
        """Return a reference of (m, d) coordinates, with the same seed, metric and workers."""
        return self.of_kind(Kind(rows))

    def of_kind(self, kind: Kind) -> Reference:
        """Return the reference of another sample, with the same seed, metric and workers."""
        return self._derived(kind.rows, kind=kind, _lattice=kind.lattice, stretch=None)

    def without_metric(self) -> Reference:
        """Return the same reference, for a statistic that takes no metric."""
        if not self.metric_options:
            return self
        return self._derived(self.sample, law=self.law, metric_options={}, scheme=self.scheme)

    def map(self, task: Task, items: Array, cost: Cost, name: str | None = None) -> Array:
        """Run a task over chunks of items on the user's workers, or in place if this is one.

        The results join along their last axis. With a `name` it is the main work of a call, and
        gets the progress bar.
        """
        if name:
            return self._driver.run(task, items, cost, threaded=True, name=name)
        return self._driver.run_part(task, items, cost)

    def rng(self, purpose: str, *keys: int) -> np.random.Generator:
        """Return a generator that depends only on the user's seed, the purpose and the keys."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), *keys])

    def with_rows(self, rows: Array) -> Reference:
        """Return a reference of other rows, with the same seed and metric."""
        other = self._derived(rows)
        if self.measures_rows and not self.metric.fitted:
            other.metric = self.metric
        return other

    def unweighted(self, rows: Array) -> Reference:
        """Return a reference of these rows with no weights, for a caller that has its own."""
        return self._derived(rows, weights=None)

    def of(self, distribution: Any) -> Reference:
        """Return the reference of another distribution, with the same seed, metric and draws."""
        law = distribution if isinstance(distribution, Law) else Law(distribution)
        return self._derived(None, law=law)

    def among(self, rows: Array) -> Reference:
        """Return the reference of the rows with the given numbers."""
        other = self.with_rows(self.rows.take(rows, axis=0))
        other.scheme = self.scheme.among(rows)
        # A gross outlier stays one, unless little else is left.
        if "bulk" in vars(self) and 2 * np.count_nonzero(self.bulk[rows]) > len(rows):
            other.bulk = self.bulk[rows]
        return other

    def without(self, rows: Array | list[int]) -> Reference:
        """Return the reference less the rows with the given numbers."""
        return self.among(np.delete(np.arange(self.size), rows))

    def pooled(self, pattern: Array) -> Reference:
        """Return the reference's rows followed by a pattern's."""
        if not self.measures_rows:
            return self.with_rows(np.concatenate([self.rows, pattern]))
        rows, metric = self.metric.pool(self.rows, pattern)
        other = self.with_rows(rows)
        if not metric.fitted:
            other.metric = metric
        return other

    def find(self, points: Array) -> Array:
        """Return the number of the first row that each point equals, or −1."""
        if self.sample is None:
            return np.full(len(points), -1)
        return self._index.find(self._identities(points))

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self._identities(self.rows))

    def _identities(self, rows: Array) -> Array:
        incomplete = self.kind.has_missing_values
        return without_nan(rows) if incomplete else self.metric.identities(rows, self.size)

    def _derived(self, rows: Array | None, **changes: Any) -> Reference:
        if "weights" not in changes:
            self.refuse_weights("Resampling the rows")
        other = object.__new__(Reference)
        settings = {name: getattr(self, name) for name in _SETTINGS}
        vars(other).update(settings | {"sample": rows, "law": None, "_given": None} | changes)
        return other
