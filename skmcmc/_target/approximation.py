"""Coordinates in which the posterior is nearly N(0, I), and the rows that bend it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np
from scipy.linalg import qr, solve_triangular

from .._kernels.base import PANEL_ROWS
from .._stores import MAX_HELD
from .._workers import Workers
from . import passes
from .blocks import Blocks, Sketch
from .design import Design
from .guide import NEGLIGIBLE, choose_guide
from .mode import Expansion
from .penalty import Penalty
from .prior import Prior
from .propagation import fit_gaussian
from .sketch import sketch, usual_size
from .warp import Warp

# A row's remainder has an sd of about SIZE_SHARE times its bound at TYPICAL_REACH sds.
TYPICAL_REACH = 2.5
SIZE_SHARE = 0.4
MAX_SIZE = 1e100  # so that sums and products of sizes are finite
SKEWED = 1.0  # a sum of those that needs a pilot run, if nothing else finds a centre


@dataclass
class Approximation:
    """Coefficients are anchor + basis.T @ (x - origin), and x is nearly N(0, I).

    Exactly, the potential is pull @ x + curvature @ x**2 / 2 plus every row's
    remainder: its loss less the loss's second-order expansion at the anchor.
    With a `warp`, samplers move in its coordinates, and reach x through it.
    """

    mode: Expansion
    prior: Prior
    anchor: np.ndarray
    basis: np.ndarray
    origin: np.ndarray
    pull: np.ndarray
    curvature: np.ndarray
    guide: Design  # weighted rows whose remainders sum to nearly those of all rows
    # For each predictor and `measured` row: its value at the anchor, and a length that,
    # times `stretch`, is at least the row's in the basis.
    eta: np.ndarray = field(default_factory=lambda: np.empty((1, 0)))
    norm: np.ndarray = field(default_factory=lambda: np.empty((1, 0)))
    stretch: float = 1.0
    skewed: bool = False  # whether the posterior is far from the Gaussian at its mode
    warp: Warp | None = None
    sketch: Sketch | None = None  # if the rows are not in memory

    @property
    def design(self) -> Design | Blocks:
        return self.mode.objective.design

    @property
    def measured(self) -> Design:
        return self.sketch.design if self.sketch else cast(Design, self.design)

    def lower(self) -> np.ndarray:
        """basis = Q @ lower, and Q keeps lengths: a triangle halves a pass's work."""
        return qr(self.basis[:, ::-1], mode="r")[0][::-1, ::-1].copy()

    def moved(self, centre: np.ndarray, scale: np.ndarray) -> Approximation:
        """The same potential in the coordinates (x - centre) / scale."""
        return replace(
            self,
            basis=self.basis * scale[:, None],
            origin=(self.origin - centre) / scale,
            pull=(self.pull + self.curvature * centre) * scale,
            curvature=self.curvature * scale**2,
            stretch=self.stretch * scale.max(),
        )

    def anchored(self, at: Expansion, workers: Workers) -> Approximation:
        """The same Gaussian, with the rows expanded and measured afresh at its centre.

        Bounds grow as the cube of the distance from the anchor, so this tightens them.
        """
        link = solve_triangular(at.whitener, self.basis.T, trans="T", lower=True).T
        curvature, axes = np.linalg.eigh(link @ link.T)
        eta, norm = measure_rows(self.measured, at.point, self.lower(), workers)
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

    def contrasts(self) -> np.ndarray:
        """The basis, less what all predictors share: the rows do not see that, and
        under a wide prior it would drown what they do."""
        if (m := self.design.n_predictors) == 1:
            return self.basis
        blocks = self.basis.reshape(len(self.basis), m, -1)
        return (blocks - blocks[:, -1:]).reshape(self.basis.shape)

    def terms(self) -> tuple[np.ndarray, np.ndarray, Penalty | None]:
        """A Regression's pull, curvature and penalty.

        If the likelihood has parameters of its own, no one expansion of it is of use:
        the rows keep their whole losses, and the penalty is the whole prior.
        """
        whole = self.design.likelihood.n_extras > 0
        penalty = self.prior.penalty(*self.coefficients(), whole)
        return self.pull * (not whole), self.curvature * (not whole), penalty


def at_mode(mode: Expansion, axes: np.ndarray) -> Approximation:
    """The Gaussian at the mode, along orthonormal `axes`."""
    d, design = len(mode.point), mode.objective.design
    return Approximation(
        mode=mode,
        prior=mode.objective.prior,
        anchor=mode.point,
        basis=axes.T @ mode.whitener,
        origin=np.zeros(d),
        pull=mode.gradient @ axes,
        curvature=np.ones(d),
        guide=design if isinstance(design, Design) else design.without_rows(),
    )


def measure_rows(
    design: Design, point: np.ndarray, lower: np.ndarray, workers: Workers
) -> np.ndarray:
    out = np.empty((2, design.n_predictors, design.n_rows + PANEL_ROWS))
    workers.sweep(passes.measure, design, point, lower, *out)
    return out


def row_bounds(
    design: Design, eta: np.ndarray, norm: np.ndarray, radius: float, workers: Workers
) -> np.ndarray:
    """c for each row, with |remainder| <= c r^3 / 6 at distances r up to `radius`."""
    bounds = np.empty(design.n_rows)
    workers.sweep(passes.bound, design, eta, norm, radius, bounds)
    return bounds


def _sizes(
    point: np.ndarray, whitener: np.ndarray, design: Design, workers: Workers
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `measure_rows` gives, and the sd of each row's remainder."""
    eta, norm = measure_rows(design, point, whitener, workers)
    size = row_bounds(design, eta, norm, TYPICAL_REACH, workers)
    size *= SIZE_SHARE
    return eta, norm, np.minimum(size, MAX_SIZE, out=size)


def _for_guide(
    design: Blocks, sizes: Callable, effort: float, workers: Workers
) -> Sketch:
    """Rows to choose a guide from. If the mode's show no need of one, they will do."""
    if design.sketch and sizes(design.sketch.design, workers)[2].sum() < NEGLIGIBLE / 2:
        return design.sketch
    n_rows = min(usual_size(design) * effort, MAX_HELD / 8 / design.n_columns)
    return sketch(design, lambda *given: sizes(*given)[2], n_rows, workers)


def approximate(start: Approximation, effort: float, workers: Workers) -> Approximation:
    """Measure the rows, choose a guide, and if its rows are scalar and nothing is
    warped, fit a centre and scale to them."""
    mode, design = start.mode, start.design
    sizes = partial(_sizes, mode.point, mode.whitener)
    if isinstance(design, Blocks):
        start = replace(start, sketch=_for_guide(design, sizes, effort, workers))
    eta, norm, size = sizes(start.measured, workers)
    rows, share = choose_guide(start.measured, eta, norm, size, design.n_rows, effort)
    guide = start.measured.take(rows, share)
    measured = replace(start, eta=eta, norm=norm, guide=guide)
    if start.warp:
        return measured
    d = len(mode.point)
    if design.n_predictors > 1 or not len(rows):
        centred = measured.moved(-start.pull, np.ones(d))
        return replace(centred, skewed=bool(size.sum() > SKEWED))

    centre, precision = fit_gaussian(guide, eta[0, rows], mode, workers)
    # Along these axes both the Hessian and the fitted covariance are diagonal.
    eigenvalues, axes = np.linalg.eigh(precision)
    scale = eigenvalues**-0.5
    return replace(
        at_mode(mode, axes),
        eta=eta,
        norm=norm,
        guide=guide,
        sketch=start.sketch,
        skewed=bool(np.sum((centre + mode.gradient) ** 2) > 2 or scale.max() > 1.5),
    ).moved(centre @ axes, scale)
