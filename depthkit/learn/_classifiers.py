"""The maximum-depth classifier and the DD-classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .. import options as check
from .._core.registry import EtaLike, StatisticLike
from .._core.storage import stored_in
from .._input.tables import read_table
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, paced, suggest
from ._base import SupervisedEstimator, read_classes
from ._classes import Nearness, Reading, leaders, settle
from ._separator import Separator, choose_separator

# As a log of odds. Without a bound, one wild row would outvote the rest of its pattern.
_MOST_EVIDENCE_OF_A_ROW = 3


class _Classifier(ClassifierMixin, SupervisedEstimator, ABC):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        """Prepare a depth for each class, and the rule that compares them.

        Parameters
        ----------
        X : array, frame or Curves
            The training rows.
        y : (m,) labels
            The class of each row.

        See Also
        --------
        predict : Classifies new rows.
        """
        return self._fit(X, y)

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        super()._prepare(rows, y, choices)
        self._nearness = Nearness(self._kind, self._classes, self._keywords.get("metric"))

    def _reading(self, patterns: Array) -> Reading:
        return self._depths(patterns)

    @abstractmethod
    def _leaders(self, reading: Reading) -> Array:
        """Mark the classes that the depths favour equally."""

    @abstractmethod
    def _margins(self, reading: Reading) -> Array:
        """How much the depths favour each class, on a bounded scale."""

    @one_job
    def decision_function(self, X: Any) -> Array:
        """Return a score for each row and class, which is greatest for the predicted class.

        For two classes it is one score, positive for the second. It is not a probability.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        predict : The class with the greatest score.
        """
        patterns = self._read(X)[:, None]
        reading = self._reading(patterns)
        scores = self._margins(reading)
        # The predicted class leads also where the depths leave it open.
        chosen = np.arange(len(scores)), self._choose(reading, patterns)
        scores[chosen] = scores.max(axis=1) + 1e-9
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return the class of each row.

        An inconclusive case goes to the tied class with the least T, and if that ties too, to the
        one whose three nearest rows are closest in standardised columns.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        inconclusive : Marks the rows whose depths tie.
        """
        return self._predict(self._read(X)[:, None])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Return the fraction of the rows whose class is predicted rightly.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.
        y : (q,) labels
            The true class of each row.
        sample_weight : (q,) array, optional
            The weight of each row. By default they are equal.

        See Also
        --------
        predict : The predicted classes.
        """
        if sample_weight is not None:
            sample_weight = read_table(sample_weight, "sample_weight").values
        return super().score(X, read_classes(y, X), sample_weight)

    def inconclusive(self, X: Any) -> Array:
        """Return whether the depths alone leave each row's class open.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        predict : Breaks these ties.
        """
        return self._inconclusive(self._read(X)[:, None])

    @one_job
    def _predict(self, patterns: Array) -> Computed:
        return self.classes_[self._choose(self._reading(patterns), patterns)]

    def _choose(self, reading: Reading, patterns: Array) -> Array:
        among = self._leaders(reading)
        return settle(among, reading.keys, self._depths.tie_tolerance, patterns, self._nearness)

    @one_job
    def _inconclusive(self, patterns: Array) -> Computed:
        return self._leaders(self._reading(patterns)).sum(axis=1) > 1


@stored_in("depthkit.learn")
class MaxDepthClassifier(_Classifier):
    """Gives a point, or a set of points, to the class in which it is deepest.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, default "auto"
        "auto" picks a regularised Mahalanobis or likelihood depth by cross-validation. With a
        `metric` among the `options` it is "neighbors".
    eta : str, function or Eta subclass, optional
        "rank" makes the classes' depths comparable. With the `eta_options` ``leave_out=False``
        it is the rule of Dong and Lee.
    options : dict, optional
        The statistic's options, and `eta_options`.
    priors : (classes,) array, dict, Series or "empirical", optional
        Weights on the depths, which are equal by default. Unequal ones need depths ≥ 0. With
        "auto" and no `eta` they weigh the densities behind the depths, as in Bayes's rule.
    columns : list, optional
        Those to use. By default all but labels and row numbers.
    random_state : int, RandomState or None, default 0
        Seeds any folds, and any directions that the statistic draws.
    n_jobs : int, optional
        By default every core that the process may use.

    See Also
    --------
    DDClassifier : Learns the boundary between the classes' depths.

    Examples
    --------
    >>> model = MaxDepthClassifier("halfspace").fit([[1], [2], [3], [7], [8]], list("aaabb"))
    >>> model.predict([[2], [20]]), model.inconclusive([[2], [20]])
    (array(['a', 'b'], dtype='<U1'), array([False,  True]))
    """

    # Distances are compared as they are. On each class's own scale, a wide class would win.
    _eta_with_a_metric = "reciprocal"

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        priors: Any = None,
        columns: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic,
            eta=eta,
            options=options,
            columns=columns,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.priors = priors

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        self._rule = "deepest" if self.eta else "bayes"
        if choices:  # A stored depth was chosen for its rule, which older files tie to the priors.
            self._rule = choices.get("rule", "deepest" if self.priors is None else self._rule)
        super()._prepare(rows, y, choices)
        self.priors_, self._log_densities = self._read_priors(np.bincount(self._classes)), None
        if self._automatic and not self.eta:
            self._log_densities = self._automatic.log_densities(self.choice_)

    def _choices(self) -> dict[str, Any]:
        return super()._choices() | {"rule": self._rule}

    def _reading(self, patterns: Array) -> Reading:
        """With "auto", classes are compared by the likelihood of the rows.

        Mahalanobis depth favours a wide class, falls so slowly that a prior would outweigh any
        distance, and sees only the mean of a pattern.
        """
        count, size, width = patterns.shape
        if not self._log_densities or (size == 1 and self._rule != "bayes"):
            return self._depths(patterns)
        keys = self._depths(patterns.reshape(-1, 1, width)).keys.clip(None, 1e290)
        logs = self._log_densities(keys)
        if size > 1:
            logs = np.maximum(logs - logs.max(axis=1, keepdims=True), -_MOST_EVIDENCE_OF_A_ROW)
        logs = logs.reshape(count, size, len(self.classes_)).sum(axis=1)
        return Reading(np.exp(logs - logs.max(axis=1, keepdims=True)), -logs)

    def predict_pattern(self, patterns: Any) -> Any:
        """Return the class of one (n, d) set of points that share a class, or of each of many.

        Parameters
        ----------
        patterns : (n, d) array, or several
            Sets of points. The points of each set are known to share a class.

        See Also
        --------
        predict : Classifies each point on its own.
        """
        return self._each_pattern(patterns, self._predict)

    def inconclusive_pattern(self, patterns: Any) -> Any:
        """Return whether the depths alone leave each pattern's class open.

        Parameters
        ----------
        patterns : (n, d) array, or several
            Sets of points. The points of each set are known to share a class.

        See Also
        --------
        predict_pattern : Breaks these ties.
        """
        return self._each_pattern(patterns, self._inconclusive)

    @one_job
    def _each_pattern(self, patterns: Any, evaluate: Any) -> Any:
        check_is_fitted(self)
        return self._kind.map_patterns(evaluate, patterns)[()]

    def _leaders(self, reading: Reading) -> Array:
        if not np.ptp(self.priors_):
            return leaders(reading.depths, self._depths.tie_tolerance)
        if (reading.depths < 0).any():
            raise ValueError("priors cannot weigh negative depths. Use eta='rank'.")
        possible = np.broadcast_to(self.priors_ > 0, reading.depths.shape)
        return leaders(self._merits(reading), self._depths.tie_tolerance, possible)

    def _merits(self, reading: Reading) -> Computed:
        return reading.depths.clip(-1e300, 1e300) * self.priors_

    def _margins(self, reading: Reading) -> Computed:
        merits = self._merits(reading)
        return merits / np.maximum(np.abs(merits).sum(axis=1, keepdims=True), 1e-300)

    def _read_priors(self, counts: Array) -> Computed:
        priors = self.priors
        if isinstance(priors, str):
            check.choice("priors", priors, ["empirical"])
            priors = counts
        elif hasattr(priors, "keys"):
            priors = [priors.get(label, -1) for label in self.classes_.tolist()]
        weights = np.ones(len(counts)) if priors is None else check.numbers("priors", priors)
        if weights.shape != counts.shape or (weights < 0).any() or not weights.any():
            raise ValueError(
                f"priors must be one weight ≥ 0 for each of {self.classes_}, not {self.priors!r}."
            )
        return weights / weights.sum()


@stored_in("depthkit.learn")
class DDClassifier(_Classifier):
    """Separates each two classes by a polynomial through the origin of their DD-plot, then votes.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, default "auto"
        "auto" picks a regularised Mahalanobis or likelihood depth by cross-validation. With a
        `metric` among the `options` it is "neighbors".
    eta : str, function or Eta subclass, optional
        As for `Depth`. By default the statistic's own.
    options : dict, optional
        The statistic's options, and `eta_options`.
    degree : int, optional
        By default cross-validation picks 1, 2 or 3.
    columns : list, optional
        Those to use. By default all but labels and row numbers.
    random_state : int, RandomState or None, default 0
        Seeds any folds, and any directions that the statistic draws.
    n_jobs : int, optional
        By default every core that the process may use.

    Attributes
    ----------
    separators_ : dict
        For each pair of class numbers, the polynomial, with `.degree`, `.argument` and `.curve`.

    See Also
    --------
    MaxDepthClassifier : Takes the deepest class, with no boundary to learn.
    depthkit.plot.dd_plot : Draws the depths and the polynomial.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> DDClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        degree: int | None = None,
        columns: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic,
            eta=eta,
            options=options,
            columns=columns,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.degree = degree

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        top = 3 if self.degree is None else check.count("degree", self.degree, most=10)
        super()._prepare(rows, y, choices)
        self.separators_ = {
            pair: Separator(**parts) for pair, parts in choices.get("separators", {}).items()
        }
        if not choices:
            self._separate(self._training_reading(rows).depths, range(self.degree or 1, top + 1))

    def _choices(self) -> dict[str, Any]:
        separators = {pair: separator._asdict() for pair, separator in self.separators_.items()}
        return super()._choices() | {"separators": separators}

    def _separate(self, depths: Array, degrees: range) -> None:
        """Fit to the training rows' depths, each of them without itself."""
        classes, seed = self._classes, self._keywords["rng"]
        if (depths < 0).any():
            raise ValueError("A separator through the origin needs depths ≥ 0. Use eta='rank'.")
        # Pairs are ordered by their first rows, so that renaming the classes changes nothing.
        pairs = list(combinations(np.argsort(self._nearness.first_rows).tolist(), 2))
        suggest(f"MaxDepthClassifier needs no separator for each of {len(pairs)} pairs of classes.")
        for first, second in paced(pairs):
            chosen = (classes == first) | (classes == second)
            plot, rng = depths[chosen][:, [first, second]], np.random.default_rng(seed)
            separator = choose_separator(plot, classes[chosen] == second, degrees, rng)
            if first > second:
                first, second, separator = (
                    second,
                    first,
                    separator._replace(argument=1 - separator.argument),
                )
            self.separators_[first, second] = separator

    def _leaders(self, reading: Reading) -> Array:
        return leaders(self._tally(reading, Separator.side), 0)

    def _margins(self, reading: Reading) -> Computed:
        # Together the margins weigh less than one vote.
        margins = self._tally(reading, Separator.margin) / (2 * len(self.classes_))
        return self._tally(reading, Separator.side) + margins

    def _tally(self, reading: Reading, evaluate: Callable[[Separator, Array], Array]) -> Array:
        totals = np.zeros(reading.depths.shape)
        for (first, second), separator in paced(self.separators_.items()):
            vote = evaluate(separator, reading.depths[:, [first, second]])
            totals[:, first] -= vote
            totals[:, second] += vote
        return totals
