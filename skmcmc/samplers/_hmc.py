"""Split Hamiltonian Monte Carlo."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.split import Demand, metropolis_demand
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._hmc_chains import HMCChains

# One step is left out: it makes a larger energy error than none.
LADDER = (0, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384)
TRIAL_TRANSITIONS = 80
MAX_STEPS = 1024
QUEUED_COST = 0.5  # of a proposal that shares its pass, over that of one alone
MANY_DIMENSIONS = 300
BURN_IN_STEPS = (32, 128, 384)
LEAST_ACCEPTANCE = 0.3
# The share of finely stepped trajectories that is accepted if the start needs no
# burn-in; and after one, if no wall is steep.
SETTLED, SMOOTH = 0.98, 0.8


class HMC(Sampler):
    """Split Hamiltonian Monte Carlo (Shahbaba, Lan, Johnson and Neal, 2014). Exact.

    It moves through the target's Gaussian part in closed form and takes numerical
    steps only for the rest. Without preconditioning it is plain leapfrog HMC.

    Parameters
    ----------
    n_steps : int, default=None
        Force evaluations in a trajectory. 0 proposes independent draws from the
        Gaussian part, with a short trajectory now and then to reach the tails. None
        picks the count with the most effective draws for the work.
    step_size : float, default=None
        None shares a little over a quarter turn among the steps; or, without
        preconditioning, is tuned until 75% of proposals are accepted.
    """

    __module__ = "skmcmc.samplers"

    def __init__(
        self, n_steps: int | None = None, step_size: float | None = None
    ) -> None:
        self.n_steps = n_steps
        self.step_size = step_size

    def _check(self) -> None:
        super()._check()
        if self.n_steps is not None:
            check_number(self.n_steps, "n_steps", 0, MAX_STEPS, whole=True)

    def _demand(self, approximation: Approximation) -> Demand:
        return metropolis_demand(approximation, np.inf, guided=True)

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[HMCChains], Self]:
        ensemble = Ensemble(HMCChains, target, generators, workers, lockstep=True)
        n_steps, step = self.n_steps, self.step_size
        if target.skewed and target.starts is None:
            burn_in(ensemble)
        if step is None and not target.whitened:
            ensemble.set("n_steps", n_steps or 8)
            step = ensemble.tune_step(target.n_dimensions**-0.25, 0.75, 2, 15)
        if n_steps is None and step:
            n_steps = int(min(np.ceil(np.pi / 2 / step), MAX_STEPS))
        elif n_steps is None:
            guess = (3 if target.warped else 4) * target.skewed
            n_steps = _tune(ensemble, previous.n_steps or 0 if previous else guess)
        ensemble.set("n_steps", n_steps)
        ensemble.set("step_size", step or 0)
        return ensemble, self._with(n_steps=n_steps, step_size=step)


def burn_in(ensemble: Ensemble[HMCChains]) -> bool:
    """In many dimensions a start may be behind many walls at once. Long steps would
    only bounce among them, and look well accepted; short ones let it roll out.

    Returns whether any is steep.
    """
    if ensemble.target.n_dimensions <= MANY_DIMENSIONS:
        return False
    ensemble.set("n_steps", BURN_IN_STEPS[0])
    if ensemble.warm_up(3) >= SETTLED or ensemble.warm_up(9) >= SMOOTH:
        return False
    if ensemble.accepted < LEAST_ACCEPTANCE:
        climb(ensemble, BURN_IN_STEPS[1:], 12, LEAST_ACCEPTANCE)
    return True


def climb(
    ensemble: Ensemble[HMCChains], ladder: Sequence[int], n_trials: int, share: float
) -> bool:
    """Try each number of steps, until this share of trajectories is accepted."""
    for n_steps in ladder:
        ensemble.set("n_steps", n_steps)
        if ensemble.warm_up(n_trials) >= share:
            return True
    return False


def _trial(ensemble: Ensemble[HMCChains], n_steps: int) -> float:
    ensemble.set("n_steps", n_steps)
    return ensemble.warm_up(max(TRIAL_TRANSITIONS // ensemble.n_chains, 20))


def _tune(ensemble: Ensemble[HMCChains], guess: int) -> int:
    """Climb the ladder from just below `guess`, while more steps could still pay."""
    fixed, step = ensemble.target.costs()
    # Through a warp, independent proposals stick for longer, and the few guided ones
    # read every row; so a short trajectory pays sooner.
    power, guided, most = (5, 0.5, 0.95) if ensemble.target.warped else (4, 0, 0.85)
    # The least of many ESSs suffers more from rejections than a typical one does.
    penalty = 2.5 + (ensemble.target.n_dimensions > MANY_DIMENSIONS)
    best, best_rate, best_accepted = guess, 0.0, 0.0
    for n_steps in LADDER[max(int(np.searchsorted(LADDER, guess)) - 1, 0) :]:
        cost = fixed + (n_steps or guided) * step
        if not n_steps and ensemble.groups[0].has_queue:
            cost = QUEUED_COST * fixed
        if most / cost < best_rate or (n_steps > 2 * best + 2 and best_accepted > 0.7):
            break
        # Rejections fall on the tails, and most of all when no force guides them.
        accepted = _trial(ensemble, n_steps)
        rate = accepted ** (penalty if n_steps else power) / cost
        if rate >= best_rate:
            best, best_rate, best_accepted = n_steps, rate, accepted
    ensemble.accepted = best_accepted
    return best
