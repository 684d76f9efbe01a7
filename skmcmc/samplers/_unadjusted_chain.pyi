from numpy import ndarray

from .._target.target import Target
from ._base import Generators
from ._chains import Chains

class UnadjustedChain(Chains):
    def __init__(
        self, target: Target, generators: Generators, stop: ndarray, friction: float
    ) -> None: ...

class UnderdampedChain(UnadjustedChain): ...
class MidpointChain(UnadjustedChain): ...
