"""A frame in which a user's density is nearly N(0, I), learned from short runs.

With gradients, the covariance is the geometric mean of that of the draws and the
inverse of that of their gradients. For a Gaussian that is exact after a few draws.
"""

import numpy as np

from .._target.frame import Frame
from .._workers import Workers
from ..targets._callables import Callables
from ._base import Generators
from ._ensemble import Ensemble
from ._mrw import MRW
from ._nuts_chain import NUTSChain

DIAGONAL_ROUNDS = (20, 20, 40)  # draws, over all chains
FULL_ROUNDS = (60, 100, 160, 300)
MAX_DENSE = 500


def precondition(density: Callables, generators: Generators, workers: Workers) -> None:
    """Give the density its frame, and starting points within the bulk."""
    d = density.n_dimensions
    for number, size in enumerate(DIAGONAL_ROUNDS + FULL_ROUNDS):
        n_draws = max(size // len(generators), 4)
        if density.has_gradient:
            # Trajectories stay short while they cannot be expected to be good.
            chains = Ensemble(NUTSChain, density, generators, workers, 4 + number)
            chains.tune_step(d**-0.25, 0.8, 2, n_transitions=2, n_stages=3)
            draws = chains.run(n_draws)
        else:
            draws = MRW()._start(density, generators, workers)[0].run(10 * n_draws)
        frame, pooled = density.frame, draws.reshape(-1, d)
        gradients = density.evaluate(pooled, True) if density.has_gradient else None
        if number < len(DIAGONAL_ROUNDS) or d > MAX_DENSE:
            matrix = frame.matrix * _scales(pooled, gradients)
        else:
            matrix = frame.directions(_root(pooled, gradients).T).T.copy()
        density.reframe(Frame(frame.points(pooled.mean(axis=0)), matrix))
        density.starts = density.frame.locate(frame.points(draws[:, -1]))
    density.whitened = True


def _scales(draws: np.ndarray, gradients: np.ndarray | None) -> np.ndarray:
    scales = draws.std(axis=0)
    if gradients is not None:
        pull = gradients.std(axis=0)
        sloped = pull > 1e-12
        scales[sloped] = np.sqrt(scales[sloped] / pull[sloped])
    return np.where(scales > 0, scales.clip(1e-6, 1e6), 1.0)


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values.clip(1e-12 * values.max()) ** exponent) @ vectors.T


def _root(draws: np.ndarray, gradients: np.ndarray | None) -> np.ndarray:
    """A square root of the covariance, shrunk toward the present frame's."""
    n, d = draws.shape
    ridge = np.eye(d) * (min(d / n, 1) ** 2 / 2 + 1e-8)
    covariance = np.cov(draws.T) + ridge
    if gradients is not None and gradients.std(axis=0).min() > 1e-12:
        root = _power(covariance, 0.5)
        inner = root @ (np.cov(gradients.T) + ridge) @ root
        covariance = root @ _power(inner, -0.5) @ root
    return _power(covariance, 0.5)
