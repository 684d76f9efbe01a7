"""The point that everything is expanded about, for any likelihood and prior.

Newton's method needs a Gaussian prior and fixed hyperparameters. So the mode, the
prior's stand-in and the hyperparameters are improved in turn. None of this affects
the distribution of the draws.
"""

from dataclasses import replace
from typing import Self, cast

import numpy as np

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from . import hypers, passes, stand_in
from .approximation import Approximation, at_mode
from .basin import Basin
from .blocks import Blocks
from .design import Design
from .mode import Expansion, find_mode
from .prior import Prior, is_bounded
from .propriety import proper_mode
from .rows import gather_panels, unpack
from .split import assemble
from .target import Target
from .warp import Warp

MAX_STAND_INS = 4


class DenseBasin(Basin):
    def __init__(
        self,
        design: Design | Blocks,
        prior: Prior,
        starts: list[np.ndarray],
        far_rows: bool,
        workers: Workers,
    ) -> None:
        self.far_rows, self.workers = far_rows, workers
        found = _find_anchor(design, prior, starts, far_rows, workers)
        self.approximation, self.design = found, found.design
        self.prior, self.anchor, self.basis = found.prior, found.anchor, found.basis
        self.warp = cast(Warp, found.warp)

    def refit(self, step: np.ndarray, hypers: np.ndarray) -> Self:
        prior, start = self.prior.held_at(hypers), self.anchor + step @ self.basis
        return type(self)(self.design, prior, [start], self.far_rows, self.workers)

    def locate(self, point: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.basis.T, point - self.anchor)

    def linearise(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        design, n = self.design, self.design.n_rows
        eta = np.empty((1, n + PANEL_ROWS))
        self.workers.sweep(passes.predict, design, self.anchor, eta)
        rows = unpack(gather_panels(design, self.basis, self.workers))
        return eta[0, :n], rows[:n], self.prior.gaussian()[0] @ self.basis.T

    def target(self) -> Target:
        return assemble(self.approximation, self.design, None, False, self.workers)


def _find_anchor(
    design: Design | Blocks,
    prior: Prior,
    starts: list[np.ndarray],
    far_rows: bool,
    workers: Workers,
) -> Approximation:
    """The Gaussian at the mode, with its warp if it needs one."""
    prior, n_extras = prior.first_guess(), design.likelihood.n_extras
    for _ in range(hypers.MAX_ROUNDS):
        design = design.replace(extra=prior.hypers["at"][:n_extras])
        mode = _conditional_mode(design, prior, starts, far_rows, workers)
        approximation, prior = at_mode(mode, _axes(mode)), mode.objective.prior
        if not len(prior.hypers):
            break
        # A learned scale needs only the quadratic, and so no rows.
        rows = approximation.guide if n_extras else design.without_rows()
        smooth = replace(approximation, prior=prior.stand_in(), guide=rows)
        smooth.warp = search = _warp(smooth)
        target = assemble(smooth, rows, None, True, workers)
        if not (found := hypers.search(target, search)):
            break
        x, values = found
        prior, starts = prior.held_at(values), [mode.point + x @ approximation.basis]

    if prior.needs_warp:
        approximation.warp = warp = _warp(approximation)
        if len(prior.hypers):
            hypers.shape(warp, target, search)
    return approximation


def _conditional_mode(
    design: Design | Blocks,
    prior: Prior,
    starts: list[np.ndarray],
    far_rows: bool,
    workers: Workers,
) -> Expansion:
    def find(prior: Prior) -> Expansion:
        return find_mode(design, prior, starts, far_rows, workers)

    mode = proper_mode(find, prior)
    for _ in range(MAX_STAND_INS):
        if not (better := stand_in.improve(mode)):
            break
        starts = [mode.point]
        mode = proper_mode(find, better)
    return mode


def _axes(mode: Expansion) -> np.ndarray:
    """Axes along which the prior's share of the precision is diagonal. Hyperparameters
    move that share, and a posterior is skewed mostly where it is large."""
    objective, prior = mode.objective, mode.objective.prior
    if not prior.needs_warp and objective.design.n_predictors == 1:
        return np.eye(len(mode.point))
    return hypers.axes(objective.prior_root @ mode.whitener.T, prior.parts())


def _warp(approximation: Approximation) -> Warp:
    prior, anchor, basis = (
        approximation.prior,
        approximation.anchor,
        approximation.basis,
    )
    root, location = prior.gaussian()
    image, parts, bounds = root @ basis.T, prior.parts(), None
    if (bounded := is_bounded(prior.factors)).any():
        forms, limits = prior.forms[bounded], prior.factors[bounded]
        start = forms @ anchor
        bounds = forms @ basis.T, limits["lower"] - start, limits["upper"] - start
    pull = (parts * (root @ anchor - location)) @ image
    warp = Warp(prior.hypers, prior.noise, parts @ image**2, pull, bounds)
    warp.centre[: warp.d] = -approximation.pull
    return warp
