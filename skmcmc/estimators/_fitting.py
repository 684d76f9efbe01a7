"""The way of the data through a fit: down to whitened units, and the draws back up."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import Bunch

from .._chains import Plan, sample
from .._target.columns import Columns
from .._target.design import Design
from .._target.mode import find_mode
from .._workers import Workers
from ..priors._units import Priors, standardise
from ..samplers import Sampler
from ._inputs import check_columns

FAR_SDS = 8  # a column with values this far out has rows that a subset must not miss
MAX_WARM_START = 1e6  # standardised; a mode further off came from other data


@dataclass
class Fit:
    """Parameters are the intercept, if there is one, and then the coefficients."""

    draws: np.ndarray  # (chain, draw, parameter)
    mode: np.ndarray
    sampler: Sampler
    diagnostics: Bunch


def fit(
    design: Design,
    names: list[str],
    priors: Priors,
    plan: Plan,
    last_mode: np.ndarray | None,
    workers: Workers,
) -> Fit:
    """Sample the posterior of a design in the user's units."""
    columns = Columns(design, workers)
    check_columns(columns, design.X, names)
    units = standardise(columns, priors)
    design = design.standardised(units.shift, units.factor, priors.fit_intercept)

    starts = [np.zeros(design.n_columns)]
    if priors.fit_intercept:
        starts[0][0] = design.likelihood.null_predictor(*design.totals())
    if last_mode is not None and len(last_mode) == design.n_columns:
        start = units.from_user(last_mode)
        starts += [start] if np.abs(start).max() < MAX_WARM_START else []
    reach = np.maximum(columns.high - columns.mean, columns.mean - columns.low)
    far_rows = bool((reach > FAR_SDS * columns.sd).any())
    mode = find_mode(design, units.prior, starts, far_rows, workers)

    draws, sampler, diagnostics = sample(mode, units.to_user, plan, workers)
    diagnostics.parameters = ["intercept"] * priors.fit_intercept + names
    return Fit(
        draws.transpose(1, 2, 0), units.to_user @ mode.point, sampler, diagnostics
    )
