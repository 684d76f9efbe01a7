"""Coordinates in which the posterior is nearly N(0, I), and the rows that bend it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from . import costs, passes
from .design import Design
from .mode import Expansion
from .propagation import fit_gaussian
from .rows import gather_panels, unpack
from .thinning import octaves, thin

TUNE = dict(reach=2.5, sd=0.4, k=1.5, L=3, none=0.03)


@dataclass
class Approximation:
    """Coefficients are mode + basis.T @ (x - origin), and x is nearly N(0, I).

    Exactly, the potential is pull @ x + curvature @ x**2 / 2 plus every row's
    remainder: its loss less the loss's second-order expansion at the mode.
    """

    design: Design
    mode: np.ndarray
    basis: np.ndarray
    origin: np.ndarray
    pull: np.ndarray
    curvature: np.ndarray
    eta: np.ndarray  # each row's linear predictor at the mode
    norm: np.ndarray  # each row's length in the Hessian's metric, not yet the basis's
    guide: Design  # weighted rows whose remainders sum to nearly those of all rows

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The offset and matrix that take x to the design's coefficients."""
        return self.mode - self.origin @ self.basis, self.basis.T


def row_bounds(
    design: Design, eta: np.ndarray, norm: np.ndarray, radius: float, workers: Workers
) -> np.ndarray:
    """c for each row, with |remainder| <= c r^3 / 6 at distances r up to `radius`."""
    bounds = np.empty(design.n_rows)
    workers.map(partial(passes.bound, design, eta, norm, radius, bounds), design.chunks())
    return bounds


def _choose_guide(size: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep rows in proportion to the sd of their remainders, as many as pay.

    More rows make each step of a trajectory dearer; fewer leave noise in its
    energy, and so lose effective draws to rejections.
    """
    edges, counts, sums = octaves(size)
    if sums.sum() < TUNE["none"]:
        return thin(size, np.inf)
    below = np.cumsum(sums) - sums
    n_kept = np.cumsum(counts[::-1])[::-1] + below / edges
    exact = np.minimum(
        counts * costs.heavy_row(d), sums * d**1.5 * costs.light_row(d)
    ).sum()
    cost = costs.draw(len(size), d) + exact + TUNE["L"] * n_kept * costs.guide_row(d)
    return thin(size, edges[np.argmin(cost * (1 + TUNE["k"] * np.sqrt(edges * below)))])


def approximate(design: Design, mode: Expansion, workers: Workers) -> Approximation:
    """Measure every row, then fit a centre and scale to those that matter."""
    d = design.n_columns
    eta, norm = np.empty((2, design.n_rows + PANEL_ROWS))
    workers.map(
        partial(passes.measure, design, mode.point, mode.whitener, eta, norm),
        design.chunks(),
    )
    size = row_bounds(design, eta, norm, TUNE["reach"], workers)
    size *= TUNE["sd"]
    rows, share = _choose_guide(size, d)
    guide = design.take(rows, share)

    centre, scale, axes = -mode.gradient, np.ones(d), np.eye(d)
    if len(rows):
        matrix = unpack(gather_panels(guide, mode.whitener, workers))[: len(rows)]
        centre, precision = fit_gaussian(
            matrix, eta[rows], guide.y, guide.weight, design.likelihood, mode.gradient
        )
        # Along these axes both the Hessian and the fitted covariance are diagonal.
        eigenvalues, axes = np.linalg.eigh(precision)
        scale = eigenvalues**-0.5
    return Approximation(
        design=design,
        mode=mode.point,
        basis=np.ascontiguousarray((axes * scale).T @ mode.whitener),
        origin=-(centre @ axes) / scale,
        pull=(mode.gradient + centre) @ axes * scale,
        curvature=scale**2,
        eta=eta,
        norm=norm,
        guide=guide,
    )
