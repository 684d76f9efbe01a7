"""The way of the data through a fit: down to whitened units, and the draws back up."""

from dataclasses import dataclass

import numpy as np

from .._chains import Plan, Run, collect
from .._target.approximation import Approximation
from .._target.columns import Columns
from .._target.design import Design
from .._target.frame import Frame
from .._target.mode import Expansion, find_mode
from .._target.split import build_target
from .._workers import Workers
from ..priors._units import Priors, Units, standardise
from ..samplers import HMC, NUTS, SAMPLERS, Sampler
from ..samplers._chains import Chains
from ..samplers._ensemble import Ensemble
from ..samplers._pilot import settle
from ._inputs import check_columns

FAR_SDS = 8  # a column with values this far out has rows that a subset must not miss
MAX_WARM_START = 1e6  # standardised; a mode further off came from other data
LEAST_HMC_ACCEPTANCE = 0.3
N_WARMUP = 20  # draws; chains start from a Gaussian that is already close


@dataclass
class Fitting:
    """One fit. Parameters are the intercept, if there is one, then the coefficients."""

    plan: Plan
    priors: Priors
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

    def run(
        self, design: Design, names: list[str], workers: Workers
    ) -> tuple[Run, np.ndarray]:
        """The draws and the mode, for a design in the user's units."""
        columns = Columns(design, workers)
        check_columns(columns, design.X, names)
        units = standardise(columns, self.priors)
        mode = self._mode(design, columns, units, workers)
        approximation = settle(mode, self.plan.generators, workers)

        first = self.plan.sampler or HMC()
        ensemble, tuned = self._start(first, approximation, units, workers)
        may_switch = self.plan.sampler is None and ensemble.target.light is None
        if may_switch and ensemble.accepted < LEAST_HMC_ACCEPTANCE:
            ensemble, tuned = self._start(NUTS(), approximation, units, workers)

        run = collect(ensemble, tuned, self.plan, N_WARMUP, workers)
        run.diagnostics.update(
            parameters=["intercept"] * self.priors.fit_intercept + names,
            subsampled=ensemble.target.light is not None,
            n_heavy_rows=ensemble.target.n_exact_rows,
        )
        return run, units.to_user @ mode.point

    def _mode(
        self, design: Design, columns: Columns, units: Units, workers: Workers
    ) -> Expansion:
        design = design.standardised(
            units.shift, units.factor, self.priors.fit_intercept
        )
        starts = [np.zeros(design.n_columns)]
        if self.priors.fit_intercept:
            starts[0][0] = design.likelihood.null_predictor(*design.totals())
        if self.last_mode is not None and len(self.last_mode) == design.n_columns:
            start = units.from_user(self.last_mode)
            starts += [start] if np.abs(start).max() < MAX_WARM_START else []
        reach = np.maximum(columns.high - columns.mean, columns.mean - columns.low)
        far_rows = bool((reach > FAR_SDS * columns.sd).any())
        return find_mode(design, units.prior, starts, far_rows, workers)

    def _start(
        self,
        sampler: Sampler,
        approximation: Approximation,
        units: Units,
        workers: Workers,
    ) -> tuple[Ensemble[Chains], Sampler]:
        subsample = sampler._can_subsample and self.subsample
        target = build_target(
            approximation, sampler._demand(approximation), subsample, workers
        )
        target.frame = Frame(*(units.to_user @ p for p in approximation.coefficients()))
        previous = (
            self.last_sampler if type(self.last_sampler) is type(sampler) else None
        )
        return sampler._start(target, self.plan.generators, workers, previous)
