"""Coordinates in which the posterior is nearly N(0, I), and the rows that bend it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import qr, solve_triangular

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from . import costs, passes
from .design import Design
from .mode import Expansion
from .propagation import fit_gaussian
from .thinning import thin, thresholds

# A row's remainder has an sd of about SIZE_SHARE times its bound at TYPICAL_REACH sds.
TYPICAL_REACH = 2.5
SIZE_SHARE = 0.4
NEGLIGIBLE = 0.03  # a sum of such sds that needs no guide
ESS_LOSS = 2.5  # the share of effective draws lost for each sd of noise in the energy


@dataclass
class Approximation:
    """Coefficients are anchor + basis.T @ (x - origin), and x is nearly N(0, I).

    Exactly, the potential is pull @ x + curvature @ x**2 / 2 plus every row's
    remainder: its loss less the loss's second-order expansion at the anchor.
    """

    design: Design
    anchor: np.ndarray
    basis: np.ndarray
    origin: np.ndarray
    pull: np.ndarray
    curvature: np.ndarray
    eta: np.ndarray  # each row's linear predictor at the anchor
    norm: np.ndarray  # times `stretch`, at least each row's length in the basis
    stretch: float
    guide: Design  # weighted rows whose remainders sum to nearly those of all rows
    skewed: bool  # whether the posterior is far from the Gaussian at its mode

    def moved(self, centre: np.ndarray, scale: np.ndarray) -> "Approximation":
        """The same potential in the coordinates (x - centre) / scale."""
        return replace(
            self,
            basis=self.basis * scale[:, None],
            origin=(self.origin - centre) / scale,
            pull=(self.pull + self.curvature * centre) * scale,
            curvature=self.curvature * scale**2,
            stretch=self.stretch * scale.max(),
        )

    def anchored(self, at: Expansion, workers: Workers) -> "Approximation":
        """The same Gaussian, with the rows expanded and measured afresh at its centre.

        Bounds grow as the cube of the distance from the anchor, so this tightens them.
        """
        link = solve_triangular(at.whitener, self.basis.T, trans="T", lower=True).T
        curvature, axes = np.linalg.eigh(link @ link.T)
        # basis = Q @ lower, and Q keeps lengths: a triangle halves the pass's work.
        lower = qr(self.basis[:, ::-1], mode="r")[0][::-1, ::-1].copy()
        eta, norm = _measure(self.design, at.point, lower, workers)
        return replace(
            self,
            anchor=at.point,
            basis=axes.T @ self.basis,
            origin=np.zeros_like(self.origin),
            pull=link @ at.gradient @ axes,
            curvature=curvature,
            eta=eta,
            norm=norm,
            stretch=1.0,
        )

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The offset and matrix that take x to the design's coefficients."""
        return self.anchor - self.origin @ self.basis, self.basis.T


def _measure(
    design: Design, point: np.ndarray, lower: np.ndarray, workers: Workers
) -> np.ndarray:
    out = np.empty((2, design.n_rows + PANEL_ROWS))
    workers.map(partial(passes.measure, design, point, lower, *out), design.chunks())
    return out


def row_bounds(
    design: Design, eta: np.ndarray, norm: np.ndarray, radius: float, workers: Workers
) -> np.ndarray:
    """c for each row, with |remainder| <= c r^3 / 6 at distances r up to `radius`."""
    bounds = np.empty(design.n_rows)
    workers.map(
        partial(passes.bound, design, eta, norm, radius, bounds), design.chunks()
    )
    return bounds


def _choose_guide(
    size: np.ndarray, d: int, effort: float
) -> tuple[np.ndarray, np.ndarray]:
    """Keep rows in proportion to the sd of their remainders, `effort` times as
    densely as pays.

    More rows make each step of a trajectory dearer; fewer leave noise in its
    energy, and so lose effective draws to rejections.
    """
    edges, n_kept, below = thresholds(size)
    if edges[-1] < NEGLIGIBLE:
        return np.empty(0, np.int64), np.empty(0)
    # The exact test samples rows below some threshold, and evaluates the rest.
    sampled = costs.light_row(d) * d**1.5 * 0.7
    exact = (below * sampled + n_kept * costs.heavy_row(d)).min()
    # What the warm-up will find: steep walls need more steps, and add their own noise.
    n_steps, noise = (8, 0.1) if edges[-1] > 100 else (3, 0.0)
    per_row = n_steps * costs.guide_row(d) + costs.site(d)
    cost = costs.draw(len(size), d) + exact + n_kept * per_row
    best = edges[np.argmin(cost * (1 + ESS_LOSS * np.sqrt(noise + edges * below)))]
    return thin(size, max(best / effort, 1e-300))


def approximate(mode: Expansion, effort: float, workers: Workers) -> Approximation:
    """Measure every row, then fit a centre and scale to those that matter."""
    design, d = mode.objective.design, len(mode.point)
    eta, norm = _measure(design, mode.point, mode.whitener, workers)
    size = row_bounds(design, eta, norm, TYPICAL_REACH, workers)
    size *= SIZE_SHARE
    rows, share = _choose_guide(size, d, effort)
    guide = design.take(rows, share)

    centre, scale, axes = -mode.gradient, np.ones(d), np.eye(d)
    if len(rows):
        centre, precision = fit_gaussian(guide, eta[rows], mode, workers)
        # Along these axes both the Hessian and the fitted covariance are diagonal.
        eigenvalues, axes = np.linalg.eigh(precision)
        scale = eigenvalues**-0.5
    return Approximation(
        design=design,
        anchor=mode.point,
        basis=axes.T @ mode.whitener,
        origin=np.zeros(d),
        pull=mode.gradient @ axes,
        curvature=np.ones(d),
        eta=eta,
        norm=norm,
        stretch=1.0,
        guide=guide,
        skewed=bool(np.sum((centre + mode.gradient) ** 2) > 2 or scale.max() > 1.5),
    ).moved(centre @ axes, scale)
