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
TUNE = dict(turn=1.0, jitter=0.1, short_share=0.03, power=2.5)


class HMC(Sampler):
    """Split Hamiltonian Monte Carlo (Shahbaba, Lan, Johnson and Neal, 2014). Exact.

    It moves through the posterior's Gaussian part in closed form and takes numerical
    steps only for the rest.

    Parameters
    ----------
    n_steps : int or None, default=None
        Force evaluations in a trajectory. 0 proposes independent draws from the
        Gaussian part. None picks the count with the most effective draws for the work.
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
            light_visits=(distance**2 + 1) ** 1.5 / 3,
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
        size = -(-len(generators) // workers.n_threads)
        groups = [
            HMCChains(target, generators[first : first + size], workers.stop)
            for first in range(0, len(generators), size)
        ]
        for g in groups:
            g.turn, g.jitter, g.short_share = TUNE["turn"], TUNE["jitter"], TUNE["short_share"]
        ensemble = Ensemble(target, groups, workers)
        n_steps = self.n_steps
        if n_steps is None:
            n_steps = _tune(ensemble, 0 if previous is None else previous.n_steps or 0)
        _trial(ensemble, n_steps)
        return ensemble, type(self)(n_steps)


def _trial(ensemble: Ensemble[HMCChains], n_steps: int) -> float:
    for group in ensemble.groups:
        group.n_steps = n_steps
    return ensemble.warm_up(max(TRIAL_TRANSITIONS // ensemble.edges[-1], 20))


def _tune(ensemble: Ensemble[HMCChains], first: int) -> int:
    """Climb the ladder from `first` while more steps could still pay."""
    target = ensemble.target
    d, n_rows = target.n_dimensions, target.heavy.n_rows
    fixed = n_rows * costs.heavy_row(d)
    if target.light is not None:
        n_rows += target.light.n_rows
        fixed += target.light.total * d**1.5 / 3 * costs.light_row(d)
    fixed += costs.draw(n_rows, d)
    step = costs.step(d) + target.guide.n_rows * costs.guide_row(d)

    best, best_rate = first, 0.0
    for n_steps in LADDER[max(int(np.searchsorted(LADDER, first)) - 1, 0) :]:
        cost = fixed + n_steps * step
        if 0.9 / cost < best_rate:
            break
        rate = _trial(ensemble, n_steps) ** TUNE["power"] / cost
        if rate >= best_rate:
            best, best_rate = n_steps, rate
    return best
