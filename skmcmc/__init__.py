"""Bayesian regression and classification as scikit-learn estimators."""

from importlib.metadata import version

from . import priors, samplers, targets
from ._sample import Result, sample
from .estimators._logistic import BayesianLogisticRegression

__all__ = [
    "BayesianLogisticRegression",
    "Result",
    "priors",
    "sample",
    "samplers",
    "targets",
]
__version__ = version(__name__)
