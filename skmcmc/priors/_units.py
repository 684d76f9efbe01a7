"""Standardised units for the coefficients, and the user's priors in those units."""

from dataclasses import dataclass

import numpy as np

from .._target.columns import Columns
from .._target.mode import GaussianPrior
from ._normal import Normal

INTERCEPT_SCALE = 2.5
MAX_SCALE = 1e145  # in standardised units; its square must not overflow
MAX_LOCATION = 1e8


@dataclass
class Priors:
    """An estimator's arguments that say what the prior is."""

    coef: Normal
    intercept: Normal
    fit_intercept: bool
    center_intercept: bool


@dataclass
class Units:
    """Standardised columns are (X - shift) * factor, after an intercept if any.

    `to_user` takes their coefficients to the user's. It has a row of zeros for each
    coefficient that is 0 by construction.
    """

    shift: np.ndarray
    factor: np.ndarray
    to_user: np.ndarray
    prior: GaussianPrior

    def from_user(self, parameters: np.ndarray) -> np.ndarray:
        split = len(parameters) - len(self.factor)
        intercept, coef = parameters[:split], parameters[split:]
        return np.concatenate([intercept + coef @ self.shift, coef / self.factor])


def standardise(columns: Columns, priors: Priors) -> Units:
    prior, fit_intercept = priors.coef, priors.fit_intercept
    varies = columns.spread > 0
    spread = np.where(varies, columns.spread, 1.0)
    n_effective = max(np.square(columns.sd / spread).sum(), 1.0)
    loc, scale = prior._values("prior", len(spread), min(2.5, 5 / n_effective**0.5))
    if prior.autoscale:
        scale /= spread
    centre, width = priors.intercept._values("intercept_prior", 1, INTERCEPT_SCALE)

    shift = columns.mean if fit_intercept else np.zeros(len(spread))
    size = np.where(varies, columns.sd, np.abs(columns.mean - shift))
    factor = 1 / np.where(size > 0, size, 1.0)
    pinned = (size == 0) & (loc == 0) & prior._is_default
    to_user = np.diag(np.where(pinned, 0.0, factor))
    if prior._is_default:
        # Without an intercept, a constant column is one.
        stands_in = ~varies & (size > 0)
        loc[stands_in] = centre / columns.mean[stands_in]
        scale[stands_in] = width * factor[stands_in]
    with np.errstate(over="ignore"):
        loc, scale = loc / factor, scale / factor

    root = np.eye(len(spread) + fit_intercept)
    if fit_intercept:
        slopes, to_user = to_user, root.copy()
        to_user[0, 1:], to_user[1:, 1:] = -shift @ slopes, slopes
        loc, scale = np.concatenate([centre, loc]), np.concatenate([width, scale])
        if not priors.center_intercept:
            root[0] = to_user[0]
    if max(scale.max(), 1 / max(scale.min(), 1e-300)) > MAX_SCALE:
        raise ValueError(
            f"A prior's scale, times its column's standard deviation, is beyond "
            f"{MAX_SCALE:g} or below {1 / MAX_SCALE:g}. Rescale it or the column."
        )
    if np.abs(loc).max() > MAX_LOCATION:
        raise ValueError(
            f"A prior's loc, times its column's standard deviation, is beyond "
            f"{MAX_LOCATION:g} on the scale of the linear predictor. Check its units."
        )
    return Units(
        shift, factor, to_user, GaussianPrior(root / scale[:, None], loc / scale)
    )
