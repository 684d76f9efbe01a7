"""From a sparse design and its prior to the target that samplers see."""

import numpy as np

from ..._workers import Workers
from .. import hypers
from ..penalty import Penalty
from ..prior import FACTOR, Prior
from ..regression import Regression
from ..target import Target
from ..warp import Warp, Warped
from .design import Hessian, SparseDesign
from .metric import Metric, choose_border
from .rows import SparseRows

MAX_ITERATIONS = 100
MAX_SOLVER_STEPS = 200
BACKTRACKING = 0.3 ** np.arange(25)
LONGEST_STEP = 20  # in any linear predictor
NEAR = 0.02  # the squared distance left, in sds


def build(
    design: SparseDesign, prior: Prior, start: np.ndarray, workers: Workers
) -> tuple[Target, Warp]:
    rows, prior = SparseRows(design), prior.first_guess()
    border = choose_border(design, design.likelihood.n_predictors)
    for _ in range(hypers.MAX_ROUNDS):
        mode, hessian = _mode(design, prior, start, workers)
        metric = Metric(hessian, mode, prior, border)
        if not len(prior.hypers):
            break
        search = metric.warp(prior.stand_in())
        smooth = _target(rows, prior.stand_in(), search)
        if not (found := hypers.search(smooth, search)):
            break
        start, held = found
        last, prior = prior, prior.held_at(held)
    else:
        prior = last
    warp = metric.warp(prior)
    if len(prior.hypers):
        warp.reframe(search.centre, search.scale, search.mix)
        hypers.shape(smooth, warp)
    return _target(rows, prior, warp), warp


def _target(rows: SparseRows, prior: Prior, warp: Warp) -> Target:
    table = np.concatenate([prior.factors, prior.hypers], dtype=FACTOR)
    table["precision"], zeros = 0, np.zeros(warp.d)
    penalty = Penalty(table, None, zeros)
    return Warped(Regression(zeros, zeros, zeros, penalty, rows, None, rows), warp)


def _mode(
    design: SparseDesign, prior: Prior, point: np.ndarray, workers: Workers
) -> tuple[np.ndarray, Hessian]:
    """Newton's method under the prior's stand-in, by conjugate gradients."""
    likelihood, m = design.likelihood, design.likelihood.n_predictors
    extra = prior.hypers["at"][: likelihood.n_extras].copy()
    at, precision = prior.factors["at"], prior.factors["precision"]

    def expand(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        workers.count_pass(len(design.y))
        eta = design.times(point.reshape(m, -1)) + design.offset
        loss, slope, curvature = likelihood.expand(eta, design.y, extra)
        value = loss @ design.weight + precision @ (point - at) ** 2 / 2
        gradient = design.pooled(slope * design.weight).ravel()
        return value, gradient + precision * (point - at), curvature

    value, gradient, curvature = expand(point)
    for _ in range(MAX_ITERATIONS):
        hessian = Hessian(design, curvature, precision)
        everything = np.ones(len(point), bool)
        step = hessian.solve(gradient[:, None], everything, 0.02, MAX_SOLVER_STEPS)[
            :, 0
        ]
        if gradient @ step < NEAR:
            return point - step, hessian
        reach = np.abs(design.times(step.reshape(m, -1))).max()
        for length in BACKTRACKING * LONGEST_STEP / max(reach, LONGEST_STEP):
            if (trial := expand(point - length * step))[0] < value:
                break
        else:
            break
        point, (value, gradient, curvature) = point - length * step, trial
    return point, hessian
