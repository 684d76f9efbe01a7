"""From a sparse design and its prior to the target that samplers see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ..._workers import Workers
from ..basin import Basin
from ..penalty import Kind, Penalty
from ..prior import FACTOR, Prior
from ..regression import Regression
from ..target import Target
from ..warp import Warp
from ..warped import Warped
from .design import Hessian, SparseDesign
from .metric import Metric, choose_border
from .rows import SparseRows

MAX_ITERATIONS = 100
MAX_SOLVER_STEPS = 200
N_PROBES = 16
BACKTRACKING = 0.3 ** np.arange(25)
LONGEST_STEP = 20  # in any linear predictor, beyond three times its present size
NEAR = 0.02  # the squared distance left, in sds
NEAR_ZERO = 100  # in sds; a square about a mean further out loses digits if expanded


@dataclass
class SparseBasin(Basin):
    rows: SparseRows

    def _expand(self, prior: Prior, starts: list[np.ndarray]) -> None:
        self.anchor, hessian = _mode(self.design, prior, starts, self.workers)
        self.metric = Metric(hessian, self.anchor, prior, self.border)
        self.prior = prior

    @cached_property
    def border(self) -> np.ndarray:
        return choose_border(self.design, self.design.likelihood.n_predictors)

    def _smooth(self) -> tuple[Target, Warp]:
        warp = self.metric.warp(stand_in := self.prior.stand_in())
        return _target(self.rows, self.rows, stand_in, warp), warp

    def _resume(self, values: np.ndarray) -> np.ndarray:
        return values

    def _make_warp(self) -> None:
        self.warp = self.metric.warp(self.prior)

    def _log_volume(self) -> float:
        return self.metric.log_volume()

    def point(self, step: np.ndarray) -> np.ndarray:
        return self.anchor + self.metric.times(step)

    def locate(self, point: np.ndarray) -> np.ndarray:
        return self.metric.locate(point)

    def measure(self) -> tuple[np.ndarray, np.ndarray]:
        (eta,) = self.design.times(self.anchor[None]) + self.design.offset
        probes = np.random.default_rng(0).standard_normal((len(self.anchor), N_PROBES))
        return eta, np.square(self.linear_rows() @ probes).mean(axis=1)

    def linear_rows(self) -> LinearOperator:
        design, metric = self.design, self.metric
        return LinearOperator(
            design.matrix.shape,
            lambda step: design.times(metric.times(step.ravel())[None])[0],
            lambda values: metric.pooled(design.pooled(values[None])[0]),
            dtype=float,
        )

    def linear_prior(self) -> LinearOperator:
        root, metric = np.sqrt(self.prior.factors["precision"]), self.metric
        return LinearOperator(
            (len(root), len(root)),
            lambda step: root * metric.times(step),
            lambda values: metric.pooled(root * values),
            dtype=float,
        )

    def target(self) -> Target:
        rows, is_rough = self.rows, self.design.likelihood.has_rough_slopes
        guide = SparseRows(self.design, rows) if is_rough else rows
        return _target(rows, guide, self.prior, self.warp)


def _target(rows: SparseRows, guide: SparseRows, prior: Prior, warp: Warp) -> Target:
    table = np.concatenate([prior.factors, prior.hypers], dtype=FACTOR)
    zeros, is_near = np.zeros(warp.d), np.abs(table["loc"]) < NEAR_ZERO * table["scale"]
    if not prior.needs_warp and (is_near & (table["kind"] == Kind.NORMAL)).all():
        curvature = table["scale"] ** -2  # the quadratic term is several times faster
        pull, penalty = -curvature * table["loc"], None
    else:
        table["precision"] = 0
        pull, curvature, penalty = zeros, zeros, Penalty(table, None, zeros)
    return Warped(Regression(zeros, pull, curvature, penalty, rows, None, guide), warp)


def _mode(
    design: SparseDesign, prior: Prior, starts: list[np.ndarray], workers: Workers
) -> tuple[np.ndarray, Hessian]:
    """Newton's method under the prior's stand-in, by conjugate gradients."""
    likelihood, m = design.likelihood, design.likelihood.n_predictors
    extra = prior.hypers["at"][: likelihood.n_extras].copy()
    at, precision = prior.factors["at"], prior.factors["precision"]

    def expand(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        workers.count_pass(len(design.y))
        eta = design.times(point.reshape(m, -1)) + design.offset
        loss, slope, curvature = likelihood.expand(eta, design.y, extra)
        value = loss @ design.weight + precision @ (point - at) ** 2 / 2
        gradient = design.pooled(slope * design.weight).ravel()
        return value, gradient + precision * (point - at), curvature, eta

    tried = [(point, expand(point)) for point in starts]
    point, (value, gradient, curvature, eta) = min(tried, key=lambda own: own[1][0])
    for _ in range(MAX_ITERATIONS):
        hessian = Hessian(design, curvature, precision)
        everything = np.ones(len(point), bool)
        (step,) = hessian.solve(gradient[:, None], everything, 0.02, MAX_SOLVER_STEPS).T
        # Even a step of a fraction of an sd may go through a wall.
        is_near = gradient @ step < NEAR
        moves = design.times(step.reshape(m, -1)) / (LONGEST_STEP + 3 * np.abs(eta))
        for length in BACKTRACKING / np.abs(moves).max(initial=1):
            if (trial := expand(point - length * step))[0] < value + NEAR * is_near:
                break
        else:
            break
        point, (value, gradient, curvature, eta) = point - length * step, trial
        if is_near:
            break
    return point, hessian
