import numpy as np
from numpy.typing import ArrayLike, DTypeLike

PANEL_ROWS: int

def instruction_sets() -> list[str]: ...
def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = ...) -> np.ndarray: ...

class Likelihood:
    n_predictors: int
    n_extras: int
    max_curvature: float
    has_rough_slopes: bool
    has_jets: bool
    def jet_powers(self, extra: np.ndarray) -> list[int]: ...
    def over(self, y: np.ndarray, weight: np.ndarray) -> Likelihood: ...
    def expand(
        self, eta: ArrayLike, y: np.ndarray, extra: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

class Link:
    n_means: int
    least_in_float32: float

class Kernels: ...
