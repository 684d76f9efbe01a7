from typing import Any

import numpy as np

from .._kernels.base import Link

class Average:
    def __init__(self, link: Link, intercept: np.ndarray, coef: np.ndarray) -> None: ...
    def __call__(self, rows: Any) -> np.ndarray: ...
