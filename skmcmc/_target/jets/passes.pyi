from numpy import ndarray

from ..design import Design
from .rule import JetRule

def bound(
    design: Design,
    rule: JetRule,
    eta: ndarray,
    norm: ndarray,
    out: ndarray,
    chunk: range,
) -> None: ...
def add_up(design: Design, rule: JetRule, bounds: ndarray, chunk: range) -> ndarray: ...
