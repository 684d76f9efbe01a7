"""Priors for an estimator's `prior` and `intercept_prior`."""

from ._normal import Normal

__all__ = ["Normal"]
