"""A Gaussian with the posterior's mean and covariance, by expectation propagation.

Minka (2001), with every site updated at once and its moments taken on a grid.
"""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from .._kernels import Likelihood

NODES = np.linspace(-5, 5, 16)
POWERS = NODES[:, None] ** np.arange(3)
MAX_SWEEPS = 30
DAMPING = 0.7
TOLERANCE = 0.1


def fit_gaussian(
    rows: np.ndarray,
    eta: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    likelihood: Likelihood,
    gradient: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and precision under gradient @ z + |z|^2 / 2 + the rows' remainders.

    Each remainder, a function of t = row @ z, is replaced by a site
    linear * t + quadratic * t^2 / 2, chosen so that putting the true remainder
    back would leave the mean and variance of t as they are.
    """
    n, d = rows.shape
    slope, curvature = likelihood.slopes_at(eta, y) * weight
    sites = change = np.zeros((2, n))
    centre, precision = -gradient, np.eye(d)
    for _ in range(MAX_SWEEPS):
        linear, quadratic = sites + change
        trial = np.eye(d) + (rows.T * quadratic) @ rows
        factor, failed = dpotrf(trial, lower=True)
        if failed:
            change = change / 4
            continue
        sites, precision = sites + change, trial
        inverse = dtrtri(factor, lower=True)[0]
        previous, centre = centre, -(inverse @ (gradient + linear @ rows)) @ inverse
        whitened = dtrmm(1.0, inverse, rows.T, lower=True)
        mean, variance = rows @ centre, np.einsum("ji,ji->i", whitened, whitened)
        sd = np.sqrt(variance + 1e-300)

        t = mean + sd * NODES[:, None]
        energy = weight * likelihood.loss_at(eta + t, y) + NODES[:, None] ** 2 / 2
        energy -= t * (slope + linear + t * ((curvature + quadratic) / 2))
        mass, first, second = POWERS.T @ np.exp(energy.min(axis=0) - energy)
        shift = first / mass
        ratio = np.maximum(second / mass - shift**2, 0.1)

        extra = (1 / ratio - 1) / sd**2
        change = DAMPING * np.array([-shift / (ratio * sd) - extra * mean, extra])
        moved = np.abs((centre - previous) @ factor).max()
        if max(np.abs(shift).max(), np.abs(ratio - 1).max(), moved / 3) < TOLERANCE and _:
            break
    return centre, precision
