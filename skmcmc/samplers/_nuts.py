"""The No-U-Turn sampler."""

from typing import Self

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.split import Demand
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._nuts_chain import NUTSChain

# Three such steps pass the half turn at which a Gaussian's trajectory ends.
LARGEST_STEP = 1.2


class NUTS(Sampler):
    """The multinomial No-U-Turn sampler (Hoffman and Gelman, 2014). Exact.

    It uses split HMC's integrator but chooses each trajectory's length, at the price
    of a pass over all rows at every step. It cannot subsample.

    Parameters
    ----------
    step_size : float, default=None
        None tunes it to `target_accept`.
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
        step = self.step_size or ensemble.tune_step(
            (previous and previous.step_size) or LARGEST_STEP,
            self.target_accept,
            order=2,
            n_transitions=10,
            largest=LARGEST_STEP if target.whitened else 1e100,
        )
        ensemble.set("step_size", step)
        return ensemble, self._with(step_size=step)
