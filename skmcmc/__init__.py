"""Bayesian regression and classification as scikit-learn estimators."""

from importlib.metadata import version

from . import priors, samplers
from .estimators._logistic import BayesianLogisticRegression

__all__ = ["BayesianLogisticRegression", "priors", "samplers"]
__version__ = version(__name__)
