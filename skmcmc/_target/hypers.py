"""A warp's frame for its hyperparameters, from the potential along them.

The target is one whose coefficients are N(0, I) near the centre.
"""

import numpy as np
from scipy.special import ndtr

from .target import Target
from .warp import KNOTS, Warp

# A round that moves the hyperparameters, and the coefficients in sds, less than this.
SETTLED = 0.15, 1.0
MAX_STEPS = 30
NUDGE = 1e-4
LONGEST_STEP = 2
LEAST_CURVATURE = 0.05
QUADRATIC = 0.02  # on tall data, steps and sds below this need no second step
BACKTRACKING = 0.3 ** np.arange(8)

WELL_KNOWN = 0.05  # an sd, on the log scale, below which an axis is left straight
# Where an axis is looked at, and where that is filled in, in sds.
PROBES = 2 * np.sinh(np.linspace(-4, 4, 25))
FINE = 2 * np.sinh(np.linspace(-4, 4, 401))
HOPELESS = 40


def axes(image: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Axes along which the learned parts of the prior, or else all of it, are nearly
    diagonal. `image` has each factor's root in whitened coordinates."""
    if len(parts) > 1:  # unequal weights keep the scales apart
        image = image * (np.arange(len(parts)) @ parts)[:, None]
    return np.linalg.eigh(image.T @ image)[1]


def search(target: Target, warp: Warp) -> tuple[np.ndarray, np.ndarray] | None:
    """Centre the warp. If that moves it far, give the new centre's coefficients and
    hyperparameters, about which a new one should be made."""
    d, before = warp.d, warp.centre
    _centre(target, warp)
    moved = warp.centre - before
    if np.abs(moved[d:]).max() < SETTLED[0] and moved[:d] @ moved[:d] < SETTLED[1]:
        return None
    (point,) = warp.points(np.zeros((1, len(moved))))
    return point[:d], point[d:]


def _centre(target: Target, warp: Warp) -> None:
    """Newton's method, with the coefficients following. The Hessian's columns for the
    hyperparameters come from differences."""
    d, n = warp.d, warp.n_hypers
    plain, zero = warp.mix, np.zeros((1, d + n))
    probes = np.concatenate([zero, NUDGE * plain.T, -NUDGE * plain.T]).copy()
    for _ in range(MAX_STEPS):
        slopes = target.evaluate(probes, True)
        hessian = (slopes[1 : n + 1] - slopes[n + 1 :]) / (2 * NUDGE)
        cross = hessian[:, :d]
        curvature, axes = np.linalg.eigh(hessian[:, d:] - cross @ cross.T)
        # The symmetric root keeps each axis near its own hyperparameter.
        root = (axes / np.sqrt(np.maximum(np.abs(curvature), LEAST_CURVATURE))) @ axes.T
        mix = np.concatenate([-cross.T @ root, root])
        slope, own = slopes[0] @ mix, np.r_[slopes[0, :d], np.zeros(n)]
        step = -mix @ slope
        if slope @ slope < 0.01 or np.abs([*step[d:], *root.flat]).max() < QUADRATIC:
            warp.reframe(warp.centre + step - own, warp.scale, plain)
            break
        step *= LONGEST_STEP / max(np.abs(step[d:]).max(), LONGEST_STEP)
        (here,) = target.evaluate(zero, False)
        for length in BACKTRACKING:
            if target.evaluate(length * step[None], False)[0] < here:
                break
        else:
            break
        warp.reframe(warp.centre + length * step, warp.scale, plain)
    warp.reframe(warp.centre, warp.scale, mix)


def shape(warp: Warp, target: Target, searched: Warp) -> None:
    """Give the warp the frame that was found for the target, and curve each uncertain
    axis so that the density along it is N(0, 1)."""
    d = warp.d
    warp.reframe(searched.centre, searched.scale, searched.mix)
    for i in np.flatnonzero(np.linalg.norm(warp.mix[d:], axis=0) > WELL_KNOWN):
        points = np.zeros((len(PROBES), target.n_dimensions))
        points[:, d + i] = PROBES
        rise = np.nan_to_num(target.evaluate(points, False), nan=np.inf, posinf=np.inf)
        # For a Gaussian, this root is linear on each side of the mode.
        root = np.interp(FINE, PROBES, np.sqrt(np.minimum(rise - rise.min(), 1e4)))
        energy = np.minimum(root**2, HOPELESS)
        density = np.exp(-energy)
        below = np.cumsum((density[1:] + density[:-1]) * np.diff(FINE))
        places = np.interp(ndtr(KNOTS), below / below[-1], FINE[1:])
        logs = np.interp(places, FINE, energy) - KNOTS**2 / 2
        logs += np.log(below[-1] / 2 / np.sqrt(2 * np.pi))
        warp.set_curve(int(i), places[len(KNOTS) // 2], logs.clip(-5, 5))
