"""The two entry points: `depth` for one call, and `Depth` for a prepared reference."""

import copy
from collections.abc import Mapping
from functools import partial
from types import FunctionType, MappingProxyType
from typing import Any, cast

import numpy as np
lazy import pandas

from .._input.conditional import Conditional
from .._input.containers import labelled
from .._input.kind import Kind, Queries
from .._input.lazy import is_lazy, lazily
from .._input.reader import read_conditional, read_kind
from .._runtime.errors import StatisticError
from .._runtime.types import Array
from .._runtime.waits import one_job, warn
from ..laws import is_distribution
from ..protocols import Contributions
from ..rounding import lowered
from . import storage
from .arguments import Arguments, detached
from .eta import Eta, prepare_eta
from .reference import Reference
from .registry import (
    EtaLike,
    StatisticLike,
    etas,
    options_of,
    split_options,
    statistics,
    takes_metric,
    takes_objects,
)
from .scorer import Scorer
from .scores import Scores, describe
from .statistic import Lift


@one_job
def depth(
    points: Any,
    reference: Any = None,
    statistic: StatisticLike | None = None,
    *,
    columns: Any = None,
    given: Any = None,
    regressor: Any = None,
    sample_weight: Any = None,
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
    points : array or frame, (..., d), `Curves`, or any other `Kind`
        The points to score. When d = 1, (q,) is q points. A Dask array or frame gives a lazy
        result.
    reference : array or frame, (m, d), or a distribution; optional
        What the points are compared with. By default the points themselves.
    statistic : str, function, Statistic subclass or list, optional
        A name from `statistics`, a function of ``(pattern, reference)``, or a list to combine. By
        default "halfspace"; for curves "modified_band"; and with a `metric` "energy".
    columns : list, optional
        The columns to use, by name, or by position in an array. By default all but text labels.
    given : column name or list of them, optional
        Covariates: numbers, categories or dates, which may be missing. The depth is then that of
        the other columns' standardised residuals. By default there are none.
    regressor : scikit-learn regressor, optional
        Predicts the centres from the `given` columns, in place of the default robust additive
        model. It is cloned and cross-fitted. A ``FrozenEstimator`` is used as it is, and so must
        not have been fitted to these rows.
    sample_weight : (m,) array or Series, optional
        Frequency weights of the reference's rows, which need not be whole numbers. By default each
        is 1. A statistic or η that cannot use weights raises an error.
    eta : str, function or Eta subclass, optional
        The transform from the statistic to the depth: a name from `etas`, such as "rank" or
        "pvalue", or a decreasing function. By default the statistic's own.
    eta_options : dict, optional
        The options of `eta`, such as ``{"resamples": 99}``. By default there are none.
    rng : int, Generator or None, default 0
        Seeds every random direction, subset and draw. None gives different results on each call.
    n_jobs : int, optional
        The number of workers. By default every available core, or one for a Python function.
    progress : bool, optional
        Whether to show a progress bar. By default only for long work in a terminal or notebook.
    **options
        The statistic's options, such as `metric`, and `draws` for a distribution.

    Returns
    -------
    array of shape (...), a float for one point, or a Series for a frame

    See Also
    --------
    Depth : Prepares a reference once, and also scores sets of points.
    median : The deepest point.
    depthkit.learn.DepthOutlierDetector : Decides which rows are outliers.

    Examples
    --------
    >>> import depthkit as dk
    >>> X = [[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]]
    >>> dk.depth(X)
    array([0.2, 0.2, 0.2, 0.2, 0.6])
    >>> dk.depth([1, 1], X, "mahalanobis")
    1.0
    """
    if isinstance(reference, str | Lift | type | FunctionType | partial):
        shown = repr(reference) if isinstance(reference, str) else "..."
        raise TypeError(
            "The second argument is the reference, not the statistic. For depths within X, "
            f"call dk.depth(X, statistic={shown})."
        )
    model = Depth(
        points if reference is None else reference,
        statistic,
        columns=columns,
        given=given,
        regressor=regressor,
        sample_weight=sample_weight,
        eta=eta,
        eta_options=eta_options,
        rng=rng,
        n_jobs=n_jobs,
        progress=progress,
        **options,
    )
    if reference is None and model.reference.law:
        raise TypeError("points must be data. Call dk.depth(points, distribution).")
    own = sample_weight is None and (reference is None or reference is points)
    return model._points(points, own=own)


@storage.stored_in("depthkit")
class Depth:
    """A depth function, prepared once for a reference. It is immutable and thread-safe.

    A pickle of it holds its arguments and data, and opens in later releases.

    Parameters
    ----------
    reference : array or frame, (m, d) or (m,), `Curves`, any other `Kind`, or a distribution
        A sample, a SciPy distribution or a `NormalMixture`. A statistic of distances also takes
        categories, dates and missing values.
    statistic : str, function, Statistic subclass or list, optional
        A name from `statistics`, a function of ``(pattern, reference)``, or a list to combine. By
        default "halfspace"; for curves "modified_band"; and with a `metric` "energy".
    columns : list, optional
        The columns to use, by name, or by position in an array. By default all but text labels.
    given : column name or list of them, optional
        Covariates: numbers, categories or dates, which may be missing. The depth is then that of
        the other columns' standardised residuals. By default there are none.
    regressor : scikit-learn regressor, optional
        Predicts the centres from the `given` columns, in place of the default robust additive
        model. It is cloned and cross-fitted. A ``FrozenEstimator`` is used as it is, and so must
        not have been fitted to these rows.
    sample_weight : (m,) array or Series, optional
        Frequency weights of the reference's rows, which need not be whole numbers. By default each
        is 1. A statistic or η that cannot use weights raises an error.
    eta : str, function or Eta subclass, optional
        The transform from the statistic to the depth: a name from `etas`, such as "rank" or
        "pvalue", or a decreasing function. By default the statistic's own.
    eta_options : dict, optional
        The options of `eta`, such as ``{"resamples": 99}``. By default there are none.
    rng : int, Generator or None, default 0
        Seeds every random direction, subset and draw. None gives different results on each call.
    n_jobs : int, optional
        The number of workers. By default every available core, or one for a Python function.
    progress : bool, optional
        Whether to show a progress bar. By default only for long work in a terminal or notebook.
    **options
        The statistic's options, such as `metric`, and `draws` for a distribution.

    See Also
    --------
    depth : The same for one batch of points, in one call.
    region : The set that holds a stated fraction of new points.
    tune : Chooses a statistic's options.

    Examples
    --------
    >>> import depthkit as dk
    >>> model = dk.Depth([1, 2, 3, 4, 5], "halfspace")
    >>> model([3, 9])
    array([0.6, 0. ])
    >>> model.pattern([[1, 3, 5], [4, 5]]).round(2)
    array([0.87, 0.4 ])
    """

    @one_job
    def __init__(
        self,
        reference: Any,
        statistic: StatisticLike | None = None,
        *,
        columns: Any = None,
        given: Any = None,
        regressor: Any = None,
        sample_weight: Any = None,
        eta: EtaLike = None,
        eta_options: Mapping[str, Any] | None = None,
        rng: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(eta_options, Mapping | None):
            raise TypeError(f"eta_options must be a dict, not {eta_options!r}.")
        eta_options, options = (
            {key: detached(value) for key, value in each.items()}
            for each in (eta_options or {}, options)
        )
        reading = {"columns": columns, "given": given, "regressor": regressor}
        reference, statistic, options = read_for("depth", reference, statistic, options | reading)
        own, shared = split_options(statistic, options, is_distribution(reference))
        sample = Reference(
            reference,
            sample_weight=sample_weight,
            rng=rng,
            n_jobs=n_jobs,
            progress=progress,
            **shared,
        )
        self._arguments = Arguments(
            statistic, eta, eta_options, sample.seed, n_jobs, progress, options
        )
        self._scorer = Scorer(statistic, sample, own)
        self._etas: dict[str | None, tuple[str, Eta]] = {}
        self._exact = self._eta_for(self._scorer.statistic.sizes[0])[1].exact and self._scorer.exact

    def __call__(self, points: Any) -> Any:
        """Return the depth of each point of a (..., d) array or a frame.

        Parameters
        ----------
        points : array or frame, (..., d)
            The points, with the same columns as the reference.

        See Also
        --------
        pattern : The depth of a set of points as a whole.
        """
        return self._points(points)

    def statistic(self, points: Any) -> Any:
        """Return T, before η, for each point.

        Parameters
        ----------
        points : array or frame, (..., d)
            The points, with the same columns as the reference.

        See Also
        --------
        pattern_statistic : The same for sets of points.
        """
        return self._points(points, raw=True)

    def pattern(self, patterns: Any) -> Any:
        """Return the depth of one (n, d) set of points, or of each of a list or array of them.

        Parameters
        ----------
        patterns : (n, d) array or frame, (k, n, d) array, or a list of patterns
            Those in a list may differ in size.

        See Also
        --------
        pattern_statistic : The same before η.
        """
        return labelled(self.reference.kind.map_patterns(self._evaluate, patterns))

    def pattern_statistic(self, patterns: Any) -> Any:
        """Return T, before η, for each pattern.

        Parameters
        ----------
        patterns : (n, d) array or frame, (k, n, d) array, or a list of patterns
            Those in a list may differ in size.

        See Also
        --------
        pattern : The same after η.
        """
        return labelled(
            self.reference.kind.map_patterns(partial(self._evaluate, raw=True), patterns)
        )

    @one_job
    def explain(self, points: Any) -> Any:
        """Return a frame with each part's contribution to each point's T. A row sums to 1.

        The statistic must have parts, as one from `combined` has.

        Parameters
        ----------
        points : array or frame, (q, d)
            The points, with the same columns as the reference.

        See Also
        --------
        combined : Makes a statistic with parts.
        depthkit.learn.DepthOutlierDetector.explain : The contribution of each column.
        """
        if not (statistic := self.scorer.fast_path(Contributions)):
            raise ValueError(
                f"Statistic {self.scorer.name!r} has no parts. Those of dk.combined have. For the "
                "contribution of each column, use DepthOutlierDetector.explain."
            )
        patterns, _, labels = self.reference.kind.points(points)
        # The parts have names even for no points.
        some = patterns[:, 0] if len(patterns) else self.reference.rows[:1]
        parts = pandas.DataFrame(statistic.contributions(self.scorer.placed(some)))[: len(patterns)]
        return parts if labels is None else parts.set_axis(labels)

    @one_job
    def leave_one_out(self) -> Any:
        """Return the depth of each reference row among the others."""
        depths = self.eta(self.scorer.leave_one_out())
        self._warn_if_level(depths, self.reference.rows)
        return labelled(depths, self.labels)

    def coordinates(self, points: Any) -> Array:
        """Return points as a clean (q, d) array, with the columns in the reference's order.

        Parameters
        ----------
        points : array or frame, (..., d)
            The points, with the same columns as the reference.
        """
        return self.reference.kind.points(points).patterns[:, 0]

    def scores(self, patterns: Array) -> Scores:
        """Score a (k, n, d) array, with the keys that keep ties and far points in order.

        Parameters
        ----------
        patterns : (k, n, d) array
            k sets of n points each.

        See Also
        --------
        eta : Turns the result into depths.
        """
        return self.scorer.score(self.reference.kind.stack(patterns, "patterns").patterns)

    @one_job
    def eta(self, scores: Scores) -> Array:
        """Turn what `scorer` gives into depths.

        Parameters
        ----------
        scores : Scores
            The result of `scores`, or of a method of `scorer`.
        """
        if not len(scores.patterns):
            return np.empty(0)
        if self._arguments.eta is None or not self._etas[None][1].rescores:
            scores.computed()
        name, eta = self._eta_for(scores.size)
        depths = np.asarray(eta(scores), dtype=np.float64)
        if depths.shape != scores.patterns.shape[:1]:
            raise StatisticError(
                f"eta {name!r} gave shape {depths.shape} for {len(scores.patterns)} values of T. "
                "Return one depth for each."
            )
        if np.isnan(depths).any():
            k = int(np.isnan(depths).argmax())
            raise StatisticError(
                f"eta {name!r} gave NaN for {describe(scores.patterns[k], k)}, whose T is "
                f"{scores.total[k]:g}. Choose an eta that suits the statistic's range."
            )
        return depths

    @property
    def labels(self) -> Any:
        """The reference's index, if it came from pandas."""
        return None if self.reference._given is None else self.reference._given.labels

    @property
    def columns(self) -> Any:
        """The names of the reference's columns, if it was a frame."""
        return self.reference.columns

    @property
    def exact(self) -> bool:
        """Whether the depths of points use no sampled directions, subsets or draws."""
        return self._exact

    @property
    def options(self) -> Mapping[str, Any]:
        """The options that the user gave."""
        return MappingProxyType(self._arguments.options)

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
        return self._scorer

    def __repr__(self) -> str:
        rows = "rows" if self.reference.weights is None else "weighted rows"
        against = "a distribution" if self.reference.law else f"{self.reference.size:,} {rows}"
        against += self.reference.kind.columns_shown
        return f"<Depth {self.scorer.name!r} against {against}>"

    def __getstate__(self) -> dict[str, Any]:
        given, law = self.reference._given, self.reference.law
        arguments = self._arguments._asdict()
        arguments["statistic"] = statistics().storable(arguments["statistic"])
        arguments["eta"] = arguments["eta"] and etas().storable(arguments["eta"])
        return storage.stamped(
            arguments=arguments,
            sample=None if given is None else storage.packed(given),
            among=None if given is None else given._members,
            sample_weight=self.reference._given_weights,
            distribution=law and law.source,
            name=self.scorer.name,
            settled=self.settled,
            case=getattr(self.reference.kind, "case", None),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        same_release = storage.is_from_this_release(state, "Depth")
        data = storage.unpacked(state["sample"]) if state["sample"] else state["distribution"]
        arguments = state["arguments"] | {"sample_weight": state.get("sample_weight")}
        options = arguments.pop("options")
        if state.get("among") is not None:
            data = read_kind(data, options.get("metric")).among(state["among"])
        Depth.__init__(self, data, **arguments, **options)
        if not same_release and self.settled != state["settled"]:
            Depth.__init__(self, data, **arguments, **options | state["settled"])
        self._scorer.name = state["name"]
        if state.get("case") is not None:
            vars(self).update(vars(self._for_case(state["case"])))

    def __deepcopy__(self, memo: object) -> Depth:
        return self

    def _for_case(self, case: Array) -> Depth:
        """The same depth, of points that are only responses, for one encoded row of covariates."""
        other, scorer = object.__new__(Depth), copy.copy(self.scorer)
        scorer.reference = copy.copy(self.reference)
        scorer.reference.kind = cast(Conditional, self.reference.kind).at(case)
        vars(other).update(vars(self), _scorer=scorer)
        return other

    def _inexact(self) -> Depth:
        """The same depth with ``exact=False``, if its statistic has that option."""
        other = object.__new__(Depth)
        vars(other).update(vars(self), _scorer=self.scorer.inexact(), _etas={})
        other._eta_for(1)
        return other

    def _points(self, points: Any, raw: bool = False, own: bool = False) -> Any:
        reference = self.reference
        if is_lazy(points):
            return lazily(partial(_prepared, vars(self), raw), points, reference.kind._width > 1)
        patterns, shape, labels = (
            Queries(reference.rows[:, None], (reference.size,), self.labels)
            if own
            else reference.kind.points(points)
        )
        values = self._evaluate(patterns, raw, own)
        if not raw:
            self._warn_if_level(values, patterns[:, 0])
        return labelled(values.reshape(shape), labels)

    def _at(self, rows: Array) -> Array:
        """The depths of (..., d) rows that are encoded already."""
        points = self.reference.kind.snapped(rows).reshape(-1, 1, rows.shape[-1])
        return self._evaluate(points).reshape(rows.shape[:-1])

    def _evaluate(self, patterns: Array, raw: bool = False, own: bool = False) -> Array:
        scores = self.scorer.score(patterns, own=own)
        return scores.total if raw else self.eta(scores)

    def _eta_for(self, size: int) -> tuple[str, Eta]:
        statistic, choice = self.scorer.statistic, self._arguments.eta
        # A plain function shows its default η only by what it returns.
        default = statistic.default_eta(size) if choice is None else None
        if default not in self._etas:
            name, target = etas().resolve(default or choice)
            eta = prepare_eta(name, target, self.scorer, self._arguments.eta_options)
            self._etas[default] = name, eta
        name, eta = self._etas[default]
        bounds = None if default else statistic.bounds(size)
        if bounds and (bounds[0] < eta.domain[0] or bounds[1] > eta.domain[1]):
            raise ValueError(
                f"eta {name!r} suits T from {eta.domain[0]:g} to {eta.domain[1]:g}, but statistic "
                f"{self.scorer.name!r} ranges from {bounds[0]:g} to {bounds[1]:g}. Use "
                f"eta={statistic.default_eta(size)!r}, or 'rank' or 'pvalue', which suit any range."
            )
        return name, eta

    def _warn_if_level(self, depths: Array, points: Array) -> None:
        reference = self.reference
        if reference.law or len(depths) != reference.size or len(depths) < 20:
            return
        last = lowered(depths, 1e-9) <= depths.min()
        if 2 * np.count_nonzero(last) < len(depths):
            return
        rows = reference.find(points)
        # Copies of a few rows tie rightly.
        if (rows >= 0).all() and len(np.unique(rows[last])) >= 5:
            hint = "eta='rank' orders them. " * (reference.weights is None)
            warn(
                f"{last.sum()} of the {len(depths)} rows share the least depth, so it cannot rank "
                f"them. {hint}{self.scorer.statistic.remedy}".strip()
            )


def _prepared(parts: dict[str, Any], raw: bool, points: Any) -> Any:
    """Workers get a depth's prepared parts. A pickle of the whole would prepare them again."""
    model = object.__new__(Depth)
    vars(model).update(parts)
    return model._points(points, raw)


def read_for(
    tool: str, data: Any, statistic: Any, options: Mapping[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """Read a sample, and put the tool's default for its kind in place of "auto".

    `columns`, `given` and `regressor` stay among the options only if they are the statistic's own.
    """
    metric, names = options.get("metric"), ("columns", "given", "regressor")
    likely = Kind.chosen(statistic, tool, metric)
    reading = {name: options[name] for name in names if options.get(name) is not None}
    own = options_of(statistics().resolve(likely)[1], [*reading, ""]) if reading else []
    # A function of any keywords must not swallow the covariates.
    own = [name for name in own if "" not in own or [*reading] == [name] == ["columns"]]
    options = {k: v for k, v in options.items() if k not in names or k in own}
    columns, given, regressor = (None if name in own else reading.get(name) for name in names)
    is_conditional = given is not None or regressor is not None
    if is_distribution(data) or is_lazy(data):
        for name in set(reading) - set(own):
            raise ValueError(f"{name}= is for the columns of a sample that is in memory.")
        return data, likely, options
    measure, objects = metric if takes_metric(likely) else None, takes_objects(likely)
    if is_conditional:
        kind: Kind = read_conditional(
            data, given, regressor, measure, "reference", columns, row_numbers=tool != "chart"
        )
    else:
        kind = read_kind(data, measure, objects, "reference", columns, row_numbers=tool != "chart")
    statistic = kind.chosen(statistic, tool, metric)
    return kind.in_columns() if _goes_by_column(statistic) else kind, statistic, options


def _goes_by_column(statistic: Any) -> bool:
    """Whether a statistic, or any part of it, may treat each column on its own."""
    target = statistics().resolve(statistic)[1]
    if isinstance(target, Lift):
        return any(map(_goes_by_column, target.inner))
    return getattr(target, "takes", None) in ("tables", "curves", "any")
