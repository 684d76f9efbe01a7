from numpy import ndarray

from .._target.target import Target
from ._base import Generators
from ._chains import Chains

class ZigZagChain(Chains):
    def __init__(
        self,
        target: Target,
        generators: Generators,
        stop: ndarray,
        linear: ndarray,
        floor: ndarray,
        excess: ndarray,
        excess_rate: float,
        interval: float,
    ) -> None: ...
