"""The multivariate normal prior."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from sklearn.utils.validation import check_is_fitted

from .._checks import check_numbers
from ._families import Prior


@dataclass(repr=False, eq=False)
class MultivariateNormal(Prior):
    """Correlated normal priors on the coefficients, and on the intercept if wanted.

    A coefficient with a mean and variance of 0 is left out of the model.

    Parameters
    ----------
    mean : array of shape (size,)
        An entry for each column of X. With one more, the first is for the intercept
        at X = 0, and `intercept_prior` must be None. For softmax, give this for one
        class, and classes are independent; or for each class in turn.
    cov : array of shape (size, size)
    """

    __module__ = "skmcmc.priors"

    mean: ArrayLike
    cov: ArrayLike

    @classmethod
    def from_posterior(cls, estimator: Any) -> Self:
        """The normal with the mean and covariance of a fit's intercept and
        coefficients: yesterday's posterior as today's prior."""
        check_is_fitted(estimator)
        draws = estimator.sample_posterior()
        values = draws["coef"]
        if "intercept" in draws and draws["intercept"].any():
            values = np.concatenate([draws["intercept"][..., None], values], axis=-1)
        values = values.reshape(len(values), -1)
        if len(values) <= values.shape[1]:
            raise ValueError(
                f"{len(values)} draws cannot give the covariance of {values.shape[1]} "
                "parameters. Fit with a larger n_draws."
            )
        return cls(values.mean(axis=0), np.atleast_2d(np.cov(values.T)))

    def _moments(
        self, n_classes: int, n_features: int, fit_intercept: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The checked mean, shaped (class, parameter), and the whole covariance."""
        mean = check_numbers(self.mean, "prior.mean").ravel()
        cov = check_numbers(self.cov, "prior.cov")
        sizes = {n_features, n_features + fit_intercept}
        if len(mean) not in sizes | {n_classes * size for size in sizes}:
            raise ValueError(
                f"prior.mean has {len(mean)} entries, but X has {n_features} columns."
            )
        if cov.shape != (len(mean),) * 2:
            raise ValueError(
                f"prior.cov has shape {cov.shape}, but prior.mean has {len(mean)} "
                "entries."
            )
        sd = np.sqrt(np.abs(cov.diagonal()))
        if (np.abs(cov - cov.T) > 1e-6 * np.outer(sd, sd)).any():
            raise ValueError("prior.cov must be symmetric.")
        if len(mean) in sizes:
            mean, cov = np.tile(mean, n_classes), np.kron(np.eye(n_classes), cov)
        return mean.reshape(n_classes, -1), cov


def whiten(cov: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Columns of values, in units where this covariance is I."""
    try:
        return solve_triangular(np.linalg.cholesky(cov), values, lower=True)
    except np.linalg.LinAlgError:
        raise ValueError(
            "prior.cov must be positive definite, but for coefficients whose mean and "
            "variance are both 0."
        ) from None
