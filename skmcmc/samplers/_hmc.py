"""Split Hamiltonian Monte Carlo."""

from typing import Self

import numpy as np

from .._checks import check_number
from .._target import costs
from .._target.approximation import Approximation
from .._target.split import Demand, typical_distance
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._hmc_chains import HMCChains

# One step is left out: it makes a larger energy error than none.
LADDER = (0, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
TRIAL_TRANSITIONS = 80


class HMC(Sampler):
    """Split Hamiltonian Monte Carlo (Shahbaba, Lan, Johnson and Neal, 2014). Exact.

    It moves through the posterior's Gaussian part in closed form and takes numerical
    steps only for the rest.

    Parameters
    ----------
    n_steps : int or None, default=None
        Force evaluations in a trajectory. 0 proposes independent draws from the
        Gaussian part, with a short trajectory now and then to reach the tails. None
        picks the count with the most effective draws for the work.
    """

    __module__ = "skmcmc.samplers"

    def __init__(self, n_steps: int | None = None) -> None:
        self.n_steps = n_steps

    def _check(self) -> None:
        if self.n_steps is not None:
            check_number(self.n_steps, "n_steps", 0, 1024, whole=True)

    def _demand(self, approximation: Approximation) -> Demand:
        distance = typical_distance(approximation)
        return Demand(
            heavy_visits=1,
            heavy_cost=costs.heavy_row(len(approximation.origin)),
            light_visits=(distance + 0.6) ** 3 / 5,
            light_noise=1.4 / distance**3,
            radius=distance + 4,
            guided=True,
        )

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[HMCChains], Self]:
        ensemble = hmc_ensemble(target, generators, workers)
        n_steps = self.n_steps
        if n_steps is None:
            guess = 4 if target.skewed else 0
            n_steps = _tune(ensemble, previous.n_steps or 0 if previous else guess)
        else:
            _trial(ensemble, n_steps)
        return ensemble, type(self)(n_steps)


def hmc_ensemble(
    target: Target, generators: Generators, workers: Workers
) -> Ensemble[HMCChains]:
    """Chains in as few lockstep groups as keep every thread busy."""
    size = -(-len(generators) // workers.n_threads)
    groups = [
        HMCChains(target, generators[first : first + size], workers.stop)
        for first in range(0, len(generators), size)
    ]
    return Ensemble(target, groups, workers)


def set_steps(ensemble: Ensemble[HMCChains], n_steps: int) -> None:
    for group in ensemble.groups:
        group.n_steps = n_steps


def _trial(ensemble: Ensemble[HMCChains], n_steps: int) -> float:
    set_steps(ensemble, n_steps)
    return ensemble.warm_up(max(TRIAL_TRANSITIONS // ensemble.edges[-1], 20))


def _tune(ensemble: Ensemble[HMCChains], guess: int) -> int:
    """Climb the ladder from just below `guess`, while more steps could still pay."""
    target = ensemble.target
    d, n_rows = target.n_dimensions, target.heavy.n_rows
    fixed = n_rows * costs.heavy_row(d)
    if target.light is not None:
        n_rows += target.light.n_rows
        fixed += target.light.total * d**1.5 / 4 * costs.light_row(d)
    fixed += costs.draw(n_rows, d)
    step = costs.step(d) + target.guide.n_rows * costs.guide_row(d)

    best, best_rate, best_accepted = guess, 0.0, 0.0
    for n_steps in LADDER[max(int(np.searchsorted(LADDER, guess)) - 1, 0) :]:
        cost = fixed + n_steps * step
        if 0.85 / cost < best_rate or (n_steps > 2 * best + 2 and best_accepted > 0.7):
            break
        # Rejections fall on the tails, and most of all when no force guides them.
        accepted = _trial(ensemble, n_steps)
        rate = accepted ** (2.5 if n_steps else 4) / cost
        if rate >= best_rate:
            best, best_rate, best_accepted = n_steps, rate, accepted
    set_steps(ensemble, best)
    ensemble.accepted = best_accepted
    return best
