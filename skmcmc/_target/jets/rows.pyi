from numpy import ndarray

from ..._workers import Workers
from ..design import Design
from ..held import HeldRows
from .rule import JetRule

def moves(values: ndarray, powers: ndarray) -> ndarray: ...

class JetRows(HeldRows):
    def __init__(
        self,
        design: Design,
        rule: JetRule,
        bounds: ndarray,
        norm: ndarray,
        heavy: ndarray,
        workers: Workers,
    ) -> None: ...
