from numpy import ndarray

from .._kernels import Likelihood

def sweep(
    likelihood: Likelihood,
    panels: ndarray,
    terms: ndarray,
    sites: ndarray,
    centre: ndarray,
    whitener: ndarray,
    change: ndarray,
    chunk: range,
) -> ndarray: ...
