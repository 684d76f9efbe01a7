"""A few sums by which to recognise the training data without keeping them."""

import numpy as np

from .._target.columns import Columns
from ._problem import Problem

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
    rows = design.X[:: design.X.shape[0] // PERIOD + 1]
    pattern = PATTERN[: rows.shape[0]] / 10
    weight = np.ones(1) if design.weight is None else design.weight
    own = np.array([design.n_rows, _digest(y), y.sum(), _digest(weight)])
    size = np.array([0, *[len(y) * float(max(y.max(), -float(y.min())))] * 2, own[3]])
    groups = np.array([_digest(code) for code in problem.codes])
    slack = 1e-5 * columns.sd + 1e-12 * np.abs(columns.mean)
    sample = pattern @ rows - pattern.sum() * columns.mean
    return np.array(
        [
            np.concatenate([own, columns.mean, columns.sd, sample, groups]),
            np.concatenate(
                [1e-13 * np.abs(size), *[slack] * 3, 1e-9 * (1 + np.abs(groups))]
            ),
        ]
    )


def matches(stored: np.ndarray, found: np.ndarray) -> bool:
    return bool((np.abs(stored[0] - found[0]) <= stored[1]).all())
