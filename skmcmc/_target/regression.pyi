from .approximation import Approximation
from .light import LightRows
from .rows import Rows
from .target import Target

class Regression(Target):
    def __init__(
        self,
        approximation: Approximation,
        heavy: Rows,
        light: LightRows | None,
        guide: Rows,
    ) -> None: ...
