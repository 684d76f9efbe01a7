from numpy import ndarray
from numpy.typing import DTypeLike

from .._workers import Workers
from .approximation import Approximation
from .design import Design

def gather_panels(design: Design, basis: ndarray, workers: Workers) -> ndarray: ...
def unpack(panels: ndarray) -> ndarray: ...

class Rows:
    n_rows: int
    def __init__(
        self,
        design: Design,
        approximation: Approximation,
        dtype: DTypeLike,
        workers: Workers,
    ) -> None: ...
