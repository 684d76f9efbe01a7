"""The split into heavy rows, always evaluated, and light rows, only sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._stores import check_held
from .._workers import Workers
from . import costs
from .approximation import Approximation, measure_rows
from .blocks import Blocks
from .design import Design
from .fed import FedRows
from .feed import TOO_HEAVY, Feed
from .held import HeldRows
from .jets.regression import JetRegression
from .jets.rows import JetRows
from .jets.rule import JetRule
from .light import LightRows
from .regression import Regression
from .rows import Rows
from .rule import ROUNDING_MARGIN, Rule
from .target import Target
from .warped import Warped

MAX_NOISE = 0.01
EVERYWHERE = 1e30
# If bounds hold only near the origin: how many sds beyond a typical draw, and the
# longest light row, whose length is the rate at which they grow after that.
SAFE_SDS = 4
LONGEST = 0.5
FEW_ROWS = 2000  # for jets, which then cost more than they could save


@dataclass
class Demand:
    """How a sampler uses rows to make one draw."""

    heavy_visits: float = 1  # passes over the heavy rows
    heavy_cost: float = 1  # of one row in one pass
    light_visits: float = 1  # to a light row, for each unit of its bound
    light_noise: float = 0  # the variance that they add to a test, per unit of bound
    radius: float = EVERYWHERE  # how far from the origin its bounds must hold
    guided: bool = False  # whether it asks for forces
    # What rows that are not in memory must be fetched for: the chains, and their draws.
    generators: Sequence[np.random.BitGenerator] = ()
    n_draws: int = 0


def typical_distance(approximation: Approximation) -> float:
    """The root mean square distance of a draw from the origin."""
    origin = approximation.origin
    return float(np.sqrt(len(origin) + origin @ origin))


def metropolis_demand(
    approximation: Approximation, step_length: float, guided: bool
) -> Demand:
    """The demand of the Metropolis filter, for proposals that move about this far.

    Infinity stands for proposals that are nearly independent draws.
    """
    distance = typical_distance(approximation)
    return Demand(
        heavy_cost=costs.heavy_row(len(approximation.origin)),
        light_visits=(distance + 0.6) ** 2 * min(step_length / 2, (distance + 0.6) / 5),
        light_noise=1.4 / distance**3,
        radius=distance + SAFE_SDS + np.nan_to_num(step_length, posinf=0),
        guided=guided,
    )


def build_target(
    approximation: Approximation,
    demand: Demand,
    subsample: bool | str,
    workers: Workers,
) -> Target:
    design = approximation.design
    if subsample and design.likelihood.n_extras:
        approximation, subsample = _for_jets(approximation, subsample, workers)
    split = Split(approximation, demand, subsample, workers) if subsample else None
    light: LightRows | None = None
    if not (split and split.pays):
        heavy = design.fetch(workers) if isinstance(design, Blocks) else design
    elif isinstance(design, Blocks):
        split.check_held()
        divide = partial(split.rule.divide, approximation.lower())
        wanted = demand.generators, demand.n_draws, demand.light_visits
        feed = Feed(design, divide, *wanted, split.total, workers)
        heavy = feed.heavy
        light = FedRows(design.empty, split.rule, feed) if feed.n_rows else None
        if not approximation.guide.n_rows:  # then no pass looked for rows such as these
            approximation = replace(approximation, guide=heavy)
    elif isinstance(split.rule, JetRule):
        heavy, norm = design.take(split.heavy), approximation.norm
        light = JetRows(design, split.rule, split.bounds, norm, split.heavy, workers)
        approximation = replace(approximation, guide=heavy)
    else:
        heavy, norm = design.take(split.heavy), approximation.norm
        light = HeldRows(design, split.rule, split.bounds, norm, split.heavy)
    return assemble(approximation, heavy, light, demand.guided, workers)


def _for_jets(
    approximation: Approximation, subsample: bool | str, workers: Workers
) -> tuple[Approximation, bool | str]:
    """With its rows measured, if they might be subsampled. One jet is no guide to
    several modes."""
    design, warp = approximation.measured, approximation.warp
    is_worth = subsample is True or design.n_rows > FEW_ROWS
    if not (design.likelihood.has_jets and is_worth and warp and not warp.n_switches):
        return approximation, False
    lower = approximation.lower()
    eta, norm = measure_rows(design, approximation.anchor, lower, workers)
    return replace(approximation, eta=eta, norm=norm), subsample


def assemble(
    approximation: Approximation,
    exact: Design,
    light: LightRows | None,
    guided: bool,
    workers: Workers,
) -> Target:
    """The target whose potential reads the `exact` rows."""
    guide = heavy = Rows(exact, approximation, np.float64, workers)
    rough = exact.likelihood.has_rough_slopes
    if guided and (rough or exact is not approximation.guide):
        dtype = np.float32 if rough else np.float64
        guide = Rows(approximation.guide, approximation, dtype, workers)
    terms = approximation.terms()
    kind = JetRegression if isinstance(light, JetRows) else Regression
    regression = kind(approximation.origin, *terms, heavy, light, guide)
    regression.skewed = approximation.skewed
    return Warped(regression, approximation.warp) if approximation.warp else regression


class Split:
    """The rule that leaves light those rows for which that pays, judged on the
    approximation's measured rows.

    With subsample=True it pays if it saves visits to rows; with "auto", time.
    """

    def __init__(
        self,
        approximation: Approximation,
        demand: Demand,
        subsample: bool | str,
        workers: Workers,
    ) -> None:
        rows, radius, longest = approximation.measured, demand.radius, 0.0
        n, d = approximation.design.n_rows, rows.n_parameters
        self.sketch, self.n_columns = approximation.sketch, rows.n_columns
        # Scaled in place: on tall data every array of rows counts.
        norm = approximation.norm[:, : rows.n_rows]
        norm *= approximation.stretch * ROUNDING_MARGIN
        approximation.stretch = 1.0
        if radius == EVERYWHERE and rows.likelihood.max_curvature == np.inf:
            radius = typical_distance(approximation) + SAFE_SDS
            longest = min(LONGEST, norm.max(initial=1e-300))
        threshold = demand.heavy_visits / demand.light_visits
        if subsample == "auto":
            threshold *= demand.heavy_cost / costs.light_row(d)
        axes = approximation.anchor, approximation.origin, approximation.contrasts()
        rule = Rule(*axes, radius, longest, threshold)
        if rows.likelihood.n_extras:
            rule = JetRule.around(approximation, rule)
        self.rule = rule
        self.bounds = rule.bounds(rows, approximation.eta, approximation.norm, workers)

        self._divide()
        # Looser bounds draw more rows, and so add less noise. Jets' are loose already.
        noise = 0 if isinstance(rule, JetRule) else demand.light_noise
        loosen = noise * self.total / MAX_NOISE
        if subsample is True and loosen > 1:
            loosen = min(loosen, (n - self.n_heavy) * threshold / self.total / 4)
        if loosen > 1:
            self.bounds *= loosen
            rule.loosen = loosen
            self._divide()
        # In rows' worth of heavy cost: what sampling saves, against what it adds.
        saved = n - self.n_heavy - self.total / threshold
        self.pays = self.n_heavy < n and (subsample is True or saved > 100 + d + n / 10)
        if self.pays and isinstance(rule, JetRule):
            self.pays = rule.reaches_tails(rows, self.bounds, norm, workers)

    def _divide(self) -> None:
        bounds, share = self.bounds, self.sketch.share if self.sketch else 1.0
        self.heavy = heavy = np.flatnonzero(bounds > self.rule.threshold / share)
        self.n_heavy = np.sum(1 / np.broadcast_to(share, bounds.shape)[heavy])
        bounds[heavy] = 0
        self.total = bounds.sum()
        bounds[heavy] = np.inf

    def check_held(self) -> None:
        check_held(self.n_heavy, self.n_columns, TOO_HEAVY)
