"""Priors for an estimator's coefficients, intercept and other parameters."""

from ._families import Exponential, Flat, Gamma, Laplace, Normal, Prior, StudentT
from ._multivariate import MultivariateNormal
from ._selection import Horseshoe, SpikeSlab

__all__ = [
    "Exponential",
    "Flat",
    "Gamma",
    "Horseshoe",
    "Laplace",
    "MultivariateNormal",
    "Normal",
    "Prior",
    "SpikeSlab",
    "StudentT",
]
