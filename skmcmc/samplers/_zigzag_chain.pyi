from collections.abc import Callable

from numpy import ndarray

from .._target.matrices import Symmetric
from .._target.target import Target
from ._base import Generators
from ._events import EventChain

class Flips(EventChain):
    def __init__(
        self,
        target: Target,
        generators: Generators,
        stop: ndarray,
        hessian_bounds: tuple[Symmetric, Symmetric],
        interval: float,
        excess_rate: float,
        excess_share: Callable[[ndarray, ndarray, int], float] | None,
    ) -> None: ...

class ZigZagChain(Flips): ...
class LocalZigZagChain(Flips): ...
