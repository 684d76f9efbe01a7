"""The Zig-Zag process."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.density import Density
from .._target.frame import Frame
from .._target.split import Demand, typical_distance
from .._target.target import Target
from .._workers import Workers
from ._base import Generators
from ._ensemble import Ensemble
from ._events import EventChain
from ._piecewise import Piecewise
from ._zigzag_chain import LocalZigZagChain, ZigZagChain

INTERVAL = 1.5
MAX_RATE = 1000


class ZigZag(Piecewise):
    """The Zig-Zag process (Bierkens, Fearnhead and Roberts, 2019). Exact.

    It moves in straight lines and reverses one coordinate at a time. Speeds are 1, so
    after preconditioning a unit of time crosses about one standard deviation.

    Parameters
    ----------
    excess_rate : float or callable, default=0.0
        The rate of extra reversals of each coordinate. A callable ``(x, v, j)`` gives
        coordinate j's at the parameters x. v holds the signs of the velocity along
        the sampler's axes, but v[j] is 0: a rate that used it would not be exact.
    max_excess_rate : float, default=None
        A bound on a callable `excess_rate`.
    interval : float, default=None
        The time between draws. None is 1.5.
    keep_path : bool, default=False
        Keep each chain's `Path`.
    """

    __module__ = "skmcmc.samplers"

    def __init__(
        self,
        excess_rate: float | Callable[[np.ndarray, np.ndarray, int], float] = 0.0,
        max_excess_rate: float | None = None,
        interval: float | None = None,
        keep_path: bool = False,
    ) -> None:
        self.excess_rate = excess_rate
        self.max_excess_rate = max_excess_rate
        self.interval = interval
        self.keep_path = keep_path

    def _check(self) -> None:
        super()._check()
        name = "max_excess_rate" if callable(self.excess_rate) else "excess_rate"
        check_number(getattr(self, name), name, 0, MAX_RATE)

    def _demand(self, approximation: Approximation) -> Demand:
        d = len(approximation.origin)
        return Demand(
            heavy_visits=d,
            heavy_cost=2.5,
            light_visits=np.sqrt(d) * typical_distance(approximation) ** 2 / 2,
        )

    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[EventChain], Self]:
        interval, rate = self.interval or INTERVAL, self.excess_rate
        most, share = rate, None
        if callable(rate):
            most = self.max_excess_rate or 0.0
            share = partial(_excess_share, rate, most, target.frame)
        is_local = isinstance(target, Density) and target.local
        kind = LocalZigZagChain if is_local else ZigZagChain
        settings = (self._bounds(target, interval), interval, most, share)
        ensemble = Ensemble(kind, target, generators, workers, *settings)
        return ensemble, self._with(interval=interval)


def _excess_share(
    function: Callable[[np.ndarray, np.ndarray, int], float],
    most: float,
    frame: Frame,
    x: np.ndarray,
    v: np.ndarray,
    j: int,
) -> float:
    others = v.copy()
    others[j] = 0
    rate = float(function(frame.points(x), others, j))
    check_number(rate, "What excess_rate returns, up to max_excess_rate,", 0, most)
    return rate / most
