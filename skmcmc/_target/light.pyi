from numpy import ndarray

from .approximation import Approximation

class LightRows:
    n_rows: int
    total: float
    radius: float
    def __init__(
        self,
        approximation: Approximation,
        bounds: ndarray,
        norm: ndarray,
        heavy: ndarray,
        radius: float,
        longest: float,
    ) -> None: ...
