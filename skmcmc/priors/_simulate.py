"""Draws from a prior itself."""

import numpy as np
from scipy import stats

from .._target.penalty import Kind
from ._units import Units

MAX_TRIES = 1000


def simulate(units: Units, n: int, rng: np.random.Generator) -> np.ndarray:
    """n draws of the user's parameters, a draw a row."""
    prior = units.prior(dense=units.joint is not None)
    hypers = draw_factors(prior.hypers, n, rng)
    if (cuts := prior.hypers["power"] == 0).any():
        hypers[:, cuts] = _rising(prior.hypers[cuts], hypers[:, cuts], rng)
    values, learned = draw_factors(prior.factors, n, rng), prior.factors["learned"] > 0
    if learned.any():
        loc = prior.factors["loc"][learned]
        scales = hypers[:, prior.factors["learned"][learned] - 1]
        values[:, learned] = loc + (values[:, learned] - loc) * scales
    values = np.linalg.solve(prior.forms, values.T) if units.joint else values.T
    return units.to_user(np.ascontiguousarray(np.vstack([values, hypers.T]))).T


def draw_factors(table: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    out = np.empty((n, len(table)))
    for kind in np.unique(table["kind"]):
        chosen = table["kind"] == kind
        part = table[chosen]
        lower, upper = part["lower"], part["upper"]
        share = rng.random((n, len(part)))
        if kind == Kind.FLAT:
            if np.isinf(upper - lower).any():
                raise ValueError("A flat prior cannot be drawn from without bounds.")
            out[:, chosen] = lower + share * (upper - lower)
            continue
        law = {
            Kind.NORMAL: stats.norm,
            Kind.STUDENT: stats.t(part["shape"]),
            Kind.LAPLACE: stats.laplace,
            Kind.LOGISTIC: stats.logistic,
            Kind.GAMMA: stats.gamma(part["shape"]),
            Kind.ROOT: stats.invweibull(0.5),
        }[kind]
        low, high = (np.array([lower, upper]) - part["loc"]) / part["scale"]
        # Each tail is inverted from its own side, where it keeps its digits.
        from_below = law.ppf(law.cdf(low) + share * (law.cdf(high) - law.cdf(low)))
        from_above = law.isf(law.sf(high) + share * (law.sf(low) - law.sf(high)))
        values = np.where(low > 0, from_above, from_below)
        out[:, chosen] = (part["loc"] + part["scale"] * values).clip(lower, upper)
    return out


def _rising(
    table: np.ndarray, draws: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Condition on order: by sorting if the factors are alike, and else by retrying."""
    if all(np.ptp(table[key]) == 0 for key in ("loc", "scale", "shape")):
        return np.sort(draws)
    for _ in range(MAX_TRIES):
        if not (wrong := (np.diff(draws) <= 0).any(axis=1)).any():
            return draws
        draws[wrong] = draw_factors(table, int(wrong.sum()), rng)
    raise ValueError("cutpoints_prior too seldom gives rising values to be drawn from.")
