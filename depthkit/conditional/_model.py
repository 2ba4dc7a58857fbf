"""Standardised residuals of responses, given covariates that may be missing."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from .._runtime.chunks import blocks, checkpoint
from .._runtime.types import Array, Computed
from ..rounding import canonical_order
from ._design import Design
from ._power import Power
from ._response import Features, Response

# A missing value has an effect of its own if so many rows show it. A fit needs as many.
_LEAST_ROWS, _ROWS_FOR_A_TERM = 10, 2


class Predictor(Protocol):
    """Another model of the responses' centres."""

    #: Its (m, d) predictions for the sample, each made without that row.
    held_out: Array

    def __call__(self, covariates: Array) -> Array: ...


class ConditionalModel:
    """The centre and the scale of each response, as additive functions of covariates.

    A row that lacks a covariate which the sample hardly ever lacks gets a model without that one.

    Parameters
    ----------
    covariates : (m, k) array
        Numbers, or the codes of levels.
    categorical : (k,) array
    responses : (m, d) array
    steps : (d,) array
        What the responses were rounded to, or 0.
    predictor : function, optional
        Given the covariates and the responses of some rows, it returns a `Predictor`.

    Attributes
    ----------
    left_out : (m, d) array
        The standardised residuals of the sample, each as if its row had not been there.
    powers : list
        Each response's transform.

    Examples
    --------
    >>> x = np.linspace(0, 9, 5000)[:, None]
    >>> y = x**2 + (1 + x) * np.random.default_rng(0).standard_normal(x.shape)
    >>> model = ConditionalModel(x, np.array([False]), y, np.zeros(1))
    >>> model.values(np.array([[5.0], [5.0]]), np.array([[0], [1.0]])).round()
    array([[25.],
           [31.]])
    """

    def __init__(
        self,
        covariates: Array,
        categorical: Array,
        responses: Array,
        steps: Array,
        predictor: Callable[[Array, Array], Predictor] | None = None,
    ) -> None:
        # Neither folds nor subsamples then depend on the order of the rows.
        order = canonical_order(np.hstack([covariates, responses]))
        self._sample = covariates, responses = covariates[order], responses[order]
        self._categorical, self._steps = categorical, steps
        self._is_needed = np.isnan(covariates).sum(axis=0) < _LEAST_ROWS
        self.powers: list[Power] = []
        main = _Fit(self, np.ones(len(categorical), bool), predictor)
        self._fits = {main.columns.tobytes(): main}
        self.powers = [response.power for response in main.responses]
        self.left_out = np.empty(responses.shape)
        for rows, fit in self._by_fit(covariates):
            self.left_out[order[rows]] = fit.left_out[rows]

    def residuals(self, covariates: Array, responses: Array) -> Computed:
        """Return the (q, d) standardised residuals of new rows."""
        centres, scales = self.centres_and_scales(covariates)
        pairs = zip(self.powers, responses.T, strict=True)
        return (np.transpose([power(values) for power, values in pairs]) - centres) / scales

    def values(self, covariates: Array, residuals: Array) -> Computed:
        """Return the responses that have these residuals. One row of covariates may serve all."""
        centres, scales = self.centres_and_scales(covariates)
        pairs = zip(self.powers, (centres + scales * residuals).T, strict=True)
        return np.transpose([power.inverse(values) for power, values in pairs])

    def centres_and_scales(self, covariates: Array) -> Array:
        """Return those of the transformed responses, (2, q, d)."""
        found = np.empty((2, len(covariates), len(self.powers)))
        for rows, fit in self._by_fit(covariates):
            for block in blocks(len(rows), 1, 2**14):
                found[:, rows[block]] = fit(covariates[rows[block]])
        return found

    def _by_fit(self, covariates: Array) -> Iterator[tuple[Array, _Fit]]:
        has = ~(np.isnan(covariates) & self._is_needed)
        for columns in has[:1] if has.all() else np.unique(has, axis=0):
            if (key := columns.tobytes()) not in self._fits:
                self._fits[key] = _Fit(self, columns, None)
            yield np.flatnonzero((has == columns).all(axis=1)), self._fits[key]


class _Fit:
    """The model of the marked covariates, from the rows that have those that it needs."""

    def __init__(
        self, model: ConditionalModel, columns: Array, predictor: Callable[..., Predictor] | None
    ) -> None:
        covariates, responses = model._sample
        self.columns, self.left_out = columns, np.full(responses.shape, np.nan)
        rows = np.flatnonzero(~np.isnan(covariates[:, columns & model._is_needed]).any(axis=1))
        covariates, responses = covariates[rows][:, columns], responses[rows]
        _need_rows(responses, _LEAST_ROWS)
        self._design = Design(covariates, model._categorical[columns])
        if not predictor:
            _need_rows(responses, _ROWS_FOR_A_TERM * self._design(covariates[:1]).shape[1])
        self._predictor = predictor(covariates, responses) if predictor else None
        predicted = self._predictor.held_out if self._predictor else None
        self._of_predictions = [
            Design(values[:, None], np.zeros(1, bool))
            for values in (() if predicted is None else predicted.T)
        ]
        self.responses = []
        for k, own in enumerate(self._features(covariates, predicted, responses.shape[1])):
            checkpoint()
            seen, power = ~np.isnan(responses[:, k]), model.powers[k] if model.powers else None
            is_remote = self._design.is_remote[seen]
            own = own if seen.all() else own.among(seen)
            response = Response(own, responses[seen, k], is_remote, model._steps[k], power)
            self.left_out[rows[seen], k] = response.left_out
            self.responses.append(response)

    def __call__(self, covariates: Array) -> Computed:
        covariates = covariates[:, self.columns]
        predicted = self._predictor(covariates) if self._predictor else None
        each = zip(
            self.responses, self._features(covariates, predicted, len(self.responses)), strict=True
        )
        return np.transpose([response.centres_and_scales(own) for response, own in each], (1, 2, 0))

    def _features(
        self, covariates: Array, predicted: Array | None, count: int
    ) -> Iterator[Features]:
        """The scale may also follow another model's prediction."""
        features, within = self._design(covariates), self._design.within_range(covariates)
        if predicted is None:
            yield from [Features(features, within)] * count
            return
        for design, values in zip(self._of_predictions, predicted.T, strict=True):
            own = design.within_range(values[:, None])[:, 1:]
            yield Features(features, np.hstack([within, own]), values)


def _need_rows(responses: Array, least: int) -> None:
    if (count := np.count_nonzero(~np.isnan(responses), axis=0).min()) < least:
        raise ValueError(
            f"The model of the given covariates needs at least {least} rows to fit to, but has "
            f"{count}. Give fewer covariates, or categories with fewer levels."
        )
