from numpy import ndarray

from .._kernels import Likelihood
from .approximation import Approximation
from .light import LightRows
from .rows import Rows

class Target:
    n_dimensions: int
    skewed: bool
    pull: ndarray
    curvature: ndarray
    heavy: Rows
    guide: Rows
    light: LightRows | None
    likelihood: Likelihood
    def __init__(
        self,
        approximation: Approximation,
        heavy: Rows,
        light: LightRows | None,
        guide: Rows | None,
    ) -> None: ...
