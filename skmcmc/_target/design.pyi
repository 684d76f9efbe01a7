from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import Likelihood
from .._workers import Workers

class Design:
    X: Any
    index: np.ndarray | None
    y: np.ndarray
    weight: np.ndarray | None
    offset: np.ndarray | None
    extra: np.ndarray | None
    shift: np.ndarray
    factor: np.ndarray
    intercept: bool
    n_rows: int
    n_columns: int
    n_predictors: int
    n_parameters: int
    likelihood: Likelihood
    def __init__(
        self,
        X: Any,
        y: ArrayLike | None,
        likelihood: Likelihood | None,
        weight: ArrayLike | None = None,
        index: ArrayLike | None = None,
        shift: np.ndarray | None = None,
        factor: np.ndarray | None = None,
        intercept: bool = False,
        offset: np.ndarray | None = None,
        extra: np.ndarray | None = None,
    ) -> None: ...
    def replace(self, **changes: Any) -> Design: ...
    def reduce[Result](
        self,
        task: Callable[[Design, Workers], Result],
        merge: Callable[[list[Result]], Result],
        workers: Workers,
    ) -> Result: ...
    def without_rows(self) -> Design: ...
    def take(self, rows: np.ndarray, share: np.ndarray | None = None) -> Design: ...
    def chunks(self) -> list[range]: ...
