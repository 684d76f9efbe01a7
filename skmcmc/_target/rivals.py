"""The robust model's other modes: the best is anchored at, and the rest switched to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, starmap, takewhile
from operator import attrgetter

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri, softmax

from .basin import Basin
from .starts import LeastSquares, Start
from .switch import Switches

MAX_PASSES = 10_000  # over the rows, which is enough for some hundreds of starts
APART = 4  # in sds
OVERLAP = 0.3  # the share of the way to one mode that makes another its alternative
NEGLIGIBLE, BETTER = -9, 1  # log odds against the anchor's mode
LEAST_CHANCE = 0.005


@dataclass
class Rival:
    """A mode at `place`, and an affine map to it from the anchor's: a `shift` to the
    hyperparameters on the real line, then z + step * (length + shear @ z).

    `before` and `after` measure the way along the step, in the sds of the anchor's mode
    and of this one. Their log odds from sigma are tilt * (log sigma - middle).
    """

    shift: np.ndarray
    place: np.ndarray
    step: np.ndarray
    shear: np.ndarray
    before: np.ndarray
    after: np.ndarray
    length: float = 0
    tilt: float = 0
    middle: float = 0
    log_odds: float = 0


def explore[Own: Basin](basin: Own) -> tuple[Own, bool]:
    """The best basin found, with switches in its warp for any others that matter; and
    whether the search was finished."""
    left: list[Own] = []
    workers = basin.workers
    limit = workers.rows_read + MAX_PASSES * len(basin.design.y)
    while True:
        squares, top = LeastSquares(basin), basin
        starts = takewhile(
            lambda _: workers.rows_read < limit,
            chain(squares.heeding_outliers(), _crowds(basin, squares)),
        )
        rivals: list[Rival] = []
        for other in chain(starmap(basin.refit, starts), left):
            if _add(rivals, basin, other, squares):
                top = max(top, other, key=attrgetter("log_mass"))
        groups = _weighed(basin, _grouped(rivals)) if rivals else []
        best = [max(group, key=attrgetter("log_odds")) for group in groups]
        if len(gains := [rival.place for rival in best if rival.log_odds > BETTER]) > 1:
            together = basin.refit(np.sum(gains, axis=0), squares.hypers)
            top = max(top, together, key=attrgetter("log_mass"))
        if top is basin or top.log_mass < basin.log_mass + BETTER:
            break
        left, basin = [*left, basin], top

    groups = [[own for own in group if own.log_odds > NEGLIGIBLE] for group in groups]
    if groups := [group for group in groups if len(group) > 1]:
        chances = [softmax([rival.log_odds for rival in group]) for group in groups]
        chances = [(own + LEAST_CHANCE) / (own + LEAST_CHANCE).sum() for own in chances]
        basin.warp.set_switches(Switches(groups, chances))
    return basin, workers.rows_read < limit


def _crowds(basin: Basin, squares: LeastSquares) -> Iterator[Start]:
    """The starts for crowds; or for tall data, the other modes that those find in a
    subset, which has most of the rows that are rare and enough of any crowd."""
    if not (rough := basin.rough):
        yield from squares.crowds()
        return
    few, found = LeastSquares(rough), list[Rival]()
    for other in starmap(rough.refit, few.crowds()):
        if _add(found, rough, other, few):
            yield basin.locate(other.anchor), other.prior.hypers["at"]


def _add(rivals: list[Rival], own: Basin, other: Basin, squares: LeastSquares) -> bool:
    """Keep what is new in the other mode, which may combine some that are known, and
    say whether anything was."""
    place, hypers = own.locate(other.anchor), other.prior.hypers["at"]
    d, sigma, warp = len(place), squares.hypers[0], own.warp
    weight = squares.expand(place, hypers)[1] * (hypers[0] / sigma) ** 2
    shift, rise = other.warp.centre[d:] - warp.centre[d:], np.log(hypers[0] / sigma)
    for known in rivals:
        # It must be near in the sds of both: a narrow mode may lie within a wide one.
        if abs(known.after @ (gap := place - known.place)) > APART:
            continue
        normal = squares.times(weight, known.step) * (sigma / hypers[0]) ** 2
        if (normal @ gap) ** 2 < APART**2 * (normal @ known.step):
            place, shift = gap, shift - known.shift
            rise -= 2 * (known.middle - np.log(sigma))

    # The warp already moves and scales the coefficients with sigma.
    start = warp.following(shift) - warp.following(0 * shift)
    step = place - start
    before, after = (squares.times(each, step) for each in (squares.weight, weight))
    sizes = np.sqrt(np.abs([before @ step, after @ step]))
    sd, shrink = np.linalg.norm(warp.mix[d]), np.exp(-rise)
    if not (sizes.all() and max(*sizes * [1, shrink], abs(shift[0]) / sd) > APART):
        return False
    before, after = before / sizes[0], after / sizes[1]
    shear = (before - after) / sizes[1]
    numbers = 1 - shear @ start, rise / sd**2, np.log(sigma) + rise / 2
    rivals += [Rival(shift, place, step, shear, before, after * shrink, *numbers)]
    return True


def _grouped(rivals: list[Rival]) -> list[list[Rival]]:
    """Those that exclude each other, after the anchor's mode. Groups combine freely."""
    along = np.array([r.before for r in rivals]) @ np.array([r.step for r in rivals]).T
    linked = np.abs(along) > OVERLAP * along.diagonal()[:, None]
    n_groups, labels = connected_components(linked, directed=False)
    first, zero = rivals[0], np.zeros(len(rivals[0].step))
    anchor = Rival(0 * first.shift, zero, zero, zero, zero, zero)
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
    basin.warp.set_switches(None)
    return weighed
