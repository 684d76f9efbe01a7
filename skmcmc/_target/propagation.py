"""A Gaussian with the posterior's mean and covariance, by expectation propagation.

Minka (2001), with every site updated at once.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from .design import Design
from .mode import Expansion
from .rows import gather_panels
from .sites import sweep

MAX_SWEEPS = 12
DAMPING = 0.8
TOLERANCE = 0.1


def fit_gaussian(
    design: Design, eta: np.ndarray, mode: Expansion, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and precision (lower triangle) of z, given these rows' remainders.

    Each remainder, a function of t = row @ z, is replaced by a site
    linear * t + quadratic * t^2 / 2, chosen so that putting the true remainder
    back would leave the mean and variance of t as they are.
    """
    d = design.n_columns
    panels = gather_panels(design, mode.whitener, workers)
    terms = np.zeros((5, len(panels) * PANEL_ROWS))
    _, (slope,), (curvature,) = design.likelihood.expand(eta, design.y)
    weight = design.weight
    terms[:, : len(eta)] = eta, design.y, weight, slope * weight, curvature * weight
    sites, change = np.zeros((2, 2, terms.shape[1]))
    pull, centre = mode.gradient, -mode.gradient
    precision = whitener = np.eye(d)

    for _ in range(MAX_SWEEPS):
        state = panels, terms, sites, centre, whitener, change
        sums = sum(workers.sweep(sweep, design, *state), np.zeros(1))
        for step in DAMPING / 3.0 ** np.arange(8):
            trial = precision + step * sums[d:].reshape(d, d)
            factor, failed = dpotrf(trial, lower=True)
            if not failed:
                # Rows that share a direction all correct it at once, and overshoot.
                stretch = np.square(whitener @ factor).sum(axis=1)
                if stretch.min() > 0.3 and stretch.max() < 4:
                    break
        else:
            break
        sites += step * change
        precision, pull = trial, pull + step * sums[:d]
        whitener = np.ascontiguousarray(dtrtri(factor, lower=True)[0])
        previous, centre = centre, -(whitener @ pull) @ whitener
        moved = np.abs((centre - previous) @ factor).max()
        if max(moved, np.abs(stretch - 1).max()) < TOLERANCE * step:
            break
    return centre, precision
