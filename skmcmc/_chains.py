"""From an approximation to draws: the choice of sampler, and when to stop."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import Bunch

from ._target.approximation import Approximation
from ._target.mode import Expansion
from ._target.split import build_target
from ._workers import Workers
from .posterior.diagnostics import Goal, diagnose
from .samplers import HMC, NUTS, Sampler, ZigZag
from .samplers._base import Generators
from .samplers._chains import Chains
from .samplers._ensemble import Ensemble, acceptance
from .samplers._pilot import settle

SAMPLERS: dict[str, type[Sampler]] = {"hmc": HMC, "nuts": NUTS, "zigzag": ZigZag}

LEAST_HMC_ACCEPTANCE = 0.3
# The budget for running on: a spacing, and a number of matrix entries read.
MAX_SPACING = 256
MAX_WORK = 2e11


@dataclass
class Plan:
    """What the user asked for. A sampler of None is "auto"."""

    sampler: Sampler | None
    subsample: bool | str
    n_draws: int
    min_ess: float | None
    generators: Generators
    previous: Sampler | None


def check_sampler(sampler: object, subsample: object) -> Sampler | None:
    """The sampler that the argument names, or None for "auto"."""
    if not isinstance(subsample, bool | np.bool_) and str(subsample) != "auto":
        raise ValueError(
            f"subsample must be True, False or 'auto', not {subsample!r}. It is not a "
            "number of rows: subsampling is exact, and no rows are thrown away."
        )
    if isinstance(sampler, str):
        if sampler == "auto":
            return None
        sampler = SAMPLERS[sampler]() if sampler in SAMPLERS else sampler
    if not isinstance(sampler, Sampler):
        raise ValueError(
            f"Unknown sampler {sampler!r}. Use one of {['auto', *SAMPLERS]}, or an "
            "object from skmcmc.samplers."
        )
    sampler._check()
    if subsample and subsample != "auto" and not sampler._can_subsample:
        able = [name for name, kind in SAMPLERS.items() if kind._can_subsample]
        raise ValueError(
            f"{type(sampler).__name__} cannot run with subsample=True; {able} can."
        )
    return sampler


def _start(
    sampler: Sampler, approximation: Approximation, plan: Plan, workers: Workers
) -> tuple[Ensemble[Chains], Sampler]:
    subsample = sampler._can_subsample and plan.subsample
    target = build_target(
        approximation, sampler._demand(approximation), subsample, workers
    )
    previous = plan.previous if type(plan.previous) is type(sampler) else None
    return sampler._start(target, plan.generators, workers, previous)


def sample(
    mode: Expansion, to_user: np.ndarray, plan: Plan, workers: Workers
) -> tuple[np.ndarray, Sampler, Bunch]:
    """Draws of to_user @ coefficients, as (parameter, chain, draw); the tuned
    sampler; and diagnostics."""
    approximation = settle(mode, plan.generators, workers)
    ensemble, tuned = _start(plan.sampler or HMC(), approximation, plan, workers)
    may_switch = plan.sampler is None and ensemble.target.light is None
    if may_switch and ensemble.accepted < LEAST_HMC_ACCEPTANCE:
        ensemble, tuned = _start(NUTS(), approximation, plan, workers)

    offset, matrix = (to_user @ part for part in approximation.coefficients())
    fixed = ~to_user.any(axis=1)

    def run(n_draws: int, spacing: int) -> np.ndarray:
        states = ensemble.run(n_draws, spacing)
        values = matrix @ states.reshape(-1, states.shape[2]).T
        values += offset[:, None]
        return values.reshape(len(values), -1, n_draws)

    warm, spacing = ensemble.counts(), 1
    draws = run(plan.n_draws, spacing)
    goal = Goal(plan.min_ess, *draws.shape)
    report = diagnose(draws, fixed, workers)
    while not goal.reached(report) and _may_run_on(ensemble, spacing):
        spacing *= 2
        kept = draws[:, :, 1 - plan.n_draws % 2 :: 2]
        draws = np.concatenate([kept, run(plan.n_draws // 2, spacing)], axis=2)
        report = diagnose(draws, fixed, workers)

    total, target = ensemble.counts(), ensemble.target
    report.update(
        converged=goal.acceptable(report),
        spacing=spacing,
        n_gradients=int(total["n_gradients"]),
        n_events=int(total["n_events"]),
        rows_touched=int(total["rows_touched"]),
        acceptance=acceptance(warm, total),
        divergences=int(total["divergences"] - warm["divergences"]),
        subsampled=target.light is not None,
        n_heavy_rows=target.heavy.n_rows,
    )
    return draws, tuned, report


def _may_run_on(ensemble: Ensemble[Chains], spacing: int) -> bool:
    return spacing < MAX_SPACING and (spacing == 1 or ensemble.work() < MAX_WORK)
