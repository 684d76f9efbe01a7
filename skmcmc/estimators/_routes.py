"""The ways from a problem to a target, and from its draws to the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from .._chains import Plan, Run
from .._kernels import build
from .._stores import MAX_HELD
from .._target import sketch
from .._target.anchor import find_anchor
from .._target.approximation import at_mode, measure_rows
from .._target.columns import Columns
from .._target.design import Design
from .._target.frame import BentFrame, Frame, confine
from .._target.mode import find_mode
from .._target.penalty import Kind
from .._target.prior import Prior
from .._target.propriety import proper_mode
from .._target.row_space import RowSpace
from .._target.sparse import target as sparse_target
from .._target.sparse.design import SparseDesign
from .._target.split import Split, build_target
from .._target.squares import compress
from .._target.target import Target
from .._workers import Workers
from ..posterior.diagnostics import diagnose
from ..priors import Flat, MultivariateNormal, Normal
from ..priors._units import Units
from ..samplers import HMC, Sampler
from ..samplers._pilot import correct_warp, settle
from ._problem import Problem, Streamed

MAX_DENSE = 4096  # coefficients
FEW_COEFFICIENTS = 600
FEW_ROWS = 250
FEW_ENTRIES = 2 * 10**7
THIN = 0.1  # a share of entries that are not zero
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
        start = find_anchor(design, prior, starts, far_rows, self.workers)
        self.approximation = settle(start, self.plan.generators, self.workers)
        return start.anchor

    def target(self, sampler: Sampler) -> Target:
        approximation, n_hypers = self.approximation, len(self.units.hypers)
        can = sampler._can_subsample and not self.design.likelihood.n_extras
        demand, subsample = sampler._demand(approximation), can and self.subsample
        demand.generators, demand.n_draws = self.plan.generators, self.plan.n_draws
        target = build_target(approximation, demand, subsample, self.workers)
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
            mode = find_mode(rows.design, prior, [start], far_rows, workers)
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


class Wide(Dense):
    """The dense route within the span of the rows."""

    is_dense = False

    def prepare(self) -> None:
        self.space = space = RowSpace(self.design, self.units.prior(False))
        start = self.null_start(space.design.n_parameters)
        self.approximate(space.design, space.prior, [start], False)

    def frame(self, offset: np.ndarray, matrix: np.ndarray) -> Frame:
        if warp := self.approximation.warp:
            hypers, size = self.units.hypers, warp.d
            fixed = np.flatnonzero(hypers["lower"] == hypers["upper"])
            offset[size + fixed], matrix[size + fixed] = hypers["at"][fixed], 0
            return BentFrame(offset, matrix, warp.points, np.empty((0, 2)))
        return Frame(offset, matrix)

    def finish(self, run: Run) -> Run:
        """The stopping rule has watched the span, where all the dependence is."""
        reduced = run.draws.transpose(2, 0, 1)
        draws = self.space.lift(reduced, list(self.plan.generators), self.workers)
        self.units.to_user(draws)
        report = diagnose(draws, self.units.fixed(), self.workers)
        run.diagnostics.update(report)
        run.draws, run.worst = draws.transpose(1, 2, 0), report
        return run


class Sparse(Route):
    """Whiten by the Hessian's diagonal and a few of its columns."""

    is_sparse = True

    def prepare(self) -> None:
        self._check_proper()
        sizes = list(self.problem.roles.groups.values())
        design = SparseDesign(self.design, self.problem.codes, sizes)
        prior, start = self.units.prior(False), self.null_start(len(self.units.factors))
        self._target, warp = sparse_target.build(design, prior, start, self.workers)
        generators = self.plan.generators
        self._target.skewed = correct_warp(self._target, warp, generators, self.workers)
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
            start = [np.zeros(len(table))]
            proper_mode(
                lambda prior: find_mode(design, prior, start, True, self.workers),
                prior.first_guess(),
            )

    def target(self, sampler: Sampler) -> Target:
        return self._target


class _Unwarp(Frame):
    """A frame with no matrix, which takes one chain at a time to spare memory."""

    def __init__(self, bend: Callable, units: Units, workers: Workers) -> None:
        self.bend, self.units, self.workers = bend, units, workers

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        out = np.empty((states.shape[2], *states.shape[:2]))

        def task(first: int) -> None:
            for chain, own in enumerate(states[:, first : first + 128]):
                out[:, chain, first : first + 128] = self.bend(own).T

        self.workers.map(task, range(0, states.shape[1], 128))
        return confine(self.units.to_user(out), self.units.limits)

    def fixed(self) -> np.ndarray:
        return self.units.fixed()


def choose(
    problem: Problem, sampler: Sampler | None, subsample: bool | str
) -> type[Route]:
    """By the values of X, and never by the form that they are held in."""
    design, priors = problem.design, problem.priors
    needs_dense = _needs_dense(problem, sampler, subsample)
    if isinstance(problem, Streamed):
        return Stream
    X, n, p, m = design.X, design.n_rows, design.n_columns, design.n_predictors
    if problem.roles.groups:
        return Sparse
    # Whether the dense route would keep few whitened rows, or none.
    keeps_few = n * p <= FEW_ENTRIES or isinstance(design.likelihood, build.Gaussian)
    if subsample and not design.likelihood.n_extras:
        keeps_few |= n > 10 * (m * p) ** 2
    is_small = m * p <= FEW_COEFFICIENTS and keeps_few
    if needs_dense or (is_small and p <= 2 * n + 100):
        return Dense

    filled = np.count_nonzero(X.data if sparse.issparse(X) else X) / X.shape[0] / p
    prior = priors.coef or Normal()
    is_shared = (
        isinstance(prior, Normal) and max(map(np.ndim, vars(prior).values())) < 2
    )
    is_shared &= priors.has_level or priors.intercept is None
    # With few rows for its columns, an outcome that is not a class can pin some
    # directions far more tightly than the prior does the rest. No diagonal shows that.
    is_stiff = design.likelihood.max_curvature == np.inf and n < 2 * p
    is_thin = filled < THIN and not (is_stiff or n <= FEW_ROWS)
    fits_lapack = m * n <= MAX_DENSE and n * p < 2**31  # whose sizes are 32-bit
    if is_shared and not is_thin and n < 0.8 * p and fits_lapack:
        return Wide
    return Sparse if (is_thin and not is_small) or m * p > MAX_DENSE else Dense


def _needs_dense(
    problem: Problem, sampler: Sampler | None, subsample: bool | str
) -> bool:
    """Refuse what needs the dense route and cannot have it."""
    priors, size = problem.priors, problem.design.n_parameters
    bounded = any(
        getattr(prior, side, None) is not None
        for prior in (priors.coef, priors.intercept)
        for side in ("lower", "upper")
    )
    allows_groups = False
    if subsample is True:
        what = "subsample=True"
    elif sampler and sampler._needs_bounds:
        what = sampler._label()
    elif isinstance(problem, Streamed):
        what = "A fit to rows that are not in memory"
    elif isinstance(priors.coef, MultivariateNormal):
        what = "A MultivariateNormal prior"
    elif bounded or isinstance(priors.coef, Flat):
        what, allows_groups = "A prior that is flat or has bounds", True
    else:
        return False
    if size > MAX_DENSE:
        raise ValueError(
            f"{what} is limited to {MAX_DENSE} coefficients, and there are {size}. "
            "The default sampler takes more, under a Normal, StudentT or Laplace prior."
        )
    if problem.roles.groups and not allows_groups:
        raise ValueError(
            f"{what} cannot be used with group_columns. The default sampler and "
            "subsample can, with any prior under which coefficients are independent."
        )
    return True
