"""Priors for hyperparameters: a likelihood's own, and a learned scale."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from .._checks import check_number
from .._target.penalty import Kind
from .._target.prior import factors
from ._families import Flat, Independent, Slot, check_real

LARGEST = 1e100  # in standardised units, as is its inverse


@dataclass
class Extra:
    """One named parameter, which is `unit` times the factors' values."""

    name: str
    factors: np.ndarray
    unit: float = 1.0
    fixed: float = 0.0  # its value, if it has just one


def positive(
    prior: object,
    name: str,
    start: float,
    *,
    unit: float = 1.0,
    least: float = 0.0,
    most: float = np.inf,
    power: int = 1,
    may_be_flat: bool = False,
) -> Extra:
    """A prior, or a fixed value. `start`, `least` and `most` are standardised.

    None is Exponential(1) on the spread, of which the parameter is this `power`.
    """
    argument = "prior.scale" if name == "coef_scale" else f"{name}_prior"
    if isinstance(prior, Real):
        check_number(prior, argument, unit / LARGEST, unit * LARGEST)
        start = float(prior) / unit
        fixed = factors(1, Kind.FLAT, lower=start, upper=start, at=start, power=power)
        return Extra(name, fixed, unit, float(prior))
    if prior is None:
        table = factors(1, Kind.GAMMA if power == 1 else Kind.ROOT)
    elif isinstance(prior, Independent):
        table = prior._factors(Slot(argument, (1,)), 1.0, unit)
        for key in ("loc", "scale", "lower", "upper"):
            table[key] /= unit
    else:
        raise ValueError(
            f"{argument} must be None, a fixed value, or a prior from skmcmc.priors "
            f"such as Exponential or Gamma, not {prior!r}."
        )
    if isinstance(prior, Flat) and table["upper"] == np.inf and not may_be_flat:
        raise ValueError(
            f"With a flat {argument} the posterior is improper: these data cannot rule "
            f"out a {name} of any size. Give it an upper bound, or use a proper prior."
        )
    lower, upper = max(table["lower"][0], least), min(table["upper"][0], most)
    if not lower < upper:
        raise ValueError(
            f"{argument} leaves no room: {name} is from {least * unit:g} to "
            f"{most * unit:g}."
        )
    if not isinstance(prior, Flat) and not 1 / LARGEST < table["scale"][0] < LARGEST:
        raise ValueError(f"The scale of {argument} is too far from that of the data.")
    margin = (upper - lower) / 10
    start = max(start, lower + min(margin, lower))
    start = min(start, upper - margin if upper < np.inf else start)
    for key, value in zip(
        ("lower", "upper", "at", "power"), (lower, upper, start, power), strict=True
    ):
        table[key] = value
    return Extra(name, table, unit)


def cutpoints(prior: object, counts: np.ndarray) -> Extra:
    """Independent factors, given that the cutpoints rise. Logistic ones make the class
    probabilities uniform."""
    table = factors(len(counts) - 1, Kind.LOGISTIC)
    if prior is not None:
        checked = check_real(prior, "cutpoints_prior")
        if isinstance(prior, Flat) or (checked.lower, checked.upper) != (None, None):
            raise ValueError("cutpoints_prior cannot be flat, or have bounds.")
        table = checked._factors(Slot("cutpoints_prior", table.shape), 2.5, 1.0)
    below = np.cumsum(counts + 1)
    table["at"], table["power"] = np.log(below[:-1] / (below[-1] - below[:-1])), 0
    return Extra("cutpoints", table)
