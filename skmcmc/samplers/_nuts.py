"""The No-U-Turn sampler."""

from bisect import bisect
from functools import partial
from typing import Self

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.split import Demand
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._hmc import MANY_DIMENSIONS
from ._nuts_chain import NUTSChain

# Three such steps pass the half turn at which a Gaussian's trajectory ends.
LARGEST_STEP = 1.2
SHORTER = 0.75
LONG = (5, 11, 22)  # past each of these many steps, the states are twice as far apart
N_TRIALS = 10


class NUTS(Sampler):
    """The multinomial No-U-Turn sampler (Hoffman and Gelman, 2014). Exact.

    It uses split HMC's integrator but chooses each trajectory's length, at the price
    of several passes over all rows for a draw. It cannot subsample.

    Parameters
    ----------
    step_size : float, default=None
        None tunes it to `target_accept`, and lets a long trajectory weigh only every
        second, fourth or eighth state.
    target_accept : float, default=0.85
        Raise it toward 1 for smaller steps, if there are divergences.
    max_depth : int, default=10
        A trajectory has fewer than 2**max_depth steps.
    """

    __module__ = "skmcmc.samplers"
    _can_subsample = False

    def __init__(
        self,
        step_size: float | None = None,
        target_accept: float = 0.85,
        max_depth: int = 10,
    ) -> None:
        self.step_size = step_size
        self.target_accept = target_accept
        self.max_depth = max_depth

    def _check(self) -> None:
        super()._check()
        check_number(self.target_accept, "target_accept", 0.1, 0.999)
        check_number(self.max_depth, "max_depth", 1, 15, whole=True)

    def _demand(self, approximation: Approximation) -> Demand:
        return Demand(guided=True)

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[NUTSChain], Self]:
        ensemble = Ensemble(NUTSChain, target, generators, workers, self.max_depth)
        if not (step := self.step_size):
            step = ensemble.tune_step(
                (previous and previous.step_size) or LARGEST_STEP,
                self.target_accept,
                order=2,
                n_transitions=N_TRIALS,
                largest=LARGEST_STEP if target.whitened else 1e100,
            )
            step = _cheaper(ensemble, step)
        ensemble.set("step_size", step)
        return ensemble, self._with(step_size=step)


def _cheaper(ensemble: Ensemble[NUTSChain], step: float) -> float:
    """Space out the states of long trajectories, and return the step to use.

    In many dimensions the U-turn shows only for a while, and doublings may fall on
    both sides of that and run on. A shorter step then takes fewer.
    """
    n_steps = _n_steps(ensemble, step)
    ensemble.set("stride", bisect(LONG, n_steps))
    if ensemble.target.n_dimensions > MANY_DIMENSIONS and n_steps > LONG[1]:
        step = min(step, SHORTER * step, key=partial(_n_steps, ensemble))
    return step


def _n_steps(ensemble: Ensemble[NUTSChain], step: float) -> float:
    """In the average trajectory."""
    ensemble.set("step_size", step)
    before = ensemble.counts()["n_gradients"]
    ensemble.warm_up(N_TRIALS)
    return (ensemble.counts()["n_gradients"] - before) / (N_TRIALS * ensemble.n_chains)
