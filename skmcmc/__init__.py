"""Bayesian regression and classification as scikit-learn estimators."""

from importlib.metadata import version

from . import metrics, priors, samplers, targets
from ._sample import Result, sample
from .estimators import (
    BayesianGammaRegression,
    BayesianLinearRegression,
    BayesianLogisticRegression,
    BayesianNegativeBinomialRegression,
    BayesianOrdinalRegression,
    BayesianPoissonRegression,
    BayesianProbitRegression,
    BayesianRobustRegression,
)
from .predictive._compare import compare
from .predictive._functions import (
    bayes_r2,
    log_likelihood,
    loo,
    predict,
    predict_interval,
    sample_expected_outcome,
    sample_linear_predictor,
    sample_posterior,
    sample_posterior_predictive,
    sample_prior_predictive,
    summary,
    to_arviz,
)
from .predictive._loo import Loo

__all__ = [
    "BayesianGammaRegression",
    "BayesianLinearRegression",
    "BayesianLogisticRegression",
    "BayesianNegativeBinomialRegression",
    "BayesianOrdinalRegression",
    "BayesianPoissonRegression",
    "BayesianProbitRegression",
    "BayesianRobustRegression",
    "Loo",
    "Result",
    "bayes_r2",
    "compare",
    "log_likelihood",
    "loo",
    "metrics",
    "predict",
    "predict_interval",
    "priors",
    "sample",
    "sample_expected_outcome",
    "sample_linear_predictor",
    "sample_posterior",
    "sample_posterior_predictive",
    "sample_prior_predictive",
    "samplers",
    "summary",
    "targets",
    "to_arviz",
]
__version__ = version(__name__)
