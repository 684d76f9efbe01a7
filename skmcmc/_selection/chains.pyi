from collections.abc import Sequence

from numpy import ndarray
from numpy.random import BitGenerator

from ..samplers._chains import Chains
from .predictor import Directions
from .setting import Setting

class SweepChain(Chains):
    shuffled: bool
    stride: int
    favourites: ndarray
    def __init__(
        self,
        target: Directions,
        generators: Sequence[BitGenerator],
        stop: ndarray,
        setting: Setting,
    ) -> None: ...
    def pair_with(self, pairs: ndarray, signs: ndarray) -> None: ...

class HorseshoeChain(SweepChain): ...
class SpikeSlabChain(SweepChain): ...

class StickyChain(SpikeSlabChain):
    jumps: bool
    least_speed: ndarray
    interval: float
