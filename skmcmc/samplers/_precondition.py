"""A frame in which a density is nearly N(0, I), learned from short runs.

With gradients, the covariance is the geometric mean of that of the draws and the
inverse of that of their gradients. For a Gaussian that is exact after a few draws.
"""

from dataclasses import replace

import numpy as np

from .._target.frame import Frame, NestedFrame
from .._target.reframed import Reframed
from .._target.target import Target
from .._workers import Workers
from ..targets._callables import Callables
from ._base import Generators
from ._chains import Chains
from ._ensemble import Ensemble
from ._links import Links
from ._mrw import MRW
from ._nuts_chain import NUTSChain
from ._stiff import squeezed

DIAGONAL_ROUNDS = (20, 20, 40)  # draws, over all chains
FULL_ROUNDS = (60, 100, 160, 300)
MAX_DENSE = 500
MAX_JUMPS, MAX_DESCENTS = 40, 700
STEEPER = 10  # than the gentlest chain's slope
FAR = 1e50
LOG_STRETCH = 0.3  # less costs little, and a frame that stays diagonal is cheap
SHEARED_MISFIT = 0.9  # over a diagonal frame's, if the shears are to pay
# A density is nearly N(0, I) if, in this many draws, the gradient's mean squared
# distance from x is this small.
TELLING_DRAWS, TYPICAL_ERROR, WORST_ERROR = 60, 0.1, 0.5

Movable = Callables | Reframed


def relearn(ensemble: Ensemble[Chains], generators: Generators) -> Target:
    """Their target in a new frame, with starting points on from where they are: so
    chains that have found different modes still disagree."""
    target = Reframed(ensemble.target)
    target.starts = ensemble.run(1)[:, 0].copy()
    precondition(target, generators, ensemble.workers)
    target.frame = NestedFrame(target.frame, ensemble.target.frame)
    return target


def precondition(
    density: Movable, generators: Generators, workers: Workers, stepped: bool = False
) -> bool:
    """Give the density its frame, and starting points within the bulk.

    With `stepped`, it may be built on a sparse Hessian or on stiff axes. Returns
    whether the density was seen to be nearly Gaussian, which ends the rounds early.
    """
    n_jumps, links, is_white = 0, None, False
    for number, size in enumerate(DIAGONAL_ROUNDS + FULL_ROUNDS):
        if number == 1 and stepped:
            links = Links.find(density)
        full = number >= len(DIAGONAL_ROUNDS)
        while True:
            draws = _explore(density, generators, workers, size, 4 + number)
            points = density.frame.points(draws)
            if np.abs(points).max() > FAR:
                raise ValueError(
                    f"The chains ran off past {FAR:g}. Check that exp(-potential) has "
                    "a finite integral, and that potential is minus the log density."
                )
            seen = _Seen(density, density.frame, np.concatenate(draws))
            is_white = size >= TELLING_DRAWS and seen.is_white()
            if links:
                density.reframe(_linked(density, np.concatenate(points), links))
            elif stepped and number and seen.d > MAX_DENSE:
                density.reframe(_squeezed(density, np.concatenate(points)))
            else:
                density.reframe(seen.better(full and seen.d <= MAX_DENSE))
            density.starts = density.frame.locate(points[:, -1]).copy()
            if not density.has_gradient or n_jumps == MAX_JUMPS or not _jump(density):
                break
            n_jumps += 1
        if is_white:
            break
    density.whitened = True
    return is_white


def _explore(
    density: Movable, generators: Generators, workers: Workers, size: int, depth: int
) -> np.ndarray:
    """About `size` draws. Trajectories stay short while they cannot be good."""
    n_draws = max(size // len(generators), 4)
    if not density.has_gradient:
        return MRW()._start(density, generators, workers)[0].run(10 * n_draws)
    _descend(density)
    chains = Ensemble(NUTSChain, density, generators, workers, depth)
    chains.tune_step(density.n_dimensions**-0.25, 0.8, 2, 2, n_stages=3)
    return chains.run(n_draws)


class _Seen:
    """Draws and their gradients, in a frame that the density is left in."""

    def __init__(self, density: Movable, frame: Frame, draws: np.ndarray) -> None:
        density.reframe(frame)
        self.frame, self.draws, self.d = frame, draws, density.n_dimensions
        self.gradients = density.evaluate(draws, True) if density.has_gradient else None

    def is_white(self) -> bool:
        """Under N(0, I), the gradient is x itself."""
        if self.gradients is None:
            return False
        error = np.square(self.gradients - self.draws).mean(axis=0)
        has_spread = np.abs(np.square(self.draws).mean() - 1) < 0.5
        return has_spread and error.mean() < TYPICAL_ERROR and error.max() < WORST_ERROR

    def misfit(self) -> float:
        """At least 1, as it is for a Gaussian with independent coordinates."""
        assert self.gradients is not None
        return np.mean(self.draws.var(axis=0) * self.gradients.var(axis=0))

    def better(self, dense: bool) -> Frame:
        frame, draws, gradients = self.frame, self.draws, self.gradients
        scales = _scales(draws, gradients)
        matrix = frame.matrix * scales
        if dense:
            axes, sds = _axes(
                draws / scales, None if gradients is None else gradients * scales
            )
            if len(sds):
                root = np.eye(self.d) + (axes * (sds - 1)) @ axes.T
                matrix = Frame(frame.offset, matrix).directions(root).T.copy()
        return replace(frame, offset=frame.points(draws.mean(axis=0)), matrix=matrix)


def _plainly(density: Movable, points: np.ndarray) -> _Seen:
    """In the density's frame, less any steps."""
    plain = Frame(density.frame.offset, density.frame.matrix)
    return _Seen(density, plain, plain.locate(points))


def _linked(density: Movable, points: np.ndarray, links: Links) -> Frame:
    """A sheared frame, if it fits these points clearly better than a diagonal one."""
    best = _plainly(density, points)
    if frame := links.shear(density, best.draws):
        sheared = _Seen(density, frame, frame.locate(points))
        best = sheared if sheared.misfit() < SHEARED_MISFIT * best.misfit() else best
    return best.better(False)


def _squeezed(density: Movable, points: np.ndarray) -> Frame:
    best = _plainly(density, points)
    if frame := squeezed(density, best.draws):
        best = _Seen(density, frame, frame.locate(points))
    return best.better(False)


def _descend(density: Movable) -> None:
    """A step size that suits the other chains would hold one on a far steeper slope.
    Polyak's steps bring it down."""
    assert density.starts is not None
    starts, level = density.starts, density.evaluate(density.starts, False)
    for _ in range(MAX_DESCENTS):
        slopes = density.evaluate(starts, True)
        sizes = np.hypot.reduce(slopes, axis=1, initial=0)
        gentle = max(sizes.min(), density.n_dimensions**0.5)
        steep = np.flatnonzero(sizes > STEEPER * gentle)
        if not steep.size or not np.isfinite(sizes).all():
            return
        lengths = (level - level.min())[steep] / sizes[steep]
        moved = starts[steep] - lengths[:, None] * (slopes[steep] / sizes[steep, None])
        after = density.evaluate(moved, False)
        if not (lower := after < level[steep]).any():
            return
        starts[steep[lower]], level[steep[lower]] = moved[lower], after[lower]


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
