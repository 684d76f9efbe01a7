from numpy import ndarray

from .light import LightRows
from .penalty import Penalty
from .rows import Rows
from .target import Target

class Regression(Target):
    def __init__(
        self,
        origin: ndarray,
        pull: ndarray,
        curvature: ndarray,
        penalty: Penalty | None,
        heavy: Rows,
        light: LightRows | None,
        guide: Rows,
    ) -> None: ...
