import numpy as np

def poisson_quantiles(
    means: np.ndarray, levels: np.ndarray, scores: np.ndarray
) -> np.ndarray: ...
