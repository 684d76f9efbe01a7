from .._target.density import Density
from .._target.matrices import Symmetric

class Quadratic(Density):
    def __init__(self, precision: Symmetric) -> None: ...

class StudentBlocks(Density):
    def __init__(self, df: float, size: int, n_blocks: int) -> None: ...
