from typing import Self

import numpy as np

class Steps:
    def inverse(self) -> Self: ...
    def image(self, vectors: np.ndarray) -> np.ndarray: ...

class Shears(Steps):
    def __init__(
        self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray
    ) -> None: ...

class Squeezes(Steps):
    def __init__(
        self, axes: np.ndarray, forms: np.ndarray, factors: np.ndarray
    ) -> None: ...
