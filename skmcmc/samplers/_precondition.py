"""A frame in which a density is nearly N(0, I), learned from short runs.

With gradients, the covariance is the geometric mean of that of the draws and the
inverse of that of their gradients. For a Gaussian that is exact after a few draws.
"""

import numpy as np

from .._target.frame import Frame, NestedFrame
from .._target.reframed import Reframed
from .._target.target import Target
from .._workers import Workers
from ..targets._callables import Callables
from ._base import Generators
from ._chains import Chains
from ._ensemble import Ensemble
from ._mrw import MRW
from ._nuts_chain import NUTSChain

DIAGONAL_ROUNDS = (20, 20, 40)  # draws, over all chains
FULL_ROUNDS = (60, 100, 160, 300)
MAX_DENSE = 500
MAX_JUMPS = 40
FAR = 1e50
LOG_STRETCH = 0.3  # less costs little, and a frame that stays diagonal is cheap

Movable = Callables | Reframed


def relearn(ensemble: Ensemble[Chains], generators: Generators) -> Target:
    """Their target in a new frame, with starting points on from where they are: so
    chains that have found different modes still disagree."""
    target = Reframed(ensemble.target)
    target.starts = ensemble.run(1)[:, 0].copy()
    precondition(target, generators, ensemble.workers)
    target.frame = NestedFrame(target.frame, ensemble.target.frame)
    return target


def precondition(density: Movable, generators: Generators, workers: Workers) -> None:
    """Give the density its frame, and starting points within the bulk."""
    n_jumps = 0
    for number, size in enumerate(DIAGONAL_ROUNDS + FULL_ROUNDS):
        full = number >= len(DIAGONAL_ROUNDS) and density.n_dimensions <= MAX_DENSE
        n_draws = max(size // len(generators), 4)
        while True:
            if density.has_gradient:
                # Trajectories stay short while they cannot be expected to be good.
                chains = Ensemble(NUTSChain, density, generators, workers, 4 + number)
                chains.tune_step(density.n_dimensions**-0.25, 0.8, 2, 2, n_stages=3)
                draws = chains.run(n_draws)
            else:
                draws = MRW()._start(density, generators, workers)[0].run(10 * n_draws)
            _reframe(density, draws, full)
            if not density.has_gradient or n_jumps == MAX_JUMPS or not _jump(density):
                break
            n_jumps += 1
    density.whitened = True


def _reframe(density: Movable, draws: np.ndarray, full: bool) -> None:
    frame, pooled = density.frame, draws.reshape(-1, density.n_dimensions)
    if np.abs(frame.points(pooled)).max() > FAR:
        raise ValueError(
            f"The chains ran off past {FAR:g}. Check that exp(-potential) has a finite "
            "integral, and that potential is minus the log density."
        )
    gradients = density.evaluate(pooled, True) if density.has_gradient else None
    scales = _scales(pooled, gradients)
    matrix = frame.matrix * scales
    if full:
        axes, sds = _axes(
            pooled / scales, None if gradients is None else gradients * scales
        )
        if len(sds):
            root = np.eye(len(scales)) + (axes * (sds - 1)) @ axes.T
            matrix = Frame(frame.offset, matrix).directions(root).T.copy()
    density.reframe(Frame(frame.points(pooled.mean(axis=0)), matrix))
    density.starts = density.frame.locate(frame.points(draws[:, -1])).copy()


def _jump(density: Movable) -> bool:
    """Take the chains downhill by Newton's step, if that shows them far from the bulk.

    The bulk lies within about d of the least potential. Going no further than that
    keeps the chains out of the neck of a funnel.
    """
    assert density.starts is not None
    starts, d = density.starts, density.n_dimensions
    slope = density.evaluate(starts, True).mean(axis=0)
    before = density.evaluate(starts, False)
    if slope @ slope > 4 * d + 20:
        for length in 0.25 ** np.arange(4):
            moved = starts - length * slope
            if (before - density.evaluate(moved, False)).min() > 2 * d + 10:
                density.starts = moved
                return True
    return False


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


def _axes(
    draws: np.ndarray, gradients: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes whose sds are clearly not 1, and those sds."""
    n, d = draws.shape
    variance = draws.var(axis=0)
    ridge = np.diag(np.where(variance > 0, variance, 1) * (min(d / n, 1) ** 2 / 2))
    covariance = np.cov(draws.T) + ridge
    if gradients is not None and gradients.std(axis=0).min() > 1e-12:
        root = _power(covariance, 0.5)
        inner = root @ (np.cov(gradients.T) + ridge) @ root
        covariance = root @ _power(inner, -0.5) @ root
    variances, axes = np.linalg.eigh(covariance)
    sds = np.sqrt(variances.clip(1e-12))
    clear = np.abs(np.log(sds)) > LOG_STRETCH
    return axes[:, clear], sds[clear]
