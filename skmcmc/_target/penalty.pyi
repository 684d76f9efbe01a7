from enum import IntEnum

from numpy import ndarray

class Kind(IntEnum):
    NORMAL = 0
    STUDENT = 1
    LAPLACE = 2
    LOGISTIC = 3
    GAMMA = 4
    ROOT = 5
    FLAT = 6

def potentials(table: ndarray, values: ndarray) -> ndarray: ...

class Penalty:
    def __init__(
        self, table: ndarray, forms: ndarray | None, start: ndarray
    ) -> None: ...
