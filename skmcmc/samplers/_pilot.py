"""A short run that corrects the approximation's centre and scale.

Expectation propagation misjudges a direction that many rows wall off at once, such
as a rare category with one class only. Where it is not used, this is all there is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._target.approximation import Approximation, approximate
from .._target.split import assemble
from .._target.target import Target
from .._target.warp import Warp
from .._workers import Workers
from ._base import Generators
from ._ensemble import Ensemble
from ._hmc import LEAST_ACCEPTANCE, MANY_DIMENSIONS, burn_in, climb
from ._hmc_chains import HMCChains

EFFORTS = (1, 8, 64, np.inf)
MAX_ROUNDS = 4
N_STEPS, SMOOTH_STEPS = (6, 24, 96, 256), (6, 12, 24, 48)
N_DRAWS = 160
NEARLY_GAUSSIAN = 0.8  # the share of the cheapest proposals that it accepts
# Errors smaller than these cost little, and could be the run's own noise.
SHIFT = 0.45
LOG_STRETCH = 0.35
SMALL = 0.01  # in many dimensions, their mean square

Errors = tuple[np.ndarray, np.ndarray] | None


def settle(
    start: Approximation, generators: Generators, workers: Workers
) -> Approximation:
    """The approximation that the samplers will use.

    Far from the mode a sparse guide can slope the wrong way and lead the centre off.
    A convex potential is at most d higher at its mean than at its mode, so one pass
    over the data shows that, and a denser guide is tried.
    """
    mode, design, d = start.mode, start.design, len(start.anchor)
    if design.likelihood.n_extras:
        return start  # it has no guide, so its target is corrected once it is built
    if start.warp:
        return _recentre_warp(
            approximate(start, EFFORTS[1], workers), generators, workers
        )
    may_subsample = design.n_rows > 2 * d * d
    for effort in EFFORTS:
        approximation = approximate(start, effort, workers)
        if approximation.skewed:
            approximation = _recentre(approximation, generators, workers)
        elif approximation.stretch < 1.1:
            return approximation
        centre, _ = approximation.coefficients()
        at = mode.objective.expand(centre) if may_subsample else None
        if (at.value if at else mode.objective.value(centre)) - mode.value < d + 1:
            break
    return approximation.anchored(at, workers) if at else approximation


def _correct(
    target: Target,
    move: Callable[[np.ndarray, np.ndarray], Target],
    generators: Generators,
    workers: Workers,
) -> None:
    """Call move(mean, sd), for a target in better coordinates, while draws are clearly
    not N(0, I). The runs see the guide's rows alone: they are inexact, and not kept."""
    is_large = target.n_dimensions > MANY_DIMENSIONS
    for round_ in range(MAX_ROUNDS):
        ensemble = Ensemble(HMCChains, target, generators, workers, lockstep=True)
        if round_ == 0:
            has_walls = burn_in(ensemble)
        is_smooth = is_large and not has_walls
        ladder = SMOOTH_STEPS if is_smooth else N_STEPS[has_walls:]
        if not climb(ensemble, ladder, 8, LEAST_ACCEPTANCE * (1 + is_smooth)):
            return
        draws = ensemble.run(N_DRAWS // len(generators) + 1)
        errors = _small_errors(target, draws) if is_smooth else _errors(draws)
        if errors:
            target = move(*errors)
        if is_large:  # what the burn-in found is kept
            mean, sd = errors or (0, 1)
            target.starts = (draws[:, -1] - mean) / sd
        if not errors:
            return


def _errors(draws: np.ndarray) -> Errors:
    """The mean and sd of each axis that is off, if any is."""
    mean = draws.mean(axis=(0, 1)).clip(-10, 10)
    sd = draws.std(axis=(0, 1)).clip(0.5, 4)
    wrong = (np.abs(mean) > SHIFT) | (np.abs(np.log(sd)) > LOG_STRETCH)
    return (mean * wrong, sd**wrong) if wrong.any() else None


def _small_errors(target: Target, draws: np.ndarray) -> Errors:
    """In many dimensions small errors add up, and so would the noise in correcting
    them. The gradient, whose mean is 0, takes most of that away."""
    draws = draws.reshape(-1, target.n_dimensions)
    slopes = target.evaluate(draws, True)
    centre, spread = draws.mean(axis=0), slopes.var(axis=0) + 1e-12
    lean = ((draws - centre) * slopes).mean(axis=0) / spread
    mean = (centre - lean * slopes.mean(axis=0)).clip(-10, 10)
    sd = np.clip((draws.var(axis=0) / spread) ** 0.25, 0.5, 4)
    size = np.mean(mean**2 + np.log(sd) ** 2)
    return (mean, sd) if size > SMALL or np.abs(mean).max() > 1 else None


def _recentre(
    approximation: Approximation, generators: Generators, workers: Workers
) -> Approximation:
    def guide() -> Target:
        return assemble(approximation, approximation.guide, None, True, workers)

    def move(mean: np.ndarray, sd: np.ndarray) -> Target:
        nonlocal approximation
        approximation = approximation.moved(mean, sd)
        return guide()

    _correct(guide(), move, generators, workers)
    return approximation


def _recentre_warp(
    approximation: Approximation, generators: Generators, workers: Workers
) -> Approximation:
    assert approximation.warp
    target = assemble(approximation, approximation.guide, None, True, workers)
    skewed = correct_warp(target, approximation.warp, generators, workers)
    return replace(approximation, skewed=skewed)


def correct_warp(
    target: Target, warp: Warp, generators: Generators, workers: Workers
) -> bool:
    """Whether the target, which sees through the warp, was far from N(0, I)."""
    ensemble = Ensemble(HMCChains, target, generators, workers, lockstep=True)
    ensemble.set("n_steps", 4 * (target.n_dimensions > MANY_DIMENSIONS))
    if ensemble.warm_up(N_DRAWS // 3 // len(generators) + 1) > NEARLY_GAUSSIAN:
        return False

    def move(mean: np.ndarray, sd: np.ndarray) -> Target:
        warp.move(mean, sd)
        return target

    _correct(target, move, generators, workers)
    return True
