"""The Metropolis-adjusted Langevin algorithm."""

from typing import Self

import numpy as np

from .._checks import check_flag
from .._target.approximation import Approximation
from .._target.split import Demand, metropolis_demand
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._unadjusted import ULMC
from ._walk_chains import MALAChains

SCALE = 1.65  # the best step on N(0, I) has length SCALE d^(1/3)
ACCEPTANCE = 0.574


class MALA(Sampler):
    """Metropolis-adjusted Langevin, which proposes N(x - h grad V(x), 2 h I). Exact.

    Parameters
    ----------
    step_size : float, default=None
        h. None tunes it until 57.4% of proposals are accepted.
    thin : int, default=None
        Steps between draws. None grows as d^(1/3).
    warm_start : bool, default=False
        Begin with about 20 sqrt(d) steps of underdamped Langevin (Altschuler and
        Chewi, 2023). From the mode, a step that suits the bulk is never accepted.
    """

    __module__ = "skmcmc.samplers"

    def __init__(
        self,
        step_size: float | None = None,
        thin: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.step_size = step_size
        self.thin = thin
        self.warm_start = warm_start

    def _check(self) -> None:
        super()._check()
        check_flag(self.warm_start, "warm_start")

    def _demand(self, approximation: Approximation) -> Demand:
        length = SCALE * len(approximation.origin) ** (1 / 3)
        return metropolis_demand(approximation, length, guided=True)

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[MALAChains], Self]:
        d = target.n_dimensions
        if self.warm_start:
            warm = ULMC(step_size=0.5 / np.sqrt(d) / target.stiffness())
            leading, _ = warm._start(target, generators, workers)
            target.starts = leading.advance(1, round(20 * np.sqrt(d)))[:, 0]
        ensemble = Ensemble(MALAChains, target, generators, workers, lockstep=True)
        ensemble.thin = self.thin or round((3 if target.skewed else 1.4) * d ** (1 / 3))
        first = (previous and previous.step_size) or SCALE**2 / 2 / d ** (1 / 3)
        step = self.step_size or ensemble.tune_step(first, ACCEPTANCE, 1.5, 25, 5)
        ensemble.set("step_size", step)
        return ensemble, self._with(step_size=step, thin=ensemble.thin)
