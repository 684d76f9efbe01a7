"""The ways from a problem to a target, and from its draws to the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._chains import Plan, Run
from .._kernels import build
from .._stores import MAX_HELD
from .._target import sketch
from .._target.anchor import first_basin
from .._target.approximation import at_mode, measure_rows
from .._target.basin import Basin
from .._target.columns import Columns
from .._target.design import Design
from .._target.frame import BentFrame, Frame, confine
from .._target.mode import find_mode
from .._target.penalty import Kind
from .._target.prior import Prior
from .._target.propriety import proper_mode
from .._target.rivals import explore
from .._target.row_space import RowSpace, Spectrum
from .._target.sparse.design import SparseDesign
from .._target.sparse.rows import SparseRows
from .._target.sparse.target import SparseBasin
from .._target.split import Split, build_target
from .._target.squares import compress
from .._target.target import Target
from .._target.warp import Warp
from .._workers import Workers
from ..posterior.diagnostics import diagnose
from ..priors._units import Units
from ..samplers import HMC, Sampler
from ..samplers._pilot import correct_warp, settle
from ._problem import Problem

FAR_SDS = 8  # a column with values this far out has rows that a subset must not miss
FEW_STORED = 2**22  # entries, which cost less to fetch once than to pass over
FIRM = 0.01  # a standardised precision
MAX_WARM_START = 1e6  # standardised; a mode further off came from other data


@dataclass
class Route:
    """A route may leave a `mode`, in the user's units, for the next fit to start at."""

    problem: Problem
    columns: Columns
    units: Units
    plan: Plan
    subsample: bool | str
    workers: Workers
    last_mode: np.ndarray | None

    is_dense = False  # whether it may hold a matrix over all pairs of coefficients
    is_sparse = False  # whether it takes X as CSR

    def __post_init__(self) -> None:
        units = self.units
        self.mode: np.ndarray | None = None
        self.is_explored = True  # whether the search for other modes was finished
        self.design = self.problem.design.replace(
            shift=units.shift, factor=units.factor, intercept=bool(units.first)
        )
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def target(self, sampler: Sampler) -> Target:
        raise NotImplementedError

    def finish(self, run: Run) -> Run:
        return run

    def best[Own: Basin](self, basin: Own) -> Own:
        """Only the robust model's likelihood has several modes."""
        if isinstance(self.design.likelihood, build.Student):
            basin, self.is_explored = explore(basin)
        return basin

    def null_start(self, size: int) -> np.ndarray:
        start = np.zeros((self.units.n_predictors, size // self.units.n_predictors))
        if self.units.first:
            start[:, 0] = self.problem.model.intercepts
        return start.ravel()


class Dense(Route):
    """Whiten by the whole Hessian. Only this route has proved bounds."""

    is_dense = True

    def prepare(self) -> None:
        columns = self.columns
        reach = np.maximum(columns.high - columns.mean, columns.mean - columns.low)
        far_rows = bool((reach > FAR_SDS * columns.sd)[self.units.factor > 0].any())
        prior, starts = self.units.prior(True), self.starts()
        if isinstance(self.design.likelihood, build.Gaussian):
            design = compress(self.design, self.workers)
        else:
            design = self.sketched(prior, starts[0], far_rows)
        anchor = self.approximate(design, prior, starts, far_rows)
        whole = np.append(anchor, np.zeros(len(self.units.hypers)))
        self.mode = self.units.to_user(whole)[: len(anchor)]

    def sketched(self, prior: Prior, start: np.ndarray, far_rows: bool) -> Any:
        return self.design

    def starts(self) -> list[np.ndarray]:
        """The intercepts alone, and the last fit's mode if that is of any use."""
        starts = [self.null_start(len(self.units.factors))]
        if self.last_mode is not None and len(self.last_mode) == len(starts[0]):
            start = self.units.from_user(self.last_mode)
            starts += [start] if np.abs(start).max() < MAX_WARM_START else []
        return starts

    def approximate(
        self, design: Design, prior: Prior, starts: list[np.ndarray], far_rows: bool
    ) -> np.ndarray:
        basin = first_basin(design, prior, starts, self.workers, far_rows)
        start = self.best(basin).approximation
        self.approximation = settle(start, self.plan.generators, self.workers)
        return start.anchor

    def target(self, sampler: Sampler) -> Target:
        approximation, n_hypers = self.approximation, len(self.units.hypers)
        demand = sampler._demand(approximation)
        generators = demand.generators = self.plan.generators
        demand.n_draws = self.plan.n_draws
        subsample = sampler._can_subsample and self.subsample
        target = build_target(approximation, demand, subsample, self.workers)
        if self.design.likelihood.n_extras and (warp := approximation.warp):
            target.skewed = correct_warp(target, warp, generators, self.workers)
        start, own = approximation.coefficients()
        matrix = np.eye(len(start) + n_hypers)
        matrix[: len(start), : len(start)] = own
        target.frame = self.frame(np.append(start, np.zeros(n_hypers)), matrix)
        return target

    def frame(self, offset: np.ndarray, matrix: np.ndarray) -> Frame:
        offset, matrix = self.units.to_user(offset), self.units.directions(matrix)
        if warp := self.approximation.warp:
            return BentFrame(offset, matrix, warp.points, self.units.limits)
        return Frame(offset, matrix)


class Stream(Dense):
    """The dense route, for rows that are not in memory."""

    def sketched(self, prior: Prior, start: np.ndarray, far_rows: bool) -> Any:
        """With its sketch, which also shows whether the heavy rows can be held."""
        blocks, workers = self.design, self.workers
        if blocks.n_rows * blocks.n_columns <= FEW_STORED:
            return blocks.fetch(workers)
        blocks.sketch = rows = sketch.for_mode(blocks, start, far_rows, workers)
        if blocks.n_rows * blocks.n_columns > MAX_HELD:
            prior = prior.first_guess()  # and one firm enough for any sketch
            prior.factors["precision"] = prior.factors["precision"].clip(FIRM)
            mode = find_mode(rows.design, prior, [start], None, workers)
            rough = replace(at_mode(mode, np.eye(len(start))), sketch=rows)
            rough.eta, rough.norm = measure_rows(
                rows.design, mode.point, mode.whitener, workers
            )
            demand = (self.plan.sampler or HMC())._demand(rough)
            Split(rough, demand, self.subsample, workers).check_held()
        return blocks

    def finish(self, run: Run) -> Run:
        run.diagnostics.n_passes = self.design.store.n_passes
        return run


class Diagonal(Route):
    """Whiten by the Hessian's diagonal and a few of its columns."""

    def whiten(self, design: SparseDesign, prior: Prior, start: np.ndarray) -> Warp:
        basin = SparseBasin(design, prior, [start], self.workers, SparseRows(design))
        basin = self.best(basin)
        target = self._target = basin.target()
        generators = self.plan.generators
        target.skewed = correct_warp(target, basin.warp, generators, self.workers)
        return basin.warp

    def target(self, sampler: Sampler) -> Target:
        return self._target


class Spanned(Route):
    """Sample within the span of the rows, and lift the draws out of it."""

    space: RowSpace

    def bent(self, offset: np.ndarray, matrix: np.ndarray, warp: Warp) -> Frame:
        hypers = self.units.hypers
        fixed = np.flatnonzero(hypers["lower"] == hypers["upper"])
        offset[warp.d + fixed], matrix[warp.d + fixed] = hypers["at"][fixed], 0
        return BentFrame(offset, matrix, warp.points, np.empty((0, 2)))

    def finish(self, run: Run) -> Run:
        """The stopping rule has watched the span, where all the dependence is."""
        reduced = run.draws.transpose(2, 0, 1)
        draws = self.space.lift(reduced, list(self.plan.generators), self.workers)
        self.units.to_user(draws)
        report = diagnose(draws, self.units.fixed(), self.workers)
        run.diagnostics.update(report)
        run.draws, run.worst = draws.transpose(1, 2, 0), report
        return run


class Wide(Spanned, Dense):
    is_dense = False

    def prepare(self) -> None:
        self.space = space = RowSpace(self.design, self.units.prior(False))
        prior = replace(space.prior, forms=space.prior.forms.toarray())
        start = self.null_start(space.design.n_parameters)
        self.approximate(space.design, prior, [start], False)

    def frame(self, offset: np.ndarray, matrix: np.ndarray) -> Frame:
        if warp := self.approximation.warp:
            return self.bent(offset, matrix, warp)
        return Frame(offset, matrix)


class Spectral(Spanned, Diagonal):
    """The linear model in its singular vectors, where a diagonal whitens it exactly."""

    def prepare(self) -> None:
        self.space = space = Spectrum(self.design, self.units.prior(False))
        design, size = SparseDesign(space.design, [], []), space.design.n_parameters
        warp = self.whiten(design, space.prior, np.zeros(size))
        size += warp.n_hypers
        self._target.frame = self.bent(np.zeros(size), np.ones(size), warp)


class Sparse(Diagonal):
    """X as CSR, with a column for each group's level."""

    is_sparse = True

    def prepare(self) -> None:
        self._check_proper()
        sizes = list(self.problem.roles.groups.values())
        design = SparseDesign(self.design, self.problem.codes, sizes)
        prior, start = self.units.prior(False), self.null_start(len(self.units.factors))
        warp = self.whiten(design, prior, start)
        self._target.frame = _Unwarp(warp.points, self.units, self.workers)

    def _check_proper(self) -> None:
        """Only the parameters with flat priors can be left open, so fit those alone."""
        units, m = self.units, self.units.n_predictors
        flat = units.factors["kind"].reshape(m, -1)[0] == Kind.FLAT
        if flat.any():
            kept = np.flatnonzero(flat[units.first :])
            design = self.design.replace(
                X=self.design.X[:, kept],
                shift=units.shift[kept],
                factor=units.factor[kept],
                intercept=flat[: units.first].any(),
                extra=units.hypers["at"][: self.design.likelihood.n_extras],
            )
            table = units.factors[np.tile(flat, m)]
            names = [units.names[j] for j in np.flatnonzero(flat)] * m
            prior = Prior(np.eye(len(table)), table, table[:0], np.inf, names)
            start = np.zeros(len(table))
            rows = sketch.subset(design, start, True, self.workers)
            proper_mode(
                lambda prior: find_mode(design, prior, [start], rows, self.workers),
                prior.first_guess(),
            )


class _Unwarp(Frame):
    """A frame with no matrix, which takes one chain at a time to spare memory."""

    def __init__(self, bend: Callable, units: Units, workers: Workers) -> None:
        self.bend, self.units, self.workers = bend, units, workers

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        out = np.empty((len(self.units.steps), *states.shape[:2]))

        def task(first: int) -> None:
            for chain, own in enumerate(states[:, first : first + 128]):
                out[:, chain, first : first + 128] = self.bend(own).T

        self.workers.map(task, range(0, states.shape[1], 128))
        return confine(self.units.to_user(out), self.units.limits)

    def fixed(self) -> np.ndarray:
        return self.units.fixed()
