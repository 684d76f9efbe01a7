"""A short run that corrects the approximation's centre and scale.

Expectation propagation misjudges a direction that many rows wall off at once, such
as a rare category with one class only.
"""

import numpy as np

from .._target.approximation import Approximation, approximate
from .._target.mode import Expansion
from .._target.regression import Regression
from .._target.rows import Rows
from .._workers import Workers
from ._base import Generators
from ._ensemble import Ensemble
from ._hmc_chains import HMCChains

EFFORTS = (1, 8, 64, np.inf)
MAX_ROUNDS = 4
N_STEPS = 6
N_DRAWS = 160
# Errors smaller than these cost little, and could be the run's own noise.
SHIFT = 0.45
LOG_STRETCH = 0.35


def settle(mode: Expansion, generators: Generators, workers: Workers) -> Approximation:
    """The approximation that the samplers will use.

    Far from the mode a sparse guide can slope the wrong way and lead the centre off.
    A convex potential is at most d higher at its mean than at its mode (Fradelizi,
    1997), so one pass over the data shows that, and a denser guide is tried.
    """
    design, d = mode.objective.design, len(mode.point)
    for effort in EFFORTS:
        approximation = approximate(mode, effort, workers)
        if approximation.skewed:
            approximation = _recentre(approximation, generators, workers)
        elif approximation.stretch < 1.1:
            return approximation
        centre, _ = approximation.coefficients()
        if mode.objective.value(centre) - mode.value < d + 1:
            break
    if design.n_rows > 2 * d * d:  # with fewer, subsampling will not pay
        return approximation.anchored(mode.objective.expand(centre), workers)
    return approximation


def _recentre(
    approximation: Approximation, generators: Generators, workers: Workers
) -> Approximation:
    """Move and stretch the axes on which draws are clearly not N(0, 1).

    The run sees the guide's rows alone. It is inexact, and none of it is kept.
    """
    for _ in range(MAX_ROUNDS):
        exact, rough = (
            Rows(approximation.guide, approximation, dtype, workers)
            for dtype in (np.float64, np.float32)
        )
        target = Regression(approximation, exact, None, rough)
        ensemble = Ensemble(HMCChains, target, generators, workers, lockstep=True)
        ensemble.set("n_steps", N_STEPS)
        ensemble.warm_up(8)
        draws = ensemble.run(N_DRAWS // len(generators) + 1)
        mean = draws.mean(axis=(0, 1)).clip(-10, 10)
        sd = draws.std(axis=(0, 1)).clip(0.5, 4)
        wrong = (np.abs(mean) > SHIFT) | (np.abs(np.log(sd)) > LOG_STRETCH)
        if not wrong.any() or ensemble.accepted < 0.3:
            break
        approximation = approximation.moved(mean * wrong, sd**wrong)
    return approximation
