"""The Zig-Zag process."""

from typing import Self

import numpy as np

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.rows import unpack
from .._target.split import Demand, typical_distance
from .._target.target import Target
from .._workers import Workers
from ._base import Generators, Sampler
from ._ensemble import Ensemble
from ._zigzag_chain import ZigZagChain

INTERVAL = 1.5  # time between draws, at one posterior sd per unit of time
WARM_UP_DRAWS = 20
MAX_CANDIDATES = 1e6  # predicted, for one draw


class ZigZag(Sampler):
    """The Zig-Zag process (Bierkens, Fearnhead and Roberts, 2019). Exact.

    It moves in straight lines and reverses one coordinate at a time. Draws are read
    off the path at even times.

    Parameters
    ----------
    excess_rate : float, default=0.0
        Extra reversals of each coordinate, in the time that it takes to cross one
        posterior standard deviation. They make the path more diffusive.
    """

    __module__ = "skmcmc.samplers"

    def __init__(self, excess_rate: float = 0.0) -> None:
        self.excess_rate = excess_rate

    def _check(self) -> None:
        check_number(self.excess_rate, "excess_rate", 0, 1000)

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
    ) -> tuple[Ensemble[ZigZagChain], Self]:
        heavy = target.heavy
        rows = unpack(heavy.panels)
        linear = target.pull - (heavy.linear + heavy.quadratic * heavy.offset) @ rows
        floor = np.diag(target.curvature) - (rows.T * heavy.quadratic) @ rows
        excess = (rows.T * (heavy.weight * target.likelihood.max_curvature)) @ rows

        rise = np.sqrt(excess.diagonal() * excess.trace()) / 2
        if np.sqrt(rise).sum() * INTERVAL > MAX_CANDIDATES:
            raise ValueError(
                "Zig-Zag would test over a million events for each draw, because some "
                "rows of X are extreme for this prior. Use sampler='auto', or a "
                "prior with autoscale=True."
            )
        settings = (linear, floor, excess, self.excess_rate, INTERVAL)
        chains = [
            ZigZagChain(target, [generator], workers.stop, *settings)
            for generator in generators
        ]
        ensemble = Ensemble(target, chains, workers)
        ensemble.warm_up(WARM_UP_DRAWS)
        return ensemble, type(self)(self.excess_rate)
