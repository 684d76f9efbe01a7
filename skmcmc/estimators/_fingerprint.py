"""A few sums by which to recognise the training data without keeping them."""

import numpy as np

from .._target.columns import Columns
from ._problem import Problem, Streamed

PERIOD = 251
PATTERN = np.cos(np.arange(PERIOD))


def _digest(values: np.ndarray) -> np.ndarray:
    """A sum that depends on the order of the rows."""
    whole = len(values) // PERIOD * PERIOD
    folded = values[:whole].reshape(-1, PERIOD, *values.shape[1:]).sum(axis=0)
    return PATTERN @ folded + PATTERN[: len(values) - whole] @ values[whole:]


def fingerprint(problem: Problem, columns: Columns) -> np.ndarray:
    """A row of values, and a row of how far rounding upstream could move each."""
    design, y = problem.design, problem.y
    slack = 1e-5 * columns.sd + 1e-12 * np.maximum(columns.high, -columns.low)
    if isinstance(problem, Streamed):  # whatever depends on the rows' order is unknown
        own = np.array([design.n_rows, 0, y.sum(), 0])
        own_slack = np.array([0, np.inf, 1e-9 * np.abs(y).sum(), np.inf])
        sample, sample_slack = np.zeros(len(slack)), np.full(len(slack), np.inf)
    else:
        weight = np.ones(1) if design.weight is None else design.weight
        own = np.array([design.n_rows, _digest(y), y.sum(), _digest(weight)])
        size = len(y) * float(max(y.max(), -float(y.min())))
        own_slack = 1e-13 * np.abs([0, size, size, own[3]])
        rows = design.X[:: design.X.shape[0] // PERIOD + 1]
        pattern = PATTERN[: rows.shape[0]] / 10
        sample, sample_slack = pattern @ rows - pattern.sum() * columns.mean, slack
    groups = np.array([_digest(code) for code in problem.codes])
    group_slack = 1e-9 * (1 + np.abs(groups))
    return np.array(
        [
            np.concatenate([own, columns.mean, columns.sd, sample, groups]),
            np.concatenate([own_slack, slack, slack, sample_slack, group_slack]),
        ]
    )


def matches(stored: np.ndarray, found: np.ndarray) -> bool:
    return bool((np.abs(stored[0] - found[0]) <= stored[1]).all())
