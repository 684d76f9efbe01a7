from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._kernels.base import Link

def room_for_draws(shape: tuple[int, ...], dtype: DTypeLike = ...) -> np.ndarray: ...

class Average:
    link: Link
    weights: np.ndarray
    n_draws: int
    def __init__(self, link: Link, weights: np.ndarray, n_draws: int) -> None: ...
    def __call__(self, rows: Any, centres: np.ndarray | None = None) -> np.ndarray: ...
