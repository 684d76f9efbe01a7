from numpy import ndarray
from numpy.random import BitGenerator

from .design import Design
from .light import LightRows
from .rule import Rule

class HeldRows(LightRows):
    def __init__(
        self, design: Design, rule: Rule, bounds: ndarray, norm: ndarray, heavy: ndarray
    ) -> None: ...
    def draw(
        self, n: int, generator: BitGenerator
    ) -> tuple[Design, ndarray, ndarray]: ...
    def total_change(self, ends: ndarray) -> float: ...
