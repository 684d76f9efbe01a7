"""Every model, as SciPy states it: what the package's own code is judged against."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import stats
from scipy.special import expit, log_expit, log_ndtr, log_softmax

import skmcmc
from skmcmc._kernels import build
from skmcmc.priors import Gamma, Normal


class Classes:
    """A distribution over 0, 1, ..., from log probabilities along the last axis."""

    def __init__(self, logs):
        self.logs = logs

    def logpmf(self, y):
        index = np.broadcast_to(y, self.logs.shape[:-1]).astype(int)[..., None]
        return np.take_along_axis(self.logs, index, axis=-1)[..., 0]

    def rvs(self, random_state):
        return np.argmax(self.logs + random_state.gumbel(size=self.logs.shape), axis=-1)


def two_classes(log_cdf):
    return lambda eta: Classes(np.stack([log_cdf(-eta), log_cdf(eta)], axis=-1))


def ordered(eta, cutpoints):
    edges = np.pad(cutpoints, [(0, 0)] * (cutpoints.ndim - 1) + [(1, 1)])
    edges[..., 0], edges[..., -1] = -np.inf, np.inf
    low, high = edges[..., :-1] - eta[..., None], edges[..., 1:] - eta[..., None]
    return Classes(log_expit(high) + log_expit(-low) + np.log(-np.expm1(low - high)))


@dataclass
class Model:
    """`law(eta, **extras)` is the outcome's distribution. Each extra parameter has a
    fixed prior, both as the package and as SciPy state it."""

    kind: type
    law: Callable
    kernel: Callable
    extras: dict = field(default_factory=dict)
    n_classes: int = 0
    n_predictors: int = 1

    def log_likelihood(self, y, eta, **extras):
        law = self.law(eta, **extras)
        return law.logpmf(y) if hasattr(law, "logpmf") else law.logpdf(y)

    def draw_extras(self, rng):
        return {
            name: np.sort(law.rvs(self.n_classes - 1, random_state=rng))
            if name == "cutpoints"
            else law.rvs(random_state=rng)
            for name, (_, law) in self.extras.items()
        }

    def simulate(self, n, d, seed=0, signal=1.0):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n, d))
        coef = signal * rng.standard_normal((d, self.n_predictors)) / np.sqrt(d)
        eta = X @ coef if self.n_predictors > 1 else X @ coef[:, 0]
        y = self.law(eta, **self.draw_extras(rng)).rvs(random_state=rng)
        return X, np.atleast_1d(y)

    def estimator(self, **settings):
        classes = {"classes": list(range(self.n_classes))} if self.n_classes else {}
        return self.kind(**{"random_state": 0, **classes, **settings})

    def under_fixed_priors(self, sd, **settings):
        """N(0, sd^2) for the coefficients and the intercept at X = 0."""
        priors = {f"{name}_prior": prior for name, (prior, _) in self.extras.items()}
        if "cutpoints" not in self.extras:
            priors["intercept_prior"] = Normal(0, sd)
        fixed = {"prior": Normal(0, sd), "center_intercept": False, **priors}
        return self.estimator(**{**fixed, **settings})


SIGMA = {"sigma": (Gamma(3, 3), stats.gamma(3, scale=1 / 3))}
SHAPE = (Gamma(4, 1), stats.gamma(4))

MODELS = {
    "logistic": Model(
        skmcmc.BayesianLogisticRegression,
        two_classes(log_expit),
        lambda y, weight: build.Logistic(),
        n_classes=2,
    ),
    "probit": Model(
        skmcmc.BayesianProbitRegression,
        two_classes(log_ndtr),
        lambda y, weight: build.Probit(),
        n_classes=2,
    ),
    "softmax": Model(
        skmcmc.BayesianLogisticRegression,
        lambda eta: Classes(log_softmax(eta, axis=-1)),
        lambda y, weight: build.Softmax(3),
        n_classes=3,
        n_predictors=3,
    ),
    "poisson": Model(
        skmcmc.BayesianPoissonRegression,
        lambda eta: stats.poisson(np.exp(eta)),
        lambda y, weight: build.Poisson(),
    ),
    "ordinal": Model(
        skmcmc.BayesianOrdinalRegression,
        ordered,
        lambda y, weight: build.Ordinal(np.bincount(y.astype(int), weight, 4)),
        {"cutpoints": (None, stats.logistic())},
        n_classes=4,
    ),
    "linear": Model(
        skmcmc.BayesianLinearRegression,
        lambda eta, sigma: stats.norm(eta, sigma),
        lambda y, weight: build.Gaussian(weight.sum()),
        SIGMA,
    ),
    "robust": Model(
        skmcmc.BayesianRobustRegression,
        lambda eta, sigma, df: stats.t(df, eta, sigma),
        lambda y, weight: build.Student(weight.sum()),
        SIGMA | {"df": (Gamma(5, 1), stats.gamma(5))},
    ),
    "negative binomial": Model(
        skmcmc.BayesianNegativeBinomialRegression,
        lambda eta, size: stats.nbinom(size, expit(np.log(size) - eta)),
        build.NegativeBinomial,
        {"size": SHAPE},
    ),
    "gamma": Model(
        skmcmc.BayesianGammaRegression,
        lambda eta, shape: stats.gamma(shape, scale=np.exp(eta) / shape),
        lambda y, weight: build.Gamma(weight.sum()),
        {"shape": SHAPE},
    ),
}
WITH_BOUNDS = [name for name, model in MODELS.items() if not model.extras]


def stacked(estimator):
    """Every stored parameter, as (chain, draw, parameter)."""
    parts = estimator.posterior_.values()
    return np.dstack([part.reshape(*part.shape[:2], -1) for part in parts])
