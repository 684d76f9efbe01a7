"""The Langevin samplers with no accept step. Their step size biases their draws."""

from typing import ClassVar, Self

from .._checks import check_number
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._unadjusted_chain import MidpointChain, UnadjustedChain, UnderdampedChain

MAX_DEFAULT_THIN = 1000


class Unadjusted(Sampler):
    biased = True
    _can_subsample = False
    _kind: ClassVar[type[UnadjustedChain]]
    # The default step: the most on N(0, I), and the most times the target's stiffness.
    _steps: ClassVar[tuple[float, float]]
    step_size: float | None
    thin: int | None
    friction: float = 0.0

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[UnadjustedChain], Self]:
        smooth, stiff = self._steps
        step = self.step_size or (
            min(smooth, stiff / target.stiffness())
            if target.whitened
            else smooth / target.stiffness()
        )
        ensemble = Ensemble(self._kind, target, generators, workers, self.friction)
        ensemble.set("step_size", step)
        ensemble.thin = self.thin or max(round(min(1 / step, MAX_DEFAULT_THIN)), 1)
        return ensemble, self._with(step_size=step, thin=ensemble.thin)


class ULA(Unadjusted):
    """The unadjusted Langevin algorithm (biased): x - h grad V(x) + N(0, 2 h I).

    On N(0, I) its variance is 1 / (1 - h / 2).

    Parameters
    ----------
    step_size : float, default=None
        h. None is small enough to leave a few percent of error in a posterior sd.
    thin : int, default=None
        Steps between draws. None is about 1 / h.
    """

    __module__ = "skmcmc.samplers"
    _kind = UnadjustedChain
    _steps = (0.05, 0.5)

    def __init__(self, step_size: float | None = None, thin: int | None = None) -> None:
        self.step_size = step_size
        self.thin = thin


class ULMC(Unadjusted):
    """Underdamped Langevin Monte Carlo (biased).

    On N(0, I) its variance is about 1 + h / (2 friction).

    Parameters
    ----------
    step_size : float, default=None
        h. None is small enough to leave a few percent of error in a posterior sd.
    friction : float, default=2.0
    thin : int, default=None
        Steps between draws. None is about 1 / h.
    """

    __module__ = "skmcmc.samplers"
    _kind: ClassVar[type[UnadjustedChain]] = UnderdampedChain
    _steps = (0.1, 0.5)

    def __init__(
        self,
        step_size: float | None = None,
        friction: float = 2.0,
        thin: int | None = None,
    ) -> None:
        self.step_size = step_size
        self.friction = friction
        self.thin = thin

    def _check(self) -> None:
        super()._check()
        check_number(self.friction, "friction", 1e-6, 1e6)


class Midpoint(ULMC):
    """The randomised midpoint method (biased) of Shen and Lee (2019).

    It is `ULMC`, with the same parameters, but takes the force at a random time within
    each step. That costs a second gradient; on N(0, I) its variance is 1 + O(h^3).
    """

    __module__ = "skmcmc.samplers"
    _kind = MidpointChain
    _steps = (0.4, 2.0)
