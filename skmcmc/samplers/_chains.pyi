from collections.abc import Sequence

from numpy import ndarray
from numpy.random import BitGenerator

from .._target.target import Target

COUNTS: tuple[str, ...]

class Chains:
    n_chains: int
    step_size: float
    position: ndarray
    counts: ndarray
    n_states: int
    def __init__(
        self, target: Target, generators: Sequence[BitGenerator], stop: ndarray
    ) -> None: ...
    def run(self, out: ndarray, spacing: int) -> None: ...
