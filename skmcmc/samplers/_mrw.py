"""The Metropolis random walk."""

from typing import Self

from .._target.approximation import Approximation
from .._target.split import Demand, metropolis_demand
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._walk_chains import WalkChains

SCALE = 2.38  # the best length of a step on N(0, I)
ACCEPTANCE = 0.234


class MRW(Sampler):
    """The Metropolis random walk, which proposes N(x, step_size I). Exact.

    It needs no gradient, and takes about 3 d steps for an effective draw.

    Parameters
    ----------
    step_size : float, default=None
        None tunes it until 23.4% of proposals are accepted.
    thin : int, default=None
        Steps between draws. None is d.
    """

    __module__ = "skmcmc.samplers"
    _needs_gradient = False

    def __init__(self, step_size: float | None = None, thin: int | None = None) -> None:
        self.step_size = step_size
        self.thin = thin

    def _demand(self, approximation: Approximation) -> Demand:
        return metropolis_demand(approximation, SCALE, guided=False)

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[WalkChains], Self]:
        d = target.n_dimensions
        ensemble = Ensemble(WalkChains, target, generators, workers, lockstep=True)
        ensemble.thin = self.thin or d
        first = (previous and previous.step_size) or SCALE**2 / d
        step = self.step_size or ensemble.tune_step(first, ACCEPTANCE, 0.5, 30 + d, 5)
        ensemble.set("step_size", step)
        return ensemble, self._with(step_size=step, thin=ensemble.thin)
