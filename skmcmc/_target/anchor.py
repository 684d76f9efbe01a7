"""The point that the dense route expands everything about, for any prior."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from .._workers import Workers
from . import hypers, sketch, stand_in
from .approximation import Approximation, at_mode, measure_rows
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


@dataclass
class DenseBasin(Basin):
    subset: Design | None

    def _expand(self, prior: Prior, starts: list[np.ndarray]) -> None:
        self.design = _held(self.design, prior)
        subset = self.subset and _held(self.subset, prior)
        mode = _conditional_mode(self.design, prior, starts, subset, self.workers)
        self.approximation = found = at_mode(mode, _axes(mode))
        self.prior, self.anchor, self.basis = found.prior, found.anchor, found.basis

    def _smooth(self) -> tuple[Target, Warp]:
        # A learned scale needs only the quadratic, and so no rows.
        design, own = self.design, self.approximation
        rows = own.guide if design.likelihood.n_extras else design.without_rows()
        smooth = replace(own, prior=self.prior.stand_in(), guide=rows)
        smooth.warp = warp = _warp(smooth)
        return assemble(smooth, rows, None, True, self.workers), warp

    def _resume(self, values: np.ndarray) -> np.ndarray:
        return self.point(values)

    def _make_warp(self) -> None:
        if self.prior.needs_warp:
            self.warp = self.approximation.warp = _warp(self.approximation)

    def _log_volume(self) -> float:
        return np.log(np.abs(self.approximation.mode.whitener.diagonal())).sum()

    def point(self, step: np.ndarray) -> np.ndarray:
        return self.anchor + step @ self.basis

    def locate(self, point: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.basis.T, point - self.anchor)

    def measure(self) -> tuple[np.ndarray, np.ndarray]:
        whitener = self.approximation.mode.whitener
        found = measure_rows(self.design, self.anchor, whitener, self.workers)
        eta, norm = found[:, 0, : self.design.n_rows]
        return eta, norm**2

    def linear_rows(self) -> np.ndarray:
        rows = unpack(gather_panels(self.design, self.basis, self.workers))
        return rows[: self.design.n_rows]

    def linear_prior(self) -> np.ndarray:
        return self.prior.gaussian()[0] @ self.basis.T

    def target(self) -> Target:
        return assemble(self.approximation, self.design, None, False, self.workers)


def first_basin(
    design: Design,
    prior: Prior,
    starts: list[np.ndarray],
    workers: Workers,
    far_rows: bool,
) -> DenseBasin:
    """On tall data, the likelihood's own parameters are first found on a subset."""
    rough = None
    rows = sketch.subset(_held(design, prior), starts[0], far_rows, workers)
    if rows and design.likelihood.n_extras:
        assert rows.weight is not None
        rows = rows.replace(likelihood=rows.likelihood.over(rows.y, rows.weight))
        with suppress(ValueError):  # a subset may leave open what all rows do not
            rough = DenseBasin(rows, prior, starts, workers, None)
            prior, starts = prior.held_at(rough.prior.hypers["at"]), [rough.anchor]
    return DenseBasin(design, prior, starts, workers, rows, rough=rough)


def _held(design: Design, prior: Prior) -> Design:
    return design.replace(extra=prior.hypers["at"][: design.likelihood.n_extras])


def _conditional_mode(
    design: Design | Blocks,
    prior: Prior,
    starts: list[np.ndarray],
    subset: Design | None,
    workers: Workers,
) -> Expansion:
    def find(prior: Prior) -> Expansion:
        return find_mode(design, prior, starts, subset, workers)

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
