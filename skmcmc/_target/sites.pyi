from numpy import ndarray

from .design import Design

def sweep(
    design: Design,
    panels: ndarray,
    terms: ndarray,
    sites: ndarray,
    centre: ndarray,
    whitener: ndarray,
    change: ndarray,
    chunk: range,
) -> ndarray: ...
