"""The four charts of a monitor, and the limits at which they hold a run length together."""

import numpy as np

from ..._runtime.chunks import checkpoint
from ..._runtime.types import Array, Computed
from ..._runtime.waits import paced
from . import _smooth
from .moments import Moments, Sphere

# They watch single rows, and the means of the rows, of their outlyingness and of their products.
_PARTS = np.array(["outlier", "location", "spread", "dependence"], dtype=object)
_OUTLIER, _LOCATION, _SPREAD, _PRODUCTS = range(4)
_RATES = np.array([1, 0.1, 0.1, 0.05])
# The last three share what false alarms the first leaves, in these proportions.
_SHARES = np.array([0.7, 0.15, 0.15])
# The rows beyond this quantile of the distances from the centre are pulled in to it.
_INNER = 0.75
# The simulation has so many runs, each of so many run lengths, and records so many maxima of each.
_RUNS, _RUN_LENGTHS, _RECORDS = 500, 8, 1000
_NO_LIMITS = np.full(len(_PARTS), 1e100)


class Chart:
    """Scores rows by exponentially weighted means of their features. A score above 1 signals.

    Parameters
    ----------
    moments : Moments or None
        Those of the reference, if its rows have columns.
    pvalues : (m,) array
        That of each reference row among the others.
    """

    def __init__(self, moments: Moments | None, pvalues: Array) -> None:
        self._moments, self._size = moments, len(pvalues)
        white = np.empty((len(pvalues), 0))
        if moments:
            self._sphere, white = Sphere(moments.own), Sphere.held_out(moments.own)
        self._radius = np.quantile(np.linalg.norm(white, axis=1), _INNER) + 1e-9
        own = self._parts(white, pvalues)
        self._starts = np.cumsum([0, *(part.shape[1] for part in own)])
        self._centre = np.concatenate([[0], *(part.mean(axis=0) for part in own[1:])])
        # Products vary unequally, and each should count alike.
        spreads = [np.ones(self._starts[_PRODUCTS]), own[_PRODUCTS].std(axis=0)]
        self._spread = np.concatenate(spreads).clip(1 / len(pvalues))
        self._own = (np.hstack(own) - self._centre) / self._spread

    def blank(self) -> Array:
        """Return the means of no rows."""
        return np.zeros(len(self._centre))

    def limits(self, run_length: float, level: float, rng: np.random.Generator) -> Array:
        """Return each part's limit. A single row signals if its p-value is below the `level`."""
        each = max(round(_RUN_LENGTHS * run_length / _RECORDS), 1)
        records = round(_RUN_LENGTHS * run_length / each)
        maxima = np.array([self._run(records, each, rng) for _ in paced(range(_RUNS))])
        ordered = np.sort(maxima[..., 1:].reshape(-1, len(_SHARES)), axis=0)
        highest = np.maximum.accumulate(maxima, axis=1)

        def limits_at(rank: int) -> Computed:
            places = len(ordered) - 1 - (rank * _SHARES).astype(int)
            return np.append(-np.log(level), ordered[places, range(len(places))] + 1e-9)

        low, high = 0, len(ordered) - 1
        while high - low > 1 + low // 1000:
            quiet = (highest <= limits_at(middle := (low + high) // 2)).all(axis=2).sum(axis=1)
            signals = np.count_nonzero(quiet < records)
            steps = each * quiet.sum() + (each + 1) / 2 * signals
            low, high = (middle, high) if steps >= run_length * signals else (low, middle)
        return limits_at(low)

    def __call__(
        self, rows: Array, pvalues: Array, limits: Array, means: Array
    ) -> tuple[Array, Array, Array]:
        """Return each row's score, part and column. The `means` change in place."""
        moments, every = self._moments, np.arange(len(rows))
        white = self._sphere(moments.standardised(rows)) if moments else np.empty((len(rows), 0))
        features = (np.hstack(self._parts(white, pvalues)) - self._centre) / self._spread
        kept = np.empty(features.shape)
        scores = _smooth.chart(features, every, self._starts, _RATES, limits, means, kept)
        parts = scores.argmax(axis=1)
        if not moments:
            return scores.max(axis=1), _PARTS[parts], np.zeros(len(rows), int)
        width, products = white.shape[1], np.square(kept[:, self._starts[_PRODUCTS] :])
        evidence = (
            np.abs(white),
            np.abs(kept[:, self._starts[_LOCATION] : self._starts[_SPREAD]]),
            products[:, :width],
            moments.by_feature(products),
        )
        columns = moments.owners[np.array(evidence).argmax(axis=2)[parts, every]]
        parts[(parts == _PRODUCTS) & (products.argmax(axis=1) < width)] = _SPREAD
        return scores.max(axis=1), _PARTS[parts], columns

    def _parts(self, white: Array, pvalues: Array) -> list[Array]:
        from scipy.special import ndtri

        radii = np.sqrt(np.square(white).sum(axis=1, keepdims=True))
        white, pvalues = white / np.maximum(radii, self._radius), pvalues[:, None]
        outlyingness = ndtri(pvalues * (self._size / (self._size + 1)))
        products = self._moments.products(white) if self._moments else white
        return [-np.log(pvalues), white, outlyingness, products]

    def _run(self, records: int, each: int, rng: np.random.Generator) -> Computed:
        """A run draws from a resample of its own, which errs as much as the reference does."""
        checkpoint()
        resample = rng.integers(self._size, size=self._size)
        rows = resample[rng.integers(self._size, size=records * each)]
        found = _smooth.chart(self._own, rows, self._starts, _RATES, _NO_LIMITS, self.blank(), None)
        return np.maximum.reduceat(found, np.arange(0, len(found), each)) * _NO_LIMITS
