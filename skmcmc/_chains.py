"""From a target to draws: what the user asked for, and when to stop."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from ._checks import Seed, check_number, seed_sequence
from ._progress import Stage
from ._workers import Workers
from .posterior.diagnostics import Goal, diagnose, worse_of
from .samplers import SAMPLERS, Path, Sampler
from .samplers._base import Generators
from .samplers._chains import Chains
from .samplers._ensemble import Ensemble, acceptance
from .samplers._hmc import LEAST_ACCEPTANCE

MAX_STORED_VALUES = 2**28
# The budget for running on: a spacing, and a number of matrix entries read.
MAX_SPACING = 256
MAX_WORK = 2e11
MAX_DRAW_WORK = 1e8  # for a draw of every chain, after starting again
# Chains are slow if, by the first spacing, they look like needing more than the second.
JUDGED_SPACING, SLOW_SPACING = 4, 16


class Plan:
    """The checked arguments that estimators and `sample` share."""

    def __init__(
        self,
        sampler: object,
        n_chains: int,
        n_draws: int,
        min_ess: float | None,
        n_jobs: int | None,
        random_state: Seed,
    ) -> None:
        self.sampler = _check_sampler(sampler)
        check_number(n_chains, "n_chains", 1, 1024, whole=True)
        check_number(n_draws, "n_draws", 4, MAX_STORED_VALUES, whole=True)
        if min_ess is not None:
            check_number(min_ess, "min_ess", 0, np.inf)
        if n_jobs is not None:
            check_number(n_jobs, "n_jobs", -4096, 4096, whole=True)
        self.n_chains, self.n_draws, self.min_ess = int(n_chains), int(n_draws), min_ess
        self.generators: Generators = [
            np.random.SFC64(seed)
            for seed in seed_sequence(random_state).spawn(n_chains)
        ]

    def check_size(self, n_parameters: int) -> None:
        n_values = self.n_chains * self.n_draws * n_parameters
        if n_values > MAX_STORED_VALUES:
            raise ValueError(
                f"The draws would take {n_values * 8 / 2**30:.1f} GiB, and the limit "
                f"is {MAX_STORED_VALUES * 8 / 2**30:g}. Lower n_draws or n_chains."
            )


def _check_sampler(sampler: object) -> Sampler | None:
    """The sampler that the argument names, or None for "auto"."""
    if isinstance(sampler, str):
        if sampler == "auto":
            return None
        sampler = SAMPLERS[sampler]() if sampler in SAMPLERS else sampler
    if not isinstance(sampler, Sampler):
        names = [
            repr(name) + " (biased)" * kind.biased for name, kind in SAMPLERS.items()
        ]
        raise ValueError(
            f"Unknown sampler {sampler!r}. Use 'auto', {', '.join(names)}, or an "
            "object from skmcmc.samplers."
        )
    sampler._check()
    return sampler


@dataclass
class Run:
    draws: np.ndarray  # (chain, draw, parameter)
    sampler: Sampler
    diagnostics: Bunch
    worst: Bunch  # the mixing of each parameter, or of what is watched in its place
    paths: list[Path] | None
    doubt: str = ""  # why they have not converged, if their mixing does not show it

    def warn_unless_converged(self, remedy: str) -> None:
        """At the line that called the public function that calls this."""
        report, worst = self.diagnostics, self.worst
        if report.converged:
            return
        ess = np.minimum(worst.ess_bulk, worst.ess_tail)
        cause = self.doubt or (
            f"the least ESS is {ess.min():.0f} ({report.parameters[ess.argmin()]!r}) "
            f"and the largest R-hat {worst.r_hat.max():.3f}. Try more n_draws, "
            f"{remedy}, or another sampler."
        )
        message = f"The chains have not converged: {cause}"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def collect(
    ensemble: Ensemble[Chains],
    sampler: Sampler,
    plan: Plan,
    n_warmup: int,
    workers: Workers,
    watch: Callable[[np.ndarray], np.ndarray] | None = None,
    restart: Callable[[], tuple[Ensemble[Chains], Sampler]] | None = None,
) -> Run:
    """Finish a warm-up of `n_warmup` draws, then draw until the plan's goal is met.

    `watch` gives more values, one for each of the first parameters, that must meet it.
    `restart` gives other chains, to begin again with if these are slow.
    """

    def start_again() -> Run | None:
        """Once at most, and only if the other chains' draws are affordable."""
        nonlocal restart
        if not restart or ensemble.work() > MAX_WORK / 8:
            return None
        (other, tuned), restart = restart(), None
        if other.work() / other.n_transitions > MAX_DRAW_WORK:
            return None
        return collect(other, tuned, plan, n_warmup, workers, watch)

    if ensemble.accepted < LEAST_ACCEPTANCE and (run := start_again()):
        return run
    target = ensemble.target
    if (n_left := n_warmup * ensemble.thin - ensemble.n_transitions) > 0:
        ensemble.warm_up(n_left)
    sampler._begin(ensemble)

    warm, spacing, fixed = ensemble.counts(), 1, target.frame.fixed()
    draws = _draw(ensemble, plan.n_draws, spacing)
    goal = Goal(plan.min_ess, *draws.shape)
    while True:
        report = worst = diagnose(draws, fixed, workers)
        if watch:
            values = watch(draws)
            worst = worse_of(report, diagnose(values, fixed[: len(values)], workers))
        if goal.reached(worst) or not _may_run_on(ensemble, spacing):
            break
        needed = spacing * goal.shortfall(worst)
        is_slow = spacing >= JUDGED_SPACING and needed > SLOW_SPACING
        if is_slow and (run := start_again()):
            return run
        spacing *= 2
        more = _draw(ensemble, plan.n_draws // 2, spacing)
        draws = np.concatenate([draws[:, :, 1 - plan.n_draws % 2 :: 2], more], axis=2)

    total = ensemble.counts()
    work = ("n_gradients", "n_proposals", "n_events", "rows_touched")
    report.update({name: int(total[name]) for name in work} | target.queries())
    report.update(
        converged=goal.acceptable(worst),
        spacing=spacing,
        acceptance=acceptance(warm, total),
        divergences=int(total["divergences"] - warm["divergences"]),
    )
    return Run(
        draws.transpose(1, 2, 0), sampler, report, worst, sampler._paths(ensemble)
    )


def _draw(ensemble: Ensemble[Chains], n_draws: int, spacing: int) -> np.ndarray:
    """Draws shaped (parameter, chain, draw)."""
    before, total = ensemble.n_states(), n_draws * ensemble.n_chains
    label = "sampling" if spacing == 1 else f"running on, spacing {spacing}"
    ensemble.workers.stages.append(
        Stage(label, "draws", lambda: min(ensemble.n_states() - before, total), total)
    )
    return ensemble.target.frame.by_parameter(ensemble.run(n_draws, spacing))


def _may_run_on(ensemble: Ensemble[Chains], spacing: int) -> bool:
    return spacing < MAX_SPACING and (spacing == 1 or ensemble.work() < MAX_WORK)
