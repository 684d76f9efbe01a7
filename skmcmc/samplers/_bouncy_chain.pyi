from numpy import ndarray

from .._target.matrices import Symmetric
from .._target.target import Target
from ._base import Generators
from ._events import EventChain

class BouncyChain(EventChain):
    def __init__(
        self,
        target: Target,
        generators: Generators,
        stop: ndarray,
        hessian_bounds: tuple[Symmetric, Symmetric],
        interval: float,
        refresh_rate: float,
        sphere: bool,
    ) -> None: ...

class BoomerangChain(BouncyChain): ...
