"""The split into heavy rows, always evaluated, and light rows, only sampled."""

from dataclasses import dataclass

import numpy as np

from .._workers import Workers
from . import costs
from .approximation import Approximation, row_bounds
from .light import LightRows
from .regression import Regression
from .rows import Rows

ROUNDING_MARGIN = 1 + 1e-6
MAX_NOISE = 0.01
EVERYWHERE = 1e30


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
        radius=distance + 4 + np.nan_to_num(step_length, posinf=0),
        guided=guided,
    )


def build_target(
    approximation: Approximation,
    demand: Demand,
    subsample: bool | str,
    workers: Workers,
) -> Regression:
    """Make light the rows for which that pays.

    With subsample=True it pays if it saves visits to rows; with "auto", time.
    """
    design, light = approximation.design, None
    d = design.n_columns
    if subsample:
        # Scaled in place: on tall data every array of rows counts.
        norm = approximation.norm
        norm[: design.n_rows] *= approximation.stretch * ROUNDING_MARGIN
        approximation.stretch = 1.0
        bounds = row_bounds(design, approximation.eta, norm, demand.radius, workers)
        threshold = demand.heavy_visits / demand.light_visits
        if subsample == "auto":
            threshold *= demand.heavy_cost / costs.light_row(d)
        heavy = np.flatnonzero(bounds > threshold)
        # Looser bounds draw more rows, and so add less noise.
        total = bounds.sum() - bounds[heavy].sum()
        loosen = demand.light_noise * total / MAX_NOISE
        if subsample is True and loosen > 1:
            loosen = min(loosen, (design.n_rows - len(heavy)) * threshold / total / 4)
        if loosen > 1:
            bounds *= loosen
            heavy = np.flatnonzero(bounds > threshold)
        # In rows' worth of heavy cost: what sampling saves, against what it adds.
        n_light = design.n_rows - len(heavy)
        saved = n_light - (bounds.sum() - bounds[heavy].sum()) / threshold
        if n_light and (subsample is True or saved > 100 + d + design.n_rows / 10):
            light = LightRows(approximation, bounds, norm, heavy, demand.radius)
            design = design.take(heavy)
    guide = None
    if demand.guided:
        guide = Rows(approximation.guide, approximation, np.float32, workers)
    return Regression(
        approximation, Rows(design, approximation, np.float64, workers), light, guide
    )
