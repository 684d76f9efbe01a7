"""The warm-up and the draws, under a selection prior."""

import numpy as np

from .._chains import Plan, Run, collect
from .._target.frame import Frame
from .._workers import Workers
from ..priors._units import Units
from ..samplers import Gibbs, StickyZigZag
from ..samplers._ensemble import Ensemble
from .arrays import Arrays
from .chains import HorseshoeChain, SpikeSlabChain, StickyChain, SweepChain
from .predictor import Directions
from .setting import Setting

N_SETTLING, N_WATCHED = 150, 50  # draws in the two parts of the warm-up
INTERVAL = 3.0  # of the flow, in which a coefficient moves about as many sds
# Its cost goes as the square of the columns in the model, and as its bound's looseness.
# Past these it is cut short, if sweeps can do the work.
FEW_MOVERS, TIGHT = 30, 5
THAWS = 0.05  # for each column and stretch, where only the flow lets it in
MOVE_WORK = 400  # what a move costs beside its rows, in matrix entries
DRAW_WORK, MAX_THIN = 50_000, 10
MAX_PAIRED, SIMILAR = 64, 0.7  # columns that look for partners, and the correlation
N_PARTNERS = 4
# The largest coefficients are visited again, this often in a sweep of many columns.
N_FAVOURITES, N_INTERLUDES, LEAST_STRIDE = 32, 8, 200


class Sweeps(Ensemble[SweepChain]):
    def work(self) -> float:
        counts, d = self.counts(), self.target.n_dimensions
        n_moves = counts["n_proposals"] + counts["n_gradients"] * d
        return counts["rows_touched"] * d + MOVE_WORK * n_moves


class Scatter(Frame):
    """A frame with no matrix: the chains hold only the parameters at `places`."""

    def __init__(self, units: Units, places: np.ndarray, resting: np.ndarray) -> None:
        self.units, self.places, self.resting = units, places, resting

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        out = np.zeros((len(self.units.steps), *states.shape[:2]))
        for chain, own in enumerate(states):
            out[self.places, chain] = own.T
        return self.units.to_user(out)

    def fixed(self) -> np.ndarray:
        """A coefficient that rests at 0 all along a chain need not be stuck. If other
        chains disagree, its R-hat and ESS say so."""
        return self.units.fixed() | self.resting


def sample(
    arrays: Arrays,
    setting: Setting,
    units: Units,
    sampler: Gibbs | StickyZigZag,
    spike: bool,
    plan: Plan,
    workers: Workers,
) -> Run:
    """Draws in the user's units, under the spike and slab or else the horseshoe."""
    index = np.arange(len(units.steps))
    is_coef = (index >= units.first) & (index < len(units.factors))
    places = np.flatnonzero(~(is_coef & units.fixed()))
    target = Directions(arrays, len(places))
    target.frame = Scatter(units, places, is_coef & spike)
    target.starts = np.zeros((plan.n_chains, len(places)))
    kind: type[SweepChain] = SpikeSlabChain if spike else HorseshoeChain
    if isinstance(sampler, StickyZigZag):
        kind = StickyChain
    ensemble = Sweeps(kind, target, plan.generators, workers, setting)
    cost = arrays.values.size + MOVE_WORK * len(places)
    ensemble.thin = sampler.thin or int(np.clip(DRAW_WORK // cost, 1, MAX_THIN))

    # In random order, so that chains disagree about interchangeable columns.
    ensemble.set("shuffled", True)
    ensemble.warm_up(N_SETTLING * ensemble.thin)
    ensemble.set("shuffled", False)
    seen = ensemble.run(N_WATCHED)[..., : len(arrays.lean)]
    size = np.abs(seen).mean(axis=(0, 1))
    largest = units.first + np.argsort(-size[units.first :], kind="stable")
    largest = largest[size[largest] > 0]
    pairs = _similar(arrays, largest[:MAX_PAIRED], units.first)
    for chain in ensemble.groups:
        chain.pair_with(*pairs)
        chain.favourites = largest[:N_FAVOURITES]
        chain.stride = max(len(size) // N_INTERLUDES, LEAST_STRIDE)
    ensemble.warm_up(N_WATCHED * ensemble.thin)
    if isinstance(sampler, StickyZigZag) and sampler.jumps:
        crowding = max((seen != 0).sum(axis=2).mean() / FEW_MOVERS, 1)
        slack = max(setting.looseness / TIGHT, 1)
        ensemble.set("interval", INTERVAL / crowding**2 / slack)
    elif isinstance(sampler, StickyZigZag):
        _hasten(ensemble, setting, np.asarray(seen.all(axis=(0, 1))))
    return collect(ensemble, sampler._with(thin=ensemble.thin), plan, 0, workers)


def _similar(arrays: Arrays, largest: np.ndarray, first: int) -> tuple[np.ndarray, ...]:
    """These columns, each paired with those most like it, and the signs of their
    correlations."""
    norms = np.sqrt(arrays.squares)
    correlation = arrays.products(largest) / norms / norms[largest, None]
    correlation[:, :first] = correlation[np.arange(len(largest)), largest] = 0
    signs = {}
    for j, own in zip(largest, correlation, strict=True):
        near = np.flatnonzero(np.abs(own) > SIMILAR)
        for k in near[np.argsort(-np.abs(own[near]), kind="stable")[:N_PARTNERS]]:
            signs[min(j, k), max(j, k)] = np.sign(own[k])
    return np.array(list(signs), np.intp).reshape(-1, 2), np.array([*signs.values()])


def _hasten(ensemble: Sweeps, setting: Setting, sure: np.ndarray) -> None:
    """Leave the flow alone to move. A column leaves 0 at a rate in proportion to its
    speed, so speed up those in doubt: one never tried would pass for settled."""
    speed = THAWS / INTERVAL * np.sqrt(2 * np.pi) * setting.slab / setting.odds
    for chain in ensemble.groups:
        assert isinstance(chain, StickyChain)
        chain.jumps, chain.interval = False, INTERVAL
        chain.least_speed = np.where(sure, 0, speed)
