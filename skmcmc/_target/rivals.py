"""The robust model's other modes: the best is anchored at, and the rest switched to."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri, softmax

from .basin import Basin, LeastSquares
from .switch import Switches

MAX_ROUNDS = 4
APART = 4  # in sds
OVERLAP = 0.3  # the share of the way to one mode that makes another its alternative
NEGLIGIBLE, DOMINANT = -9, 4  # log odds against the anchor's mode
LEAST_CHANCE = 0.005

Own = TypeVar("Own", bound=Basin)


@dataclass
class Rival:
    """A mode, as an affine map from the anchor's: z + step * (1 + shear @ z), with a
    `shift` to the hyperparameters on the real line.

    `before` and `after` measure the way along the step, in the sds of the anchor's mode
    and of this one. Their log odds from sigma are tilt * (log sigma - middle).
    """

    hypers: np.ndarray
    step: np.ndarray
    shear: np.ndarray
    before: np.ndarray
    after: np.ndarray
    shift: np.ndarray
    tilt: float = 0
    middle: float = 0
    log_odds: float = 0


def explore(basin: Own) -> Own:
    """The best basin found, with switches in its warp for any others that matter."""
    left: list[Own] = []
    while True:
        squares = LeastSquares(basin)
        limits = basin.prior.hypers["lower"], basin.prior.hypers["upper"]
        rivals: list[Rival] = []
        for step, hypers in squares.starts():
            _add(rivals, basin, basin.refit(step, hypers.clip(*limits)), squares)
        for other in left:
            _add(rivals, basin, other, squares)
        if not rivals:
            return basin
        groups = _weighed(basin, _grouped(rivals))
        best = [max(group, key=lambda rival: rival.log_odds) for group in groups]
        top = max(best, key=lambda rival: rival.log_odds)
        if top.log_odds < DOMINANT or len(left) == MAX_ROUNDS:
            break
        left.append(basin)
        basin = basin.refit(np.sum([rival.step for rival in best], axis=0), top.hypers)

    groups = [[own for own in group if own.log_odds > NEGLIGIBLE] for group in groups]
    groups = [group for group in groups if len(group) > 1]
    chances = [softmax([rival.log_odds for rival in group]) for group in groups]
    chances = [(own + LEAST_CHANCE) / (own + LEAST_CHANCE).sum() for own in chances]
    basin.warp.set_switches(Switches(groups, chances) if groups else None)
    return basin


def _add(rivals: list[Rival], own: Basin, other: Basin, squares: LeastSquares) -> None:
    """Keep what is new in the other mode: it may combine some that are known."""
    step, hypers = own.locate(other.anchor), other.prior.hypers["at"]
    d, sigma = len(step), squares.hypers[0]
    weight = squares.expand(step, hypers)[1] * (hypers[0] / sigma) ** 2
    shift = other.warp.centre[d:] - own.warp.centre[d:]
    rise = np.log(hypers[0] / sigma)
    for known in rivals:
        if abs(known.after @ (step - known.step)) < APART:
            step, shift = step - known.step, shift - known.shift
            rise -= np.log(known.hypers[0] / sigma)

    # The warp already scales the coefficients by sigma, so both are at the anchor's.
    before, after = (squares.times(each, step) for each in (squares.weight, weight))
    lengths = np.sqrt([before @ step, after @ step])
    sd, shrink = np.linalg.norm(own.warp.mix[d]), np.exp(-rise)
    if lengths.all() and max(*lengths * [1, shrink], abs(rise) / sd) > APART:
        before, after = before / lengths[0], after / lengths[1]
        shear = (before - after) / lengths[1]
        by_sigma = rise / sd**2, np.log(sigma) + rise / 2
        rivals += [Rival(hypers, step, shear, before, after * shrink, shift, *by_sigma)]


def _grouped(rivals: list[Rival]) -> list[list[Rival]]:
    """Those that exclude each other, after the anchor's mode. Groups combine freely."""
    along = np.array([r.before for r in rivals]) @ np.array([r.step for r in rivals]).T
    linked = np.abs(along) > OVERLAP * along.diagonal()[:, None]
    n_groups, labels = connected_components(linked, directed=False)
    first, zero = rivals[0], np.zeros(len(rivals[0].step))
    anchor = Rival(first.hypers, zero, zero, zero, zero, 0 * first.shift)
    return [
        [anchor, *(rivals[k] for k in np.flatnonzero(labels == label))]
        for label in range(n_groups)
    ]


def _weighed(basin: Basin, groups: list[list[Rival]]) -> list[list[Rival]]:
    """With the odds that make the potential the same at the centre of each."""
    weighed = []
    for group in groups:
        n = len(group)
        basin.warp.set_switches(Switches([group], [np.full(n, 1 / n)]))
        target, places = basin.target(), ndtri((np.arange(n) + 0.5) / n)
        points = np.column_stack([np.zeros((n, target.n_dimensions - 1)), places])
        potential = target.evaluate(points, False) - places**2 / 2
        odds = np.nan_to_num(potential[0] - potential, nan=-np.inf)
        weighed += [[replace(r, log_odds=v) for r, v in zip(group, odds, strict=True)]]
    return weighed
