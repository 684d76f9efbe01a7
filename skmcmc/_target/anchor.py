"""The point that everything is expanded about, for any likelihood and prior.

Newton's method needs a Gaussian prior and fixed hyperparameters. So the mode, the
prior's stand-in and the hyperparameters are improved in turn. None of this affects
the distribution of the draws.
"""

from dataclasses import replace

import numpy as np

from .._workers import Workers
from . import stand_in
from .approximation import Approximation, at_mode
from .design import Design
from .mode import Expansion, find_mode
from .prior import Prior, is_bounded
from .propriety import check_proper
from .split import assemble
from .target import Target
from .warp import Warp

MAX_ROUNDS = 40
MAX_STAND_INS = 4
MAX_STEPS = 30
NUDGE = 1e-4
LONGEST_STEP = 2
LEAST_CURVATURE = 0.05
BACKTRACKING = 0.3 ** np.arange(8)
# A round that moves the hyperparameters, and the coefficients in sds, less than this.
SETTLED = 0.15, 1.0


def find_anchor(
    design: Design,
    prior: Prior,
    starts: list[np.ndarray],
    far_rows: bool,
    workers: Workers,
) -> Approximation:
    """The Gaussian at the mode, with its warp if it needs one."""
    prior, n_extras = prior.first_guess(), design.likelihood.n_extras
    for _ in range(MAX_ROUNDS):
        design = design.replace(extra=prior.hypers["at"][:n_extras])
        mode = _conditional_mode(design, prior, starts, far_rows, workers)
        approximation = _frame(mode)
        warp, prior = approximation.warp, approximation.prior
        if warp is None or not warp.n_hypers:
            break
        rows = design if n_extras else design.take(np.empty(0, np.int64))
        target = assemble(replace(approximation, guide=rows), rows, None, True, workers)
        before = warp.centre
        _fit_hypers(target, warp)
        x, values = np.split(warp.points(np.zeros((1, len(before))))[0], [warp.d])
        if np.abs(warp.centre - before)[warp.d :].max() < SETTLED[0] and (
            x @ x < SETTLED[1]
        ):
            break
        prior, starts = prior.held_at(values), [mode.point + x @ approximation.basis]
    return approximation


def _conditional_mode(
    design: Design,
    prior: Prior,
    starts: list[np.ndarray],
    far_rows: bool,
    workers: Workers,
) -> Expansion:
    n_stand_ins = 0
    while True:
        mode = find_mode(design, prior, starts, far_rows, workers)
        if held := check_proper(mode):
            prior = held
        elif n_stand_ins < MAX_STAND_INS and (better := stand_in.improve(mode)):
            prior, starts, n_stand_ins = better, [mode.point], n_stand_ins + 1
        else:
            return mode


def _frame(mode: Expansion) -> Approximation:
    """Take axes along which the prior's share of the precision is diagonal. A learned
    scale moves that share, and a posterior is skewed mostly where it is large."""
    prior, d = mode.objective.prior, len(mode.point)
    if not prior.needs_warp and mode.objective.design.n_predictors == 1:
        return at_mode(mode, np.eye(d))
    learned = prior.factors["learned"] > 0
    root, location = (
        part[learned] if learned.any() else part for part in prior.gaussian()
    )
    image = root @ mode.whitener.T
    share, axes = np.linalg.eigh(image.T @ image)
    approximation = at_mode(mode, axes)
    if prior.needs_warp:
        bounded = is_bounded(prior.factors)
        forms, limits = prior.forms[bounded], prior.factors[bounded]
        approximation.warp = Warp(
            prior.hypers,
            prior.noise,
            bool(learned.any()),
            share.clip(0, 1),
            (root @ mode.point - location) @ image @ axes,
            forms @ approximation.basis.T,
            forms @ mode.point,
            limits["lower"],
            limits["upper"],
        )
    return approximation


def _fit_hypers(target: Target, warp: Warp) -> None:
    """Newton's method on the hyperparameters, with the coefficients following them.

    The coefficients' block of the Hessian is I, and the rest comes from differences.
    """
    d, n = warp.d, warp.n_hypers
    plain, zero = warp.mix, np.zeros((1, d + n))
    probes = np.concatenate([zero, NUDGE * plain.T, -NUDGE * plain.T]).copy()
    for _ in range(MAX_STEPS):
        slopes = target.evaluate(probes, True)
        hessian = (slopes[1 : n + 1] - slopes[n + 1 :]) / (2 * NUDGE)
        cross = hessian[:, :d]
        curvature, axes = np.linalg.eigh(hessian[:, d:] - cross @ cross.T)
        root = axes / np.sqrt(np.maximum(np.abs(curvature), LEAST_CURVATURE))
        mix = np.concatenate([-cross.T @ root, root])
        slope = slopes[0] @ mix
        step = -mix @ slope
        step *= LONGEST_STEP / max(np.abs(step[d:]).max(), LONGEST_STEP)
        if slope @ slope < 0.01:
            warp.reframe(warp.centre + step, warp.scale, plain)
            break
        (here,) = target.evaluate(zero, False)
        for length in BACKTRACKING:
            if target.evaluate(length * step[None], False)[0] < here:
                break
        else:
            break
        warp.reframe(warp.centre + length * step, warp.scale, plain)
    warp.reframe(warp.centre, warp.scale, mix)
