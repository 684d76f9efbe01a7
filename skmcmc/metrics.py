"""Scorers of the whole predictive distribution, for `cross_validate` and searches.

Each takes an estimator, a pipeline or a search. With metadata routing enabled,
``set_score_request(sample_weight=True)`` asks for weights.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import UNUSED

from ._checks import check_number
from .predictive import _intervals, _means
from .predictive._rows import Rows, check_weights
from .predictive._unwrap import unwrap
from .predictive.families import Classes, Numbers, Softmax

__all__ = ["IntervalCoverage", "LogPredictiveDensity", "NegativeCRPS"]


class Scorer(BaseEstimator, ABC):
    __metadata_request__score = {"estimator": UNUSED}

    @abstractmethod
    def _pointwise(self, rows: Rows, y: np.ndarray) -> np.ndarray: ...

    def score(
        self,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The weighted mean over the rows. Calling the scorer does the same."""
        found = unwrap(estimator)
        rows = found.model._new_rows(found.transform(X))
        weight = check_weights(sample_weight, len(rows))
        scores = self._pointwise(rows, found.model._outcomes_of(rows, y))
        return float(np.average(scores, weights=weight))

    __call__ = score


class LogPredictiveDensity(Scorer):
    """The mean log density of the outcomes under the posterior predictive.

    For a classifier it is minus the log loss. Higher is better.
    """

    def _pointwise(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        family = rows.family
        if isinstance(family, Classes):
            return _means.log_probabilities(rows)[np.arange(len(y)), y]
        return rows.map(lambda eta, y: _means.log_mean(family.log_density(eta, y)), y)


class NegativeCRPS(Scorer):
    """Minus the continuous ranked probability score, so that higher is better.

    The score is E|Y - y| - E|Y - Y'| / 2, in the outcome's units, for independent
    predictions Y and Y'. Ordered classes are one unit apart in turn, and any two
    unordered ones are one unit apart; for two classes it is the Brier score.
    """

    def _pointwise(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        family = rows.family
        if isinstance(family, Softmax):
            errors = _means.means(rows)
            errors[np.arange(len(y)), y] -= 1
            return -np.square(errors).sum(axis=1) / 2
        if isinstance(family, Classes):
            errors = _intervals.cumulative_probabilities(rows, family)
            errors -= family.ranks[y, None] <= np.arange(errors.shape[1])
            return -np.square(errors).sum(axis=1)
        assert isinstance(family, Numbers)
        levels = (np.arange(family.n_draws) + 0.5) / family.n_draws

        def score(eta: np.ndarray, y: np.ndarray) -> np.ndarray:
            # Twice the mean pinball loss over the quantiles.
            errors = np.sort(family.stratified(eta)) - y
            return -2 * (errors * ((errors > 0) - levels)).mean(axis=1)

        return rows.map(score, y)


class IntervalCoverage(Scorer):
    """The share of outcomes inside ``predict_interval(X, level, kind="outcome")``.

    It should be near `level`, or above it for discrete outcomes. It is a check, and
    not something for a search to maximise: the widest intervals would win.

    Parameters
    ----------
    level : float, default=0.9
        The probability inside each interval.
    """

    def __init__(self, level: float = 0.9) -> None:
        self.level = level

    def _pointwise(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        check_number(self.level, "level", 0.001, 1)
        ends = _intervals.of_outcome(rows, self.level)
        if isinstance(rows.family, Classes):
            ends, y = rows.family.ranks[ends], rows.family.ranks[y]
        return (ends[:, 0] <= y) & (y <= ends[:, 1])
