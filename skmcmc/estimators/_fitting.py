"""The way of the data through a fit: down to whitened units, and the draws back up."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from .._chains import Plan, Run, collect
from .._progress import Stage
from .._target.columns import Columns
from .._workers import Workers
from ..priors._selection import Selection
from ..priors._units import Units
from ..samplers import HMC, NUTS, SAMPLERS, Sampler
from ..samplers._chains import Chains
from ..samplers._ensemble import Ensemble
from ..samplers._precondition import relearn
from . import _choice
from ._problem import Problem
from ._selecting import Selecting

N_WARMUP = 20  # draws; chains start from a Gaussian that is already close
TOO_MANY_MODES = (
    "there are too many modes to search, since many outliers could each be fitted "
    "or ignored. Merge rare levels or make them group_columns, or bound sigma_prior."
)


@dataclass
class Fitted:
    run: Run
    mode: np.ndarray | None  # of the linear predictor, in the user's units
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

    @property
    def may_subsample(self) -> bool:
        sampler = self.plan.sampler
        return bool(self.subsample) and (not sampler or sampler._can_subsample)

    def run(self, problem: Problem, workers: Workers) -> Fitted:
        workers.stages.append(Stage("passes", "rows", lambda: workers.rows_read))
        self.plan.check_size(problem.n_parameters())
        if isinstance(prior := problem.priors.coef, Selection):
            columns = problem.scan(workers, sparse.issparse(problem.design.X))
            selecting = Selecting(problem, prior, columns)
            run = selecting.run(self.plan, self.subsample, workers)
            return Fitted(run, None, columns, selecting.units)
        kind = _choice.choose(problem, self.plan.sampler, self.subsample)
        columns = problem.scan(workers, kind.is_sparse)
        units = problem.standardise(columns, kind.is_dense)
        _choice.check_support(problem, units, self.plan.sampler, self.subsample)
        route = kind(
            problem, columns, units, self.plan, self.subsample, workers, self.last_mode
        )

        sampler, last = self.plan.sampler or HMC(), self.last_sampler
        previous = last if type(last) is type(sampler) else None
        target, generators = route.target(sampler), self.plan.generators
        ensemble, tuned = sampler._start(target, generators, workers, previous)
        may_restart = self.plan.sampler is None and target.light is None
        restart = partial(self._restart, ensemble) if may_restart else None

        m, size = units.n_predictors, target.n_dimensions - len(units.hypers)
        watch = _Contrasts(m, size // m) if m > 1 else None
        run = collect(ensemble, tuned, self.plan, N_WARMUP, workers, watch, restart)
        run.diagnostics.update(
            subsampled=target.light is not None,
            n_heavy_rows=target.n_exact_rows,
        )
        if not route.is_explored:
            run.diagnostics.converged, run.doubt = False, TOO_MANY_MODES
        return Fitted(route.finish(run), route.mode, columns, units)

    def _restart(self, slow: Ensemble[Chains]) -> tuple[Ensemble[Chains], Sampler]:
        """Where the curvature at the mode has misled, learn a frame from draws."""
        generators, careful = self.plan.generators, NUTS(target_accept=0.95)
        return careful._start(relearn(slow, generators), generators, slow.workers)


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
