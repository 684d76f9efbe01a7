"""Priors for an estimator's coefficients, intercept and other parameters."""

from ._families import Exponential, Flat, Gamma, Laplace, Normal, Prior, StudentT
from ._multivariate import MultivariateNormal

__all__ = [
    "Exponential",
    "Flat",
    "Gamma",
    "Laplace",
    "MultivariateNormal",
    "Normal",
    "Prior",
    "StudentT",
]
