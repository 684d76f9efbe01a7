"""Data from each model, and each model's distribution as SciPy has it."""

from functools import cache

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, softmax

import skmcmc

ORDER = ["low", "middle", "high", "extreme"]  # not the sorted order
ESTIMATORS = {
    "logistic": "BayesianLogisticRegression",
    "probit": "BayesianProbitRegression",
    "softmax": "BayesianLogisticRegression",
    "ordinal": "BayesianOrdinalRegression",
    "linear": "BayesianLinearRegression",
    "robust": "BayesianRobustRegression",
    "poisson": "BayesianPoissonRegression",
    "negative_binomial": "BayesianNegativeBinomialRegression",
    "gamma": "BayesianGammaRegression",
}
MODELS = list(ESTIMATORS)
CLASSIFIERS, REGRESSORS = MODELS[:4], MODELS[4:]
COUNTS = ["poisson", "negative_binomial"]


def estimator(name, **settings):
    if name == "ordinal":
        settings["order"] = ORDER
    return getattr(skmcmc, ESTIMATORS[name])(**{"random_state": 0, **settings})


def truth(name, d, rng):
    """Parameters, shaped as one draw."""
    classes = (3,) if name == "softmax" else ()
    return {
        "coef": rng.standard_normal((1, *classes, d)) / np.sqrt(2 * d),
        "intercept": rng.normal(1.0 * (name in REGRESSORS), 0.3, (1, *classes)),
        "cutpoints": np.array([[-1, 0.3, 1.5]]),
        **{extra: np.array([2.0]) for extra in ("sigma", "size", "shape")},
        "df": np.array([6.0]),
    }


def linear_predictor(name, draws, X):
    """Shaped (draw, row), and (draw, row, class) for softmax."""
    eta = np.einsum("s...j,ij->si...", draws["coef"], X)
    return eta if name == "ordinal" else eta + draws["intercept"][:, None]


def probabilities(name, draws, X):
    """Shaped (draw, row, class), with the classes sorted."""
    eta = linear_predictor(name, draws, X)
    if name == "softmax":
        return softmax(eta, axis=2)
    if name == "ordinal":
        below = expit(draws["cutpoints"][:, None] - eta[:, :, None])
        return np.diff(below, prepend=0, append=1)[:, :, np.argsort(ORDER)]
    return (expit if name == "logistic" else ndtr)(np.dstack([-eta, eta]))


def distribution(name, draws, X):
    """A regressor's outcomes, shaped (draw, row)."""
    eta = linear_predictor(name, draws, X)
    extra = {key: value[:, None] for key, value in draws.items()}
    if name == "linear":
        return stats.norm(eta, extra["sigma"])
    if name == "robust":
        return stats.t(extra["df"], eta, extra["sigma"])
    if name == "poisson":
        return stats.poisson(np.exp(eta))
    if name == "gamma":
        return stats.gamma(extra["shape"], scale=np.exp(eta) / extra["shape"])
    return stats.nbinom(extra["size"], expit(np.log(extra["size"]) - eta))


def expected(name, draws, X):
    if name in CLASSIFIERS:
        return probabilities(name, draws, X)
    eta = linear_predictor(name, draws, X)
    return eta if name in ("linear", "robust") else np.exp(eta)


def simulate(name, n, d=3, seed=0):
    """X, y, and the parameters that made them."""
    rng = np.random.default_rng(seed)
    parameters, X = truth(name, d, rng), rng.standard_normal((n, d))
    if name in REGRESSORS:
        y = distribution(name, parameters, X).rvs(random_state=rng)
        return X, np.ravel(y), parameters
    y = rng.multinomial(1, probabilities(name, parameters, X)[0]).argmax(axis=1)
    return X, np.sort(ORDER)[y], parameters


@cache
def fitted(name, n=300):
    """A fit that tests share and must not change, with its data."""
    X, y, _ = simulate(name, n)
    return estimator(name).fit(X, y), X, y


def mean_prediction(model, X):
    return getattr(model, "predict_proba", model.predict)(X)
