"""The automatic choice of a depth for classification, by cross-validation on the training rows."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .._core.depth import Depth
from .._runtime.chunks import blocks
from .._runtime.types import Array
from .._runtime.waits import paced
from ..distances import silverman, squares
from ..laws import NormalMixture
from ..rounding import Rounding, robust_scale
from ._classes import ClassDepths, Reading, stratified_folds
from ._space import Space, Unskewed, inverse_root, ridged, scatter

# The choice is made on at most this many held-out rows.
_MOST_ROWS_JUDGED = 2000
_SHARPNESSES, _ROUNDS_OF_SCALING = np.exp(np.arange(-1.5, 4.1, 0.5)), 8

_Map = Callable[[Array], Array]


class Choice(NamedTuple):
    """A depth, and how the covariance that it measures by is regularised."""

    statistic: str
    #: The weight of the covariance pooled over classes, against each class's own.
    pooling: float
    #: The weight of a sphere.
    ridge: float
    #: For "likelihood", as a multiple of Silverman's rule.
    bandwidth: float | None = None
    #: Whether skewed columns are first made symmetric by logarithms.
    unskewed: bool = False


# The simplest come first, and win ties.
CHOICES = (
    *(Choice("mahalanobis", p, r) for p in (1, 0.7, 0.3, 0) for r in (1e-4, 0.03, 0.2, 0.6)),
    *(Choice("likelihood", 1, r, h) for r in (0.03, 1) for h in (2, 1.4, 1, 0.7, 0.45)),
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

    def keys(self, choices: Iterable[Choice], points: Array) -> Iterator[Array]:
        """The keys of those depths. Preparing thousands of them would take most of the time."""
        for (statistic, ridge), alike in groupby(choices, lambda c: (c.statistic, c.ridge)):
            if statistic == "likelihood":
                yield from self._kernel_keys(ridge, [c.bandwidth for c in alike], points)
                continue
            for choice in alike:
                white = (points - self.means[:, None]) @ inverse_root(self._covariances(choice))
                yield np.einsum("kqd,kqd->qk", white, white)

    def _kernel_keys(self, ridge: float, bandwidths: list[Any], points: Array) -> Array:
        """Minus the log of each class's density. One block of distances serves every bandwidth."""
        matrix = inverse_root(ridged(self.pooled, ridge))
        rates = 0.5 / np.square(np.multiply(bandwidths, self.rule))[:, None]
        keys, white = np.empty((len(rates), len(points), len(self.rows))), points @ matrix
        for k, rows in enumerate(group @ matrix for group in self.rows):
            for block in blocks(len(points), len(rows), 2**15):
                gaps = squares(white[block], rows, 1.0)
                least = gaps.min(axis=1)
                terms = (least[:, None] - gaps).clip(-1e30).astype("f4") * rates[..., None].astype(
                    "f4"
                )
                np.exp(terms.clip(-50, 0, out=terms), out=terms)
                keys[:, block, k] = rates * least - np.log(np.einsum("hqm->hq", terms) / len(rows))
        return keys

    def log_densities(self, choice: Choice) -> _Map:
        if choice.statistic == "likelihood":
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
        self.judged = rng.permutation(np.flatnonzero(self.folds >= 0))[:_MOST_ROWS_JUDGED]

    def best(self, rule: str, densities: bool) -> Choice:
        """Return the choice whose held-out keys best predict the class.

        The `rule` is "deepest"; "separator", which may favour some classes; or "bayes", which
        takes the densities as they are. The range of `densities` is too wide for most other
        classifiers.
        """
        if self.count < 2 or len(self.judged) < 2:
            return CHOICES[1]
        choices = tuple(choice for choice in CHOICES if densities or choice.bandwidth is None)
        losses = {}
        for unskewed in paced((False, True)):
            keys = np.empty((len(choices), len(self.judged), self.count))
            for groups, held, points in self._held_out(unskewed, self.judged):
                keys[:, held] = [*groups.keys(choices, points)]
                for k, choice in enumerate(choices if rule == "bayes" else ()):
                    keys[k, held] = -groups.log_densities(choice)(keys[k, held])
            for choice, found in zip(paced(choices), keys, strict=True):
                loss = _brier(found, self.classes[self.judged], rule)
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
        for groups, held, points in self._held_out(choice.unskewed, np.arange(len(self.classes))):
            reading[:, held] = groups.depths(choice, self.keywords)(points[:, None])
        return Reading(*reading)

    def _held_out(self, unskewed: bool, numbers: Array) -> Iterator[tuple[_Groups, Array, Array]]:
        """For each fold: the other rows, which of the numbered rows are in it, and those rows."""
        rows = self.rows[unskewed]
        for fold in paced(np.unique(self.folds[numbers])):
            kept, held = (self.folds != fold) | (fold < 0), self.folds[numbers] == fold
            yield _Groups(rows[kept], self.classes[kept], self.count), held, rows[numbers[held]]


def _winsorised(rows: Array, classes: Array) -> Array:
    """Pull wild cells in towards their class, or they would set its mean and covariance."""
    found = np.empty_like(rows)
    for own in classes == np.arange(classes.max() + 1)[:, None]:
        centre, scale = robust_scale(rows[own], Rounding.of(rows[own]))
        reach = np.maximum(8 * scale, 5)
        found[own] = rows[own].clip(centre - reach, centre + reach)
    return found


def _brier(keys: Array, classes: Array, rule: str) -> float:
    """The least Brier score of a softmax of the keys. It is less noisy than a count of errors."""
    gaps = np.minimum(keys - keys.min(axis=1, keepdims=True), 1e100).T
    truth = classes == np.arange(len(gaps))[:, None]
    sizes, usual = truth.sum(axis=1), np.median(gaps[gaps > 0]) if gaps.any() else 1
    sharpnesses = np.ones(1) if rule == "bayes" else _SHARPNESSES / usual
    chances = np.exp(np.maximum(-sharpnesses[:, None, None] * gaps, -100))
    weights = np.ones((len(chances), 1, len(gaps))) * (sizes + 0.5 if rule == "bayes" else 1)
    # Offsets make each class's chances add up to its size.
    for _ in range(_ROUNDS_OF_SCALING * (rule == "separator")):
        weights *= (sizes + 0.5) / (weights * (1 / (weights @ chances) @ chances.mT) + 0.5)
    chances *= weights.mT
    chances /= chances.sum(axis=1, keepdims=True)
    chances -= truth
    return float(np.einsum("skq,skq->s", chances, chances).min())
