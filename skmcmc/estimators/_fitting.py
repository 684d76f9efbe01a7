"""The way of the data through a fit: down to whitened units, and the draws back up."""

from dataclasses import dataclass

import numpy as np

from .._chains import Plan, Run, collect
from .._kernels import build
from .._progress import Stage
from .._target.anchor import find_anchor
from .._target.approximation import Approximation
from .._target.columns import Columns
from .._target.design import Design
from .._target.frame import BentFrame, Frame
from .._target.penalty import Kind
from .._target.split import build_target
from .._target.squares import compress
from .._workers import Workers
from ..priors._units import Priors, Units, standardise
from ..samplers import HMC, NUTS, SAMPLERS, Sampler
from ..samplers._chains import Chains
from ..samplers._ensemble import Ensemble
from ..samplers._pilot import settle
from ._inputs import check_columns
from ._model import Model

FAR_SDS = 8  # a column with values this far out has rows that a subset must not miss
MAX_WARM_START = 1e6  # standardised; a mode further off came from other data
LEAST_HMC_ACCEPTANCE = 0.3
N_WARMUP = 20  # draws; chains start from a Gaussian that is already close


@dataclass
class Problem:
    """A model of some rows, in the user's units, and its priors."""

    design: Design
    y: np.ndarray  # before the model has rescaled it
    model: Model
    priors: Priors
    names: list[str]
    offset_column: int | None

    def standardise(self, workers: Workers) -> tuple[Columns, Units]:
        columns = Columns(self.design, workers)
        check_columns(columns, self.design.X, self.names)
        return columns, standardise(
            columns, self.priors, self.model.response, self.names, self.offset_column
        )


@dataclass
class Fitted:
    run: Run
    mode: np.ndarray  # of the intercepts and coefficients, in the user's units
    columns: Columns
    units: Units


@dataclass
class Fitting:
    """One fit. Its parameters are in the order of Units'."""

    plan: Plan
    subsample: bool | str
    last_mode: np.ndarray | None
    last_sampler: Sampler | None

    def __post_init__(self) -> None:
        if isinstance(self.subsample, bool | np.bool_):
            self.subsample = bool(self.subsample)
        elif str(self.subsample) != "auto":
            raise ValueError(
                f"subsample must be True, False or 'auto', not {self.subsample!r}. It "
                "is not a number of rows: subsampling is exact, and no rows are thrown "
                "away."
            )
        sampler = self.plan.sampler
        if self.subsample is True and sampler and not sampler._can_subsample:
            able = [name for name, kind in SAMPLERS.items() if kind._can_subsample]
            raise ValueError(
                f"{sampler._label()} cannot run with subsample=True; {able} can."
            )

    def run(self, problem: Problem, workers: Workers) -> Fitted:
        workers.stages.append(Stage("passes", "rows", lambda: workers.rows_read))
        columns, units = problem.standardise(workers)
        self._check_support(problem, units)
        self.plan.check_size(len(units.offset))
        start = self._anchor(problem, columns, units, workers)
        approximation = settle(start, self.plan.generators, workers)

        first = self.plan.sampler or HMC()
        ensemble, tuned = self._start(first, approximation, units, workers)
        may_switch = self.plan.sampler is None and ensemble.target.light is None
        if may_switch and ensemble.accepted < LEAST_HMC_ACCEPTANCE:
            ensemble, tuned = self._start(NUTS(), approximation, units, workers)

        n_classes = problem.design.n_predictors
        watch = _Contrasts(n_classes, start.design.n_columns) if n_classes > 1 else None
        run = collect(ensemble, tuned, self.plan, N_WARMUP, workers, watch)
        run.diagnostics.update(
            subsampled=ensemble.target.light is not None,
            n_heavy_rows=ensemble.target.n_exact_rows,
        )
        size = len(start.anchor)
        mode = units.offset[:size] + units.to_user[:size, :size] @ start.anchor
        return Fitted(run, mode, columns, units)

    def _check_support(self, problem: Problem, units: Units) -> None:
        """Subsampling and the piecewise deterministic samplers need proved bounds."""
        unbounded = problem.design.likelihood.n_extras > 0
        if unbounded and self.subsample is True:
            raise ValueError(
                "This model cannot run with subsample=True; the logistic, softmax, "
                "probit and Poisson ones can. The linear model has no need to: after "
                "one pass, its cost does not depend on the number of rows."
            )
        sampler, prior = self.plan.sampler, units.prior
        kinked = (prior.factors["kind"] == Kind.LAPLACE).any()
        if sampler and sampler._needs_bounds and (prior.needs_warp or kinked):
            able = [
                name + " (biased)" * kind.biased
                for name, kind in SAMPLERS.items()
                if not kind._needs_bounds
            ]
            cause = "for this model"
            if not unbounded:
                cause = "under a Laplace prior, a learned scale or bounds"
            raise ValueError(
                f"{sampler._label()} has no valid bound on its rates {cause}. Use "
                f"'auto', or one of {', '.join(able)}."
            )

    def _anchor(
        self, problem: Problem, columns: Columns, units: Units, workers: Workers
    ) -> Approximation:
        design = problem.design.replace(
            shift=units.shift,
            factor=units.factor,
            intercept=problem.priors.fit_intercept,
        )
        starts = [np.zeros(design.n_parameters)]
        if design.intercept:
            starts[0][:: design.n_columns] = problem.model.intercepts
        if self.last_mode is not None and len(self.last_mode) == design.n_parameters:
            start = units.from_user(self.last_mode)
            starts += [start] if np.abs(start).max() < MAX_WARM_START else []
        if isinstance(design.likelihood, build.Gaussian):
            design = compress(design, workers)
        reach = np.maximum(columns.high - columns.mean, columns.mean - columns.low)
        far_rows = bool((reach > FAR_SDS * columns.sd)[units.factor > 0].any())
        return find_anchor(design, units.prior, starts, far_rows, workers)

    def _start(
        self,
        sampler: Sampler,
        approximation: Approximation,
        units: Units,
        workers: Workers,
    ) -> tuple[Ensemble[Chains], Sampler]:
        can = sampler._can_subsample and not approximation.design.likelihood.n_extras
        target = build_target(
            approximation, sampler._demand(approximation), can and self.subsample, workers
        )
        target.frame = _frame(approximation, units)
        previous = (
            self.last_sampler if type(self.last_sampler) is type(sampler) else None
        )
        return sampler._start(target, self.plan.generators, workers, previous)


def _frame(approximation: Approximation, units: Units) -> Frame:
    offset, matrix = approximation.coefficients()
    own, hypers = np.hsplit(units.to_user, [len(offset)])
    offset, matrix = units.offset + own @ offset, np.hstack([own @ matrix, hypers])
    if approximation.warp:
        return BentFrame(offset, matrix, approximation.warp.points, units.limits)
    return Frame(offset, matrix)


@dataclass
class _Contrasts:
    """Each class's parameters less their mean over the classes.

    That mean follows its prior and mixes at once, which could hide all the rest.
    """

    n_classes: int
    size: int

    def __call__(self, draws: np.ndarray) -> np.ndarray:
        own = draws[: self.n_classes * self.size]
        blocks = own.reshape(self.n_classes, -1)
        return (blocks - blocks.mean(axis=0)).reshape(own.shape)
