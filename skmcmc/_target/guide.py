"""The choice of the rows that steer a trajectory, in place of all."""

import numpy as np

from . import costs
from .design import Design
from .thinning import thin, thresholds

NEGLIGIBLE = 0.03  # a sum of the remainders' sds that needs no guide
ESS_LOSS = 2.5  # the share of effective draws lost for each sd of noise in the energy
STEEP = 0.1  # the sd of a row that is part of a wall
CROWD = 40  # such rows for each parameter, beyond which they must stand for each other


def choose_guide(
    design: Design,
    eta: np.ndarray,
    norm: np.ndarray,
    size: np.ndarray,
    n_rows: int,
    effort: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Keep rows in proportion to the sd of their remainders, `effort` times as
    densely as pays. They stand for `n_rows`.

    More rows make each step of a trajectory dearer; fewer leave noise in its
    energy, and so lose effective draws to rejections.
    """
    d = design.n_parameters
    edges, n_kept, below = thresholds(size)
    if edges[-1] < NEGLIGIBLE:
        return np.empty(0, np.int64), np.empty(0)
    # The exact test samples rows below some threshold, and evaluates the rest.
    sampled = costs.light_row(d) * d**1.5 * 0.7
    exact = (below * sampled + n_kept * costs.heavy_row(d)).min()
    # What the warm-up will find: steep walls need more steps, and add their own noise.
    n_steps, noise = (8, 0.1) if edges[-1] > 100 else (3, 0.0)
    if (n_steep := np.interp(STEEP, edges, n_kept)) > CROWD * d:
        n_steps = max(n_steps, int(3 * d**0.5))
        size = _shared(design, eta, norm, size, d / n_steep / 2)
        edges, n_kept, below = thresholds(size)
    per_row = n_steps * costs.guide_row(d, design.likelihood.has_rough_slopes)
    per_row += costs.site(d) * (design.n_predictors == 1)
    cost = costs.draw(n_rows, d) + exact + n_kept * per_row
    best = edges[np.argmin(cost * (1 + ESS_LOSS * np.sqrt(noise + edges * below)))]
    return thin(size, max(best / effort, 1e-300))


def _shared(
    design: Design, eta: np.ndarray, norm: np.ndarray, size: np.ndarray, least: float
) -> np.ndarray:
    """However steep a wall, draws climb it by only about 1, and its rows share that by
    their leverages. Those of a wall that the mode does not touch keep the `least`."""
    rows = np.flatnonzero(size > least)
    *_, curvature = design.likelihood.expand(eta[:, rows], design.y[rows])
    leverage = (curvature * norm[:, rows] ** 2).sum(axis=0)
    leverage *= 1 if design.weight is None else design.weight[rows]
    shared = size.copy()
    shared[rows] = np.minimum(size[rows], leverage + least)
    return shared
