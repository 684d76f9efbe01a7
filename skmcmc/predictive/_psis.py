"""Pareto-smoothed importance sampling (Vehtari et al., 2024), for many rows at once."""

import numpy as np
from scipy.special import exprel, softmax

FLAT = 1e-12  # log ratios that differ by less are equal
STEEP = 600  # and those that differ by more cannot be put on one scale


def smooth(log_ratios: np.ndarray, n_tail: int) -> np.ndarray:
    """Smooth the tail of each row, sorted upwards, in place; return its Pareto k.

    k is 0 for a tail that is flat, and infinite for one that no curve fits.
    """
    tail, cutoff = log_ratios[:, -n_tail:], log_ratios[:, -n_tail - 1, None]
    rise = tail - cutoff
    k = np.where(rise[:, -1] < FLAT, 0, np.inf)
    fits = (k > 0) & (rise[:, -1] < STEEP) & (rise[:, _quartile(n_tail)] > FLAT**2)
    k[fits], scale = _fit_pareto(np.expm1(rise[fits]))

    depth = -np.log1p(-(np.arange(n_tail) + 0.5) / n_tail)
    with np.errstate(over="ignore"):
        quantiles = scale[:, None] * depth * exprel(k[fits, None] * depth)
    tail[fits] = cutoff[fits] + np.minimum(np.log1p(quantiles), rise[fits, -1:])
    return k


def _quartile(n: int) -> int:
    return int(n / 4 + 0.5) - 1


def _fit_pareto(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shape and scale for each sorted row, as in Zhang and Stephens (2009)."""
    n = x.shape[1]
    n_grid = 30 + int(np.sqrt(n))
    steps = np.sqrt(n_grid / (np.arange(n_grid) + 0.5)) - 1
    # theta is shape / scale; given it, the shape has a closed form.
    theta = steps / (3 * x[:, _quartile(n), None]) - 1 / x[:, -1:]
    theta[theta == 0] = FLAT
    terms = theta[:, :, None] * x[:, None]
    shapes = np.log1p(terms, out=terms).mean(axis=2)
    weights = softmax(n * (np.log(theta / shapes) - shapes), axis=1)
    theta = (weights * theta).sum(axis=1)
    shape = np.log1p(theta[:, None] * x).mean(axis=1)
    # The paper's weak prior: ten more points that say 1/2.
    return (n * shape + 5) / (n + 10), shape / theta
