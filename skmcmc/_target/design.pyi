import numpy as np
from numpy.typing import ArrayLike

from .._kernels import Likelihood

class Design:
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None
    n_rows: int
    n_columns: int
    likelihood: Likelihood
    def __init__(
        self,
        X: np.ndarray,
        y: ArrayLike | None,
        likelihood: Likelihood,
        weight: ArrayLike | None = None,
        index: ArrayLike | None = None,
        shift: np.ndarray | None = None,
        factor: np.ndarray | None = None,
        intercept: bool = False,
    ) -> None: ...
    def standardised(
        self, shift: np.ndarray, factor: np.ndarray, intercept: bool
    ) -> Design: ...
    def take(self, rows: np.ndarray, share: np.ndarray | None = None) -> Design: ...
    def totals(self) -> tuple[float, float]: ...
    def chunks(self) -> list[range]: ...
