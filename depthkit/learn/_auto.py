"""The automatic choice of a depth for classification, by cross-validation on the training rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .._core.depth import Depth
from .._core.reference import Reference
from .._core.scorer import Scorer
from .._input.defaults import KERNEL_DEPTH, NORMAL_DEPTH
from .._input.kind import Kind
from .._runtime.chunks import blocks
from .._runtime.types import Array
from .._runtime.waits import paced
from ..distances import silverman
from ..laws import NormalMixture
from ..scale import Scale
from ..whitening import ridged, scatter
from ._classes import ClassDepths, Reading, stratified_folds
from ._space import Space, Unskewed, inverse_root

# The choice is made on at most this many held-out rows.
_MOST_ROWS_HELD_OUT = 2000
# The slopes of the softmax to try, and the steps that give each class its share of the chances.
_SHARPNESSES, _ROUNDS_OF_SCALING = np.exp(np.arange(-1.5, 4.1, 0.5)), 8
# A cell is wild past so many standard deviations of its class, and so many of all the rows.
_WILD_IN_A_CLASS, _WILD_AMONG_ALL = 8, 5

_Map = Callable[[Array], Array]


class Choice(NamedTuple):
    """A depth, and how the covariance that it measures by is regularised."""

    statistic: str
    #: The weight of the covariance pooled over classes, against each class's own.
    pooling: float
    #: The weight of a sphere.
    ridge: float
    #: For the kernel depth, as a multiple of Silverman's rule.
    bandwidth: float | None = None
    #: Whether skewed columns are first made symmetric by logarithms.
    unskewed: bool = False


# The simplest come first, and win ties.
CHOICES = (
    *(Choice(NORMAL_DEPTH, p, r) for p in (1, 0.7, 0.3, 0) for r in (1e-4, 0.03, 0.2, 0.6)),
    *(Choice(KERNEL_DEPTH, 1, r, h) for r in (0.03, 1) for h in (2, 1.4, 1, 0.7, 0.45)),
)


class _Groups:
    """Rows by class, with the scatter that all choices share."""

    def __init__(self, rows: Array, classes: Array, count: int) -> None:
        self.rows = [rows[classes == k] for k in range(count)]
        self.means = np.array([group.mean(axis=0) for group in self.rows])
        self.own = np.array([scatter(group) for group in self.rows])
        self.pooled = self.own.sum(axis=0) / max(len(rows) - count, 1)
        self.own /= np.maximum(np.bincount(classes) - 1, 1)[:, None, None]
        self.rule = silverman(len(rows) / count, rows.shape[1])

    def depths(self, choice: Choice, keywords: dict[str, Any]) -> ClassDepths:
        if choice.bandwidth is None:
            moments = zip(self.means, self._covariances(choice), strict=True)
            normals = (NormalMixture([1], [mean], [own]) for mean, own in moments)
            return ClassDepths([Depth(law, choice.statistic, **keywords) for law in normals])
        matrix = inverse_root(ridged(self.pooled, choice.ridge))
        options = {"bandwidth": choice.bandwidth * self.rule, "dimensions": 1, **keywords}
        models = [Depth(group @ matrix, choice.statistic, **options) for group in self.rows]
        return ClassDepths(models, lambda points: points @ matrix)

    def keys(self, choices: Sequence[Choice], points: Array, standard: Scorer) -> Iterator[Array]:
        """The (q, classes) keys of those depths, the normal ones first, with few to prepare.

        Whitened by its own covariance, each class is the normal that `standard` measures from.
        """
        normal = [choice for choice in choices if choice.bandwidth is None]
        for block in blocks(len(normal), len(self.means) * points.size + self.own.size):
            roots = inverse_root(np.array([*map(self._covariances, normal[block])]))
            white = (points - self.means[:, None]) @ roots
            keys = standard.score(white.reshape(-1, 1, points.shape[1])).key
            yield from keys.reshape(white.shape[:3]).mT
        kernels = choices[len(normal) :]
        for (statistic, ridge), alike in groupby(kernels, lambda c: (c.statistic, c.ridge)):
            matrix = inverse_root(ridged(self.pooled, ridge))
            bandwidths = [(choice.bandwidth or 0) * self.rule for choice in alike]
            found, options = [], {"bandwidth": self.rule, "dimensions": 1}
            for group in self.rows:
                reference = standard.reference.of_kind(Kind.of_rows(group @ matrix))
                scorer = Scorer(statistic, reference, options)
                found.append(scorer.score_candidates(bandwidths, points @ matrix)[1])
            yield from np.stack(found, axis=-1)

    def log_densities(self, choice: Choice) -> _Map:
        if choice.bandwidth is not None:
            return np.negative
        volumes = np.linalg.slogdet(self._covariances(choice))[1]
        return lambda keys: -(keys + volumes) / 2

    def _covariances(self, choice: Choice) -> Array:
        mixed = choice.pooling * self.pooled + (1 - choice.pooling) * self.own
        return ridged(mixed, choice.ridge, like=self.pooled)


class Automatic:
    """The depths that the automatic choice is among, on one set of training rows."""

    def __init__(self, rows: Array, classes: Array, keywords: dict[str, Any]) -> None:
        self.classes, self.count, self.keywords = classes, classes.max() + 1, keywords
        self.spaces: tuple[_Map, _Map] = Space(rows), Unskewed(rows)
        self.rows = [_winsorised(space(rows), classes) for space in self.spaces]
        rng = np.random.default_rng(keywords["rng"])
        self.folds = stratified_folds(classes, rng)
        # A class's only row can never be held out.
        self.folds[np.bincount(classes)[classes] < 2] = -1
        self.held_out = rng.permutation(np.flatnonzero(self.folds >= 0))[:_MOST_ROWS_HELD_OUT]

    def best(self, rule: str, densities: bool) -> Choice:
        """Return the choice whose held-out keys best predict the class.

        The `rule` is "deepest"; "separator", which may favour some classes; or "bayes", which
        takes the densities as they are. The range of `densities` is too wide for most other
        classifiers.
        """
        if self.count < 2 or len(self.held_out) < 2:
            return CHOICES[1]
        choices = tuple(choice for choice in CHOICES if densities or choice.bandwidth is None)
        losses, origin = {}, np.zeros(self.rows[0].shape[1])
        standard = Scorer(NORMAL_DEPTH, Reference(NormalMixture([1], [origin], [1]), n_jobs=1))
        for unskewed in paced((False, True)):
            keys = np.empty((len(choices), len(self.held_out), self.count))
            for groups, held, points in self._folds_of(unskewed, self.held_out):
                keys[:, held] = [*groups.keys(choices, points, standard)]
                for k, choice in enumerate(choices if rule == "bayes" else ()):
                    keys[k, held] = -groups.log_densities(choice)(keys[k, held])
            for choice, found in zip(paced(choices), keys, strict=True):
                loss = _brier(found, self.classes[self.held_out], rule)
                losses[choice._replace(unskewed=unskewed)] = loss
        return min(losses, key=losses.__getitem__)

    def depths(self, choice: Choice) -> ClassDepths:
        """Prepare a choice on all the rows."""
        groups = _Groups(self.rows[choice.unskewed], self.classes, self.count)
        return groups.depths(choice, self.keywords).after(self.spaces[choice.unskewed])

    def log_densities(self, choice: Choice) -> _Map:
        """What turns its (q, classes) keys into logs of densities."""
        return _Groups(self.rows[choice.unskewed], self.classes, self.count).log_densities(choice)

    def of_training_rows(self, choice: Choice) -> Reading:
        """Score each row by depths that were built without its fold."""
        reading = np.empty((2, len(self.classes), self.count))
        for groups, held, points in self._folds_of(choice.unskewed, np.arange(len(self.classes))):
            reading[:, held] = groups.depths(choice, self.keywords)(points[:, None])
        return Reading(*reading)

    def _folds_of(self, unskewed: bool, numbers: Array) -> Iterator[tuple[_Groups, Array, Array]]:
        """For each fold: the other rows, which of the numbered rows are in it, and those rows."""
        rows = self.rows[unskewed]
        for fold in paced(np.unique(self.folds[numbers])):
            kept, held = (self.folds != fold) | (fold < 0), self.folds[numbers] == fold
            yield _Groups(rows[kept], self.classes[kept], self.count), held, rows[numbers[held]]


def _winsorised(rows: Array, classes: Array) -> Array:
    """Pull wild cells in towards their class, or they would set its mean and covariance."""
    found = np.empty_like(rows)
    for own in classes == np.arange(classes.max() + 1)[:, None]:
        scale = Scale.of(rows[own])
        reach = np.maximum(_WILD_IN_A_CLASS * scale.spread, _WILD_AMONG_ALL)
        found[own] = rows[own].clip(scale.centre - reach, scale.centre + reach)
    return found


def _brier(keys: Array, classes: Array, rule: str) -> float:
    """The least Brier score of a softmax of the keys. It is less noisy than a count of errors."""
    excess = np.minimum(keys - keys.min(axis=1, keepdims=True), 1e100).T
    truth = classes == np.arange(len(excess))[:, None]
    sizes, usual = truth.sum(axis=1), np.median(excess[excess > 0]) if excess.any() else 1
    sharpnesses = np.ones(1) if rule == "bayes" else _SHARPNESSES / usual
    chances = np.exp(np.maximum(-sharpnesses[:, None, None] * excess, -100))
    weights = np.ones((len(chances), 1, len(excess))) * (sizes + 0.5 if rule == "bayes" else 1)
    # Offsets make each class's chances add up to its size.
    for _ in range(_ROUNDS_OF_SCALING * (rule == "separator")):
        weights *= (sizes + 0.5) / (weights * (1 / (weights @ chances) @ chances.mT) + 0.5)
    chances *= weights.mT
    chances /= chances.sum(axis=1, keepdims=True)
    chances -= truth
    return float(np.einsum("skq,skq->s", chances, chances).min())
