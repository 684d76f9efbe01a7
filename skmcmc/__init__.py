"""Bayesian regression and classification as scikit-learn estimators."""

from importlib.metadata import version

from . import priors, samplers, targets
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

__all__ = [
    "BayesianGammaRegression",
    "BayesianLinearRegression",
    "BayesianLogisticRegression",
    "BayesianNegativeBinomialRegression",
    "BayesianOrdinalRegression",
    "BayesianPoissonRegression",
    "BayesianProbitRegression",
    "BayesianRobustRegression",
    "Result",
    "priors",
    "sample",
    "samplers",
    "targets",
]
__version__ = version(__name__)
