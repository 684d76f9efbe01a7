"""The two processes that bounce off the gradient."""

from typing import Self

import numpy as np

from .._checks import check_number
from .._target import costs
from .._target.approximation import Approximation
from .._target.split import Demand, typical_distance
from .._target.target import Target
from .._workers import Workers
from ._base import Generators
from ._bouncy_chain import BoomerangChain, BouncyChain
from ._ensemble import Ensemble
from ._piecewise import Piecewise

MAX_RATE = 1000


class BPS(Piecewise):
    """The Bouncy Particle Sampler (Bouchard-Côté, Vollmer and Doucet, 2018). Exact.

    It moves in straight lines, at a speed of about sqrt(d), and reflects off the
    contours of the density.

    Parameters
    ----------
    refresh_rate : float, default=0.3
        New velocities for each unit of distance: the rate in time is this times
        sqrt(d). The log density mixes fastest at 1.424, and single coordinates at
        less. At 0 the chain may miss part of the space.
    velocity : {"gaussian", "sphere"}, default="gaussian"
        Velocities are N(0, I), or uniform on the sphere of radius sqrt(d).
    interval : float, default=None
        The time between draws. None grows with the rate of refreshment.
    keep_path : bool, default=False
        Keep each chain's `Path`.
    """

    __module__ = "skmcmc.samplers"

    def __init__(
        self,
        refresh_rate: float = 0.3,
        velocity: str = "gaussian",
        interval: float | None = None,
        keep_path: bool = False,
    ) -> None:
        self.refresh_rate = refresh_rate
        self.velocity = velocity
        self.interval = interval
        self.keep_path = keep_path

    def _check(self) -> None:
        super()._check()
        check_number(self.refresh_rate, "refresh_rate", 0, MAX_RATE)
        if self.velocity not in ("gaussian", "sphere"):
            raise ValueError(
                f"velocity must be 'gaussian' or 'sphere', not {self.velocity!r}."
            )

    def _demand(self, approximation: Approximation) -> Demand:
        d = len(approximation.origin)
        return Demand(
            heavy_visits=np.sqrt(d),
            heavy_cost=2 * costs.heavy_row(d),
            light_visits=np.sqrt(d) * typical_distance(approximation) ** 2 / 2,
        )

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[BouncyChain], Self]:
        rate = self.refresh_rate * target.n_dimensions**0.5
        interval = self.interval or 1 + rate / 2
        settings = (
            self._bounds(target, interval),
            interval,
            rate,
            self.velocity == "sphere",
        )
        ensemble = Ensemble(BouncyChain, target, generators, workers, *settings)
        return ensemble, self._with(interval=interval)


class Boomerang(Piecewise):
    """The Boomerang sampler (Bierkens, Grazzi, Kamatani and Roberts, 2020). Exact.

    It follows the ellipses of N(0, I), and bounces only off what that leaves out.

    Parameters
    ----------
    refresh_rate : float, default=0.5
        New velocities for each unit of time; an ellipse takes 2 pi. Means mix faster
        with fewer, and tails with more.
    interval : float, default=None
        The time between draws. None is 2.
    keep_path : bool, default=False
        Keep each chain's `Path`.
    """

    __module__ = "skmcmc.samplers"
    _curved = True

    def __init__(
        self,
        refresh_rate: float = 0.5,
        interval: float | None = None,
        keep_path: bool = False,
    ) -> None:
        self.refresh_rate = refresh_rate
        self.interval = interval
        self.keep_path = keep_path

    def _check(self) -> None:
        super()._check()
        check_number(self.refresh_rate, "refresh_rate", 1e-6, MAX_RATE)

    def _demand(self, approximation: Approximation) -> Demand:
        return Demand(
            heavy_visits=2,
            heavy_cost=2 * costs.heavy_row(len(approximation.origin)),
            light_visits=(typical_distance(approximation) + 0.6) ** 3 / 2,
        )

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[BoomerangChain], Self]:
        interval = self.interval or 2.0
        settings = (self._bounds(target, interval), interval, self.refresh_rate, False)
        ensemble = Ensemble(BoomerangChain, target, generators, workers, *settings)
        return ensemble, self._with(interval=interval)
