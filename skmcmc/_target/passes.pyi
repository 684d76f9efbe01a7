from numpy import ndarray

from .design import Design

def expand(
    design: Design,
    point: ndarray,
    basis: ndarray | None,
    with_hessian: bool,
    chunk: range,
) -> ndarray: ...
def measure(
    design: Design,
    point: ndarray | None,
    basis: ndarray | None,
    eta: ndarray | None,
    norm: ndarray,
    chunk: range,
) -> None: ...
def bound(
    design: Design,
    eta: ndarray,
    norm: ndarray,
    radius: float,
    out: ndarray,
    chunk: range,
) -> None: ...
def gather(design: Design, basis: ndarray, panels: ndarray, chunk: range) -> None: ...
def predict(design: Design, point: ndarray, eta: ndarray, chunk: range) -> None: ...
def surprise(design: Design, levels: ndarray, out: ndarray, chunk: range) -> None: ...
def triangulate(design: Design, chunk: range) -> ndarray: ...
