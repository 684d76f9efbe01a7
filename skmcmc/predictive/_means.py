"""Averages over the posterior, from its first moments where they provably suffice."""

from collections.abc import Callable
from math import comb
from typing import Any, cast

import numpy as np

from ._rounded import Rounded
from ._rows import Index, Rows
from .families import Additive, Classes, Curved

TOLERANCE = 1e-6
MANY_ROWS = 1024  # fewer do not repay the set-up of a shortcut
N_SAMPLES = 64
FAR_TAIL = 1e-100  # the loops' exponential is clamped, so smaller means are redone

Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of estimates and their errors


def _is_close(estimate: np.ndarray, error: np.ndarray) -> np.ndarray:
    return (np.atleast_2d(estimate).min(axis=0) > 0) & (error <= TOLERANCE)


def _has_winner(estimate: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Whether no error within the bound could change the likeliest class."""
    floor = estimate.max(axis=0) - 2 * (error + TOLERANCE)
    return ((estimate >= floor).sum(axis=0) == 1) | _is_close(estimate, error)


def likeliest(rows: Rows) -> np.ndarray:
    return means(rows, _has_winner).argmax(axis=1)


def means(rows: Rows, will_do: Judge = _is_close) -> np.ndarray:
    """Each row's expected outcome, or class probabilities."""
    family = rows.family
    out = np.empty((len(rows), *family.mean_shape))
    average: Callable[[Any], np.ndarray]
    if not isinstance(family, Curved):
        mean, missed = family.moments.means[0], None
        average, effort = (lambda values: values @ mean), rows.width
    else:
        missed = _expand(rows, out, will_do) if _worth_expanding(rows) else None
        if missed is not None and not len(missed):
            return out
        average, effort = family.average, max(rows.width, family.n_draws // 2)
        if missed is not None and len(missed) >= MANY_ROWS:
            samples = rows.read(missed[:: len(missed) // N_SAMPLES])
            average = Rounded(family.average, samples)
            effort = max(rows.width, family.n_draws // 16)

    def task(index: Index, values: Any) -> None:
        out[index] = average(values)

    rows.each(task, effort, missed)
    return out


def _worth_expanding(rows: Rows) -> bool:
    """Whether the moments cost much less than the draws, set-up included."""
    if len(rows) < MANY_ROWS or rows.is_thin:
        return False
    n_parameters = rows.family.moments.n_parameters
    most_contrasts = comb(max(rows.family.mean_shape, default=2), 2)
    return (
        len(rows) >= 32 * n_parameters
        and rows.family.n_draws >= 4 * n_parameters + most_contrasts
    )


def _expand(rows: Rows, out: np.ndarray, will_do: Judge = _is_close) -> np.ndarray:
    """Fill `out` from the moments, and return the rows where that may be too rough."""
    family, moments = cast(Curved, rows.family), rows.family.moments
    missed = np.empty(len(rows), bool)
    shape = moments.shape(len(rows))

    def task(block: Index, values: np.ndarray) -> None:
        # A row far enough out to overflow fails the test below.
        with np.errstate(all="ignore"):
            estimate, error = family.expand(
                moments.means @ values.T, moments.variances(values), shape
            )
            missed[block] = ~will_do(estimate, error)
        out[block] = estimate.T

    rows.each(task, len(moments.roots))
    return np.flatnonzero(missed)


def log_mean(logs: np.ndarray) -> np.ndarray:
    """The logarithm of the mean over the draws."""
    top = logs.max(axis=-1, keepdims=True)
    return top[..., 0] + np.log(np.exp(logs - top).mean(axis=-1))


def log_probabilities(rows: Rows) -> np.ndarray:
    out, family = means(rows), cast(Classes, rows.family)
    far = np.unique(np.flatnonzero(out < FAR_TAIL) // out.shape[1])
    np.log(np.maximum(out, FAR_TAIL, out=out), out=out)
    return rows.fill(out, lambda eta: log_mean(family.log_expected(eta)), only=far)


def standard_deviations(rows: Rows) -> np.ndarray:
    """Of each row's outcome: its noise, and the uncertainty about its mean."""
    family = rows.family
    if isinstance(family, Additive) and not rows.is_thin:
        out = np.full(len(rows), family.variance(family.weights[0]).mean())

        def task(block: Index, values: np.ndarray) -> None:
            out[block] += family.moments.variances(values)[0]

        rows.each(task, len(family.moments.roots))
    else:

        def variance(eta: np.ndarray) -> np.ndarray:
            expected = family.expected(eta)
            return expected.var(axis=-1) + family.variance(expected).mean(axis=-1)

        out = rows.map(variance)
    return np.sqrt(out, out=out)
