from numpy import ndarray

from .._target.target import Target
from ._base import Generators
from ._chains import Chains

class NUTSChain(Chains):
    def __init__(
        self, target: Target, generators: Generators, stop: ndarray, max_depth: int
    ) -> None: ...
