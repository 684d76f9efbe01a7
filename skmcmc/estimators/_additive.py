"""The estimators for an outcome that is its linear predictor plus noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import RegressorMixin

from .._kernels import Likelihood, build
from ..predictive import RegressorMethods, families
from ..priors import Flat, Gamma, Prior
from ..priors._extras import Extra, positive
from ..priors._standardise import Response
from ._base import WithIntercept
from ._inputs import MAX_VALUE, read_numbers
from ._model import Model, Observed

# sigma's floor is the larger of these shares of the outcome's sd and of its mean.
FLOOR = 1e-8
MEAN_FLOOR = 1e-14
LEAST_DF, MOST_DF = 0.01, 1e8


@dataclass(repr=False, eq=False, kw_only=True)
class Additive(RegressorMethods, RegressorMixin, WithIntercept):
    sigma_prior: Prior | float | None = None

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        return read_numbers(y)

    def _standardised(
        self, observed: Observed, likelihood: Likelihood, *others: Extra
    ) -> Model:
        mean, unit = _mean_and_sd(observed)
        if 0 < unit < 1 / MAX_VALUE:
            raise ValueError(
                f"y varies, but with a standard deviation below {1 / MAX_VALUE:g}. "
                "Rescale it."
            )
        unit = unit or 1.0
        n_flat = isinstance(self.prior, Flat) * self.n_features_in_
        n_flat += isinstance(self.intercept_prior, Flat) and self.fit_intercept
        floor = max(FLOOR, MEAN_FLOOR * abs(mean) / unit * (not self.fit_intercept))
        sigma = positive(
            self.sigma_prior,
            "sigma",
            0.7,
            unit=unit,
            least=floor,
            may_be_flat=observed.count > n_flat + 1,
        )
        response = Response(
            location=mean * self.fit_intercept,
            unit=unit,
            centre=mean,
            extras=[sigma, *others],
            noise=0,
        )
        return Model(likelihood, 0, response, partial(_rescale, response))


def _net(observed: Observed) -> np.ndarray:
    return observed.y if observed.offset is None else observed.y - observed.offset


def _mean_and_sd(observed: Observed) -> tuple[float, float]:
    """Of the outcome less any offset. The sd is 0 only if that is constant."""
    y = _net(observed)
    centred = y - y[0]
    gap = observed.total(centred) / observed.count
    centred -= gap
    size = max(centred.max(), -centred.min()) or 1.0  # so that no square underflows
    centred /= size
    squares = observed.total(np.square(centred, out=centred))
    return y[0] + gap, size * np.sqrt(squares / observed.count)


def _rescale(response: Response, observed: Observed) -> Observed:
    y = _net(observed) - response.location
    y /= response.unit
    return Observed(y, observed.weight, None)


class BayesianLinearRegression(Additive):
    """Linear regression with normal errors, with draws from its exact posterior.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    sigma_prior : Prior or float, default=None
        For the errors' standard deviation; a number fixes it. None is exponential,
        with the outcome's standard deviation as its mean.

    Attributes
    ----------
    sigma_ : float
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.Gaussian
    _can_stream = _reads_once = True

    def _model(self, observed: Observed) -> Model:
        return self._standardised(observed, build.Gaussian(observed.count))

    def _condense(self, observed: Observed) -> Observed:
        mean, sd = _mean_and_sd(observed)
        weight = np.full(2, observed.count / 2)
        return Observed(np.array([mean - sd, mean + sd]), weight, None)


@dataclass(repr=False, eq=False, kw_only=True)
class BayesianRobustRegression(Additive):
    """Linear regression with Student-t errors, which outliers sway little.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    sigma_prior : Prior or float, default=None
        For the errors' scale; a number fixes it. None is exponential, with the
        outcome's standard deviation as its mean.
    df_prior : Prior or float, default=None
        For the degrees of freedom; a number fixes them. None is
        ``Gamma(2, 0.1, lower=1)``.

    Attributes
    ----------
    sigma_, df_ : float
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.StudentT

    df_prior: Prior | float | None = None

    def _model(self, observed: Observed) -> Model:
        prior = Gamma(2, 0.1, lower=1) if self.df_prior is None else self.df_prior
        df = positive(prior, "df", 8.0, least=LEAST_DF, most=MOST_DF)
        return self._standardised(observed, build.Student(observed.count), df)
