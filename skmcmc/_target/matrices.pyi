from typing import Any

from numpy import ndarray

class Arrow:
    def __init__(
        self, anchor: ndarray, scale: ndarray, border: ndarray, columns: ndarray
    ) -> None: ...

class Symmetric:
    matrix: Any
    dense: bool
    def __init__(self, matrix: Any) -> None: ...
