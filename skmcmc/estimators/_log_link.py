"""The estimators for an outcome whose mean is the exponential of its predictor."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from .._kernels import Likelihood, build
from ..predictive import RegressorMethods, families
from ..priors import Prior
from ..priors._extras import Extra, positive
from ..priors._standardise import Response
from ._base import WithIntercept
from ._inputs import read_numbers
from ._model import Model, Observed

MAX_TOTAL_COUNT = 1e15  # beyond this, rounding in the log likelihood would show
MAX_AMOUNT = 1e100  # and its inverse
MOST_SHAPE = 1e12


class LogLink(RegressorMethods, RegressorMixin, WithIntercept):
    _allows_zero: ClassVar[bool] = True

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        y = read_numbers(y)
        if y.min() < 0 or (y.min() == 0 and not self._allows_zero):
            raise ValueError(
                f"y is {y.min():g} in row {y.argmin()}, which is impossible for "
                f"{type(self).__name__}: it needs "
                + ("counts that are not negative." if self._allows_zero else "y > 0.")
            )
        return y

    def _with_rate(
        self,
        observed: Observed,
        likelihood: Likelihood,
        *extras: Extra,
        noise: float = np.inf,
    ) -> Model:
        if self._allows_zero and observed.total(observed.y) > MAX_TOTAL_COUNT:
            raise ValueError(
                f"The counts in y sum to more than the limit of {MAX_TOTAL_COUNT:g}."
            )
        rate = observed.log_rate()
        response = Response(centre=rate, extras=list(extras), noise=noise)
        return Model(likelihood, rate, response)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class BayesianPoissonRegression(LogLink):
    """Poisson regression with a log link, with draws from its exact posterior.

    Give exposure as its logarithm, in a column of X that `offset_column` names.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}

    Attributes
    ----------
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.Poisson
    _can_stream = True

    def _model(self, observed: Observed) -> Model:
        return self._with_rate(observed, build.Poisson())

    def _condense(self, observed: Observed) -> Observed:
        count = np.array([observed.count])
        offset = observed.log_exposure() - np.log(count)
        return Observed(observed.total(observed.y) / count, count, offset)


@dataclass(repr=False, eq=False, kw_only=True)
class BayesianNegativeBinomialRegression(LogLink):
    """Regression for counts with a log link and variance ``mean + mean**2 / size``.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    size_prior : Prior or float, default=None
        For size itself; a number fixes it. None is ``Exponential(1)`` on
        ``1 / sqrt(size)``, which lets data with no overdispersion say so.

    Attributes
    ----------
    size_ : float
        The posterior median: under the default prior, size has no mean.
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.NegativeBinomial

    size_prior: Prior | float | None = None

    def _model(self, observed: Observed) -> Model:
        likelihood = build.NegativeBinomial(observed.y, observed.weight)
        size = positive(self.size_prior, "size", 2.0, least=1e-30, most=1e30, power=-2)
        noise = observed.count / (observed.total(observed.y) + 0.5)
        return self._with_rate(observed, likelihood, size, noise=noise)


@dataclass(repr=False, eq=False, kw_only=True)
class BayesianGammaRegression(LogLink):
    """Regression for positive amounts, with a log link and variance
    ``mean**2 / shape``.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    shape_prior : Prior or float, default=None
        For shape itself; a number fixes it. None is ``Exponential(1)`` on
        ``1 / sqrt(shape)``.

    Attributes
    ----------
    shape_ : float
        The posterior median: under the default prior, shape may have no mean.
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.Gamma
    _allows_zero = False

    shape_prior: Prior | float | None = None

    def _model(self, observed: Observed) -> Model:
        if observed.y.max() > MAX_AMOUNT or observed.y.min() < 1 / MAX_AMOUNT:
            raise ValueError(
                f"y must be from {1 / MAX_AMOUNT:g} to {MAX_AMOUNT:g}. Rescale it."
            )
        shape = positive(
            self.shape_prior,
            "shape",
            2.0,
            least=1e-30,
            most=MOST_SHAPE,
            power=-2,
            may_be_flat=observed.count > self.n_features_in_ + 3,
        )
        model = self._with_rate(observed, build.Gamma(observed.count), shape, noise=0)
        return replace(model, recode=lambda own: replace(own, y=np.log(own.y)))
