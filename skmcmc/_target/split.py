"""The split into heavy rows, always evaluated, and light rows, only sampled."""

from dataclasses import dataclass

import numpy as np

from .._workers import Workers
from . import costs
from .approximation import Approximation, row_bounds
from .design import Design
from .light import LightRows
from .regression import Regression
from .rows import Rows
from .target import Target
from .warp import Warped

ROUNDING_MARGIN = 1 + 1e-6
MAX_NOISE = 0.01
EVERYWHERE = 1e30
# If bounds hold only near the origin: how many sds beyond a typical draw, and the
# longest light row, whose length is the rate at which they grow after that.
SAFE_SDS = 4
LONGEST = 0.5


@dataclass
class Demand:
    """How a sampler uses rows to make one draw."""

    heavy_visits: float = 1  # passes over the heavy rows
    heavy_cost: float = 1  # of one row in one pass
    light_visits: float = 1  # to a light row, for each unit of its bound
    light_noise: float = 0  # the variance that they add to a test, per unit of bound
    radius: float = EVERYWHERE  # how far from the origin its bounds must hold
    guided: bool = False  # whether it asks for forces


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
    split = _split(approximation, demand, subsample, workers) if subsample else None
    heavy, light = split or (approximation.design, None)
    return assemble(approximation, heavy, light, demand.guided, workers)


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
    regression = Regression(approximation.origin, *terms, heavy, light, guide)
    regression.skewed = approximation.skewed
    return Warped(regression, approximation.warp) if approximation.warp else regression


def _split(
    approximation: Approximation,
    demand: Demand,
    subsample: bool | str,
    workers: Workers,
) -> tuple[Design, LightRows] | None:
    """The heavy rows and the light ones, which are those for which that pays.

    With subsample=True it pays if it saves visits to rows; with "auto", time.
    """
    design, radius, longest = approximation.design, demand.radius, 0.0
    n, d = design.n_rows, design.n_parameters
    # Scaled in place: on tall data every array of rows counts.
    norm = approximation.norm
    norm[:, :n] *= approximation.stretch * ROUNDING_MARGIN
    approximation.stretch = 1.0
    if radius == EVERYWHERE and design.likelihood.max_curvature == np.inf:
        radius = typical_distance(approximation) + SAFE_SDS
        longest = min(LONGEST, norm[:, :n].max())
    bounds = row_bounds(design, approximation.eta, norm, radius, workers)
    if longest:
        bounds[norm[0, :n] > longest] = np.inf
    threshold = demand.heavy_visits / demand.light_visits
    if subsample == "auto":
        threshold *= demand.heavy_cost / costs.light_row(d)

    def divide() -> tuple[np.ndarray, float]:
        heavy = np.flatnonzero(bounds > threshold)
        bounds[heavy] = 0
        total = bounds.sum()
        bounds[heavy] = np.inf
        return heavy, total

    heavy, total = divide()
    # Looser bounds draw more rows, and so add less noise.
    loosen = demand.light_noise * total / MAX_NOISE
    if subsample is True and loosen > 1:
        loosen = min(loosen, (n - len(heavy)) * threshold / total / 4)
    if loosen > 1:
        bounds *= loosen
        heavy, total = divide()
    # In rows' worth of heavy cost: what sampling saves, against what it adds.
    saved = n - len(heavy) - total / threshold
    if len(heavy) == n or not (subsample is True or saved > 100 + d + n / 10):
        return None
    light = LightRows(approximation, bounds, norm, heavy, radius, longest)
    return design.take(heavy), light
