"""The two entry points: `depth` for one call, and `Depth` for a prepared reference."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType
from typing import Any, TypeAlias

import numpy as np

from ._assemble import assemble
from ._driver import Driver
from ._eta import Eta
from ._functions import Projected
from ._lazy import is_lazy, lazily
from ._pipeline import Pipeline
from ._readers import Queries
from ._reference import Reference
from ._scorer import Scorer, Scores
from ._statistic import Statistic
from ._types import Array
from .rounding import lowered

StatisticLike: TypeAlias = str | Callable[..., Any] | type[Statistic] | Projected
EtaLike: TypeAlias = str | Callable[..., Any] | type[Eta] | None


def depth(
    points: Any,
    reference: Any = None,
    statistic: StatisticLike = "halfspace",
    *,
    eta: EtaLike = None,
    eta_options: Mapping[str, Any] | None = None,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Return the depth of each point: larger for a more typical one.

    Parameters
    ----------
    points : array or frame, (..., d)
        When d = 1, (q,) is q points. A Dask array or frame gives a lazy result.
    reference : array or frame, (m, d), or a distribution; optional
        By default the points themselves.
    statistic, eta, eta_options, rng, n_jobs, progress, **options
        As for `Depth`.

    Returns
    -------
    array of shape (...), a float for one point, or a Series for a frame

    Examples
    --------
    >>> import depthkit as dk
    >>> X = [[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]]
    >>> dk.depth(X)
    array([0.2, 0.2, 0.2, 0.2, 0.6])
    >>> dk.depth([1, 1], X, "mahalanobis")
    1.0
    """
    if isinstance(reference, str | Projected | type) or _is_function(reference):
        shown = repr(reference) if isinstance(reference, str) else "..."
        raise TypeError(
            "The second argument is the reference, not the statistic. For depths within X, "
            f"call dk.depth(X, statistic={shown})."
        )
    model = Depth(
        points if reference is None else reference,
        statistic,
        eta=eta,
        eta_options=eta_options,
        rng=rng,
        n_jobs=n_jobs,
        progress=progress,
        **options,
    )
    if reference is None and model.reference.law:
        raise TypeError("points must be data. Call dk.depth(points, distribution).")
    return model._points(points, own=reference is None or reference is points)


def _is_function(candidate: object) -> bool:
    return isinstance(candidate, FunctionType | partial)


class Depth:
    """A depth function, prepared once for a reference. It is immutable and thread-safe.

    A pickle of it is for sending work between processes of one version, not for storage.

    Parameters
    ----------
    reference : array or frame, (m, d) or (m,), or a distribution
        A sample, a SciPy distribution or a `NormalMixture`.
    statistic : str, function or Statistic subclass
        A name from `statistics`, or a function of ``(pattern, reference)``.
    eta : str, function or Eta subclass, optional
        A name from `etas`, or a decreasing function. By default the statistic's own.
    eta_options : dict, optional
    rng : int, Generator or None
        Seeds every direction, subset and draw. None asks for fresh ones.
    n_jobs : int, optional
        By default every core that the process may use.
    progress : bool, optional
        By default a bar shows only on long work in a terminal or notebook.
    **options
        The statistic's options, and `draws` for a distribution.

    Examples
    --------
    >>> import depthkit as dk
    >>> model = dk.Depth([1, 2, 3, 4, 5], "halfspace")
    >>> model([3, 9])
    array([0.6, 0. ])
    >>> model.pattern([[1, 3, 5], [4, 5]]).round(2)
    array([0.87, 0.4 ])
    """

    def __init__(
        self,
        reference: Any,
        statistic: StatisticLike = "halfspace",
        *,
        eta: EtaLike = None,
        eta_options: Mapping[str, Any] | None = None,
        rng: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        driver = Driver(n_jobs, progress)
        recipe, sample, self._reader, self._labels = assemble(
            reference, statistic, rng, driver, options
        )
        self._pipeline = Pipeline(Scorer(recipe, sample), eta, eta_options)

    def __call__(self, points: Any) -> Any:
        """Return the depth of each point of a (..., d) array or a frame."""
        return self._points(points)

    def statistic(self, points: Any) -> Any:
        """Return T, before η, for each point."""
        return self._points(points, raw=True)

    def pattern(self, patterns: Any) -> Any:
        """Return the depth of one (n, d) set of points, or of each of a list or array of them."""
        return self._patterns(patterns, raw=False)

    def pattern_statistic(self, patterns: Any) -> Any:
        """Return T, before η, for each pattern."""
        return self._patterns(patterns, raw=True)

    def leave_one_out(self) -> Any:
        """Return the depth of each reference row among the others."""
        depths = self.eta(self.scorer.leave_one_out())
        self._warn_if_level(depths, self.reference.rows, stacklevel=3)
        return shaped(depths, depths.shape, self._labels)

    def coordinates(self, points: Any) -> Array:
        """Return points as a clean (q, d) array, with the columns in the reference's order."""
        return self._reader.points(points).patterns[:, 0]

    def scores(self, patterns: Array) -> Scores:
        """Score a (k, n, d) array, with the keys that keep ties and far points in order."""
        return self.scorer.score(self._reader.patterns(patterns)[0][0].patterns)

    def eta(self, scores: Scores) -> Array:
        """Turn what `scorer` gives into depths."""
        return self._pipeline.depths(scores)

    @property
    def labels(self) -> Any:
        """The reference's index, if it came from pandas."""
        return self._labels

    @property
    def columns(self) -> Any:
        """The names of the reference's columns, if it was a frame."""
        return self._reader.columns

    @property
    def exact(self) -> bool:
        """False if directions, subsets or draws were sampled. It speaks of points, not patterns."""
        return self._pipeline.exact

    @property
    def settled(self) -> dict[str, Any]:
        """The options that the statistic chose from the data, such as a bandwidth."""
        return dict(self.scorer.statistic.settled)

    @property
    def reference(self) -> Reference:
        """The reference, as the statistic sees it."""
        return self.scorer.reference

    @property
    def scorer(self) -> Scorer:
        """The prepared statistic, as an η sees it."""
        return self._pipeline.scorer

    def __repr__(self) -> str:
        against = "a distribution" if self.reference.law else f"{self.reference.size:,} rows"
        return f"<Depth {self.scorer.name!r} against {against}>"

    def _points(self, points: Any, raw: bool = False, own: bool = False) -> Any:
        reference = self.reference
        if is_lazy(points):
            return lazily(partial(self._points, raw=raw), points, reference.rows.shape[1] > 1)
        if own:
            queries = Queries(reference.rows[:, None], (reference.size,), self._labels)
        else:
            queries = self._reader.points(points)
        values = self._pipeline.evaluate(queries.patterns, raw, own)
        if not raw:
            self._warn_if_level(values, queries.patterns[:, 0])
        return shaped(values, queries.shape, queries.labels)

    def _patterns(self, data: Any, raw: bool) -> Any:
        stacks, shape = self._reader.patterns(data)
        alike = defaultdict(list)
        for k, stack in enumerate(stacks):
            alike[stack.patterns.shape[1]].append(k)
        values = np.empty((len(stacks), len(stacks[0].patterns) if stacks else 0))
        for members in alike.values():
            patterns = np.concatenate([stacks[k].patterns for k in members])
            found = self._pipeline.evaluate(patterns, raw)
            values[members] = found.reshape(len(members), values.shape[1])
        return shaped(values, shape, None)

    def _warn_if_level(self, depths: Array, points: Array, stacklevel: int = 4) -> None:
        reference = self.reference
        if reference.law or len(depths) != reference.size or len(depths) < 20:
            return
        last = lowered(depths, 1e-9) <= depths.min()
        if 2 * np.count_nonzero(last) < len(depths):
            return
        rows = reference.find(points)
        # Copies of a few rows tie rightly.
        if (rows >= 0).all() and len(np.unique(rows[last])) >= 5:
            warnings.warn(
                f"{last.sum()} of the {len(depths)} rows share the least depth, so it cannot rank "
                f"them. eta='rank' orders them. {self.scorer.statistic.remedy}".strip(),
                UserWarning,
                stacklevel=stacklevel,
            )


def shaped(values: Array, shape: tuple[int, ...], labels: Any) -> Any:
    """A float, an array, or a Series if the data came from pandas."""
    if not shape:
        return float(values.item())
    if labels is None:
        return values.reshape(shape)
    import pandas

    return pandas.Series(values, index=labels)
