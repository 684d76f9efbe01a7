"""Gaussians that stand in for a prior's other factors, by expectation propagation."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from .mode import Expansion
from .penalty import Kind, potentials
from .prior import WIDE, Prior, is_bounded

MAX_SWEEPS = 25
DAMPING = 0.8
GRID = np.linspace(-6, 6, 25)
LEAST_SHARE = 1e-6  # of a form's precision, that its stand-in or the rest must give


def improve(mode: Expansion) -> Prior | None:
    """Better stand-ins, with the likelihood taken as Gaussian; or None if those that
    gave this mode will do."""
    prior = mode.objective.prior
    table = prior.factors
    chosen = np.isin(table["kind"], [Kind.STUDENT, Kind.LAPLACE]) | is_bounded(table)
    if not chosen.any():
        return None
    sites, start = table[chosen], prior.forms[chosen] @ mode.point
    forms = prior.forms[chosen] @ mode.whitener.T
    # Each site is linear * t + precision * t^2 / 2, with t = form - start.
    current = first = sites["precision"] * [start - sites["at"], np.ones(len(sites))]
    for _ in range(MAX_SWEEPS):
        linear, extra = current - first
        hessian = np.eye(len(mode.point)) + (forms.T * extra) @ forms
        root, failed = dpotrf(hessian, lower=True)
        if failed:  # a site is so stiff that rounding hides the rest
            return None
        image = solve_triangular(root, np.c_[forms.T, linear @ forms], lower=True)
        image, shift = image[:, :-1], image[:, -1]
        slope = solve_triangular(root, mode.gradient, lower=True)
        mean, variance = -(shift + slope) @ image, np.square(image).sum(axis=0)
        rest = np.maximum(1 / variance - current[1], LEAST_SHARE / variance)
        pull = current[0] + current[1] * mean  # the rest's slope is minus this
        moved, spread = _tilted(sites, start + mean, variance, rest, pull)
        gap = np.maximum(np.abs(moved), np.abs(spread - variance**0.5)) / spread
        if gap.max() < 0.05:
            break
        precision = np.maximum(spread**-2 - rest, LEAST_SHARE * spread**-2)
        wanted = [pull - rest * moved - precision * (mean + moved), precision]
        current = current + DAMPING * (np.array(wanted) - current)

    if shift @ shift < 0.1 and np.square(np.log(root.diagonal())).sum() < 0.05:
        return None
    table = table.copy()
    table["precision"][chosen] = current[1]
    table["at"][chosen] = start - current[0] / current[1]
    return replace(prior, factors=table)


def _tilted(
    sites: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    rest: np.ndarray,
    pull: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The change in each form's mean, and its sd, with its true factor put back.

    The grid joins three, about the present fit, the rest alone, and the factor alone.
    """
    scale = np.where(sites["kind"] == Kind.FLAT, WIDE, sites["scale"])
    lower, upper = (sites[side] - mean for side in ("lower", "upper"))
    centres = np.array([np.zeros(len(mean)), pull / rest, sites["loc"] - mean])
    widths = np.array([variance**0.5, np.minimum(rest**-0.5, 10 * scale), scale])
    inside = centres.clip(lower, upper)
    widths = np.minimum(widths, (upper - lower) / 6)
    widths /= 1 + np.abs(centres - inside) / widths / 2  # against a wall it is steep
    edges = inside.T[:, :, None] + widths.T[:, :, None] * GRID
    edges = np.sort(edges.reshape(len(mean), -1).clip(lower[:, None], upper[:, None]))
    t, gaps = (edges[:, 1:] + edges[:, :-1]) / 2, np.diff(edges)
    energy = potentials(sites, np.ascontiguousarray(mean[:, None] + t))
    energy += t * (rest[:, None] * t / 2 - pull[:, None])
    energy[gaps == 0] = np.inf
    mass = gaps * np.exp(energy.min(axis=1, keepdims=True) - energy)
    mass /= mass.sum(axis=1, keepdims=True)
    moved = (mass * t).sum(axis=1)
    spread = (mass * ((t - moved[:, None]) ** 2 + gaps**2 / 48)).sum(axis=1)
    return moved, np.sqrt(spread)
