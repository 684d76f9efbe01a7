"""Central intervals, for the expected outcome and for the outcome."""

import numpy as np

from ._means import means
from ._rows import Rows
from .families import Classes, Numbers, Softmax


def of_mean(rows: Rows, level: float) -> np.ndarray:
    family = rows.family
    places = np.array([1 - level, 1 + level]) / 2 * (family.n_draws - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)

    def ends(eta: np.ndarray) -> np.ndarray:
        # Sorting is vectorised, and several times faster than np.quantile's selection.
        ordered = np.sort(family.reported(eta))
        low, high = ordered[..., below], ordered[..., above]
        return low + (places - below) * (high - low)

    return rows.map(ends, shape=(*family.reported_shape, 2))


def of_outcome(rows: Rows, level: float) -> np.ndarray:
    """The ends are possible outcomes; for classes, they are indices."""
    family, tail = rows.family, (1 - level) / 2
    if isinstance(family, Numbers):
        n_outside = int(tail * family.n_draws)
        ends = [n_outside, -1 - n_outside]
        return rows.map(
            lambda eta: np.sort(family.stratified(eta))[:, ends], shape=(2,)
        )
    if isinstance(family, Softmax):
        raise ValueError(
            "Unordered classes have no interval. Use kind='mean' for intervals of "
            "their chances, or BayesianOrdinalRegression if they have an order."
        )
    assert isinstance(family, Classes)
    below, order = cumulative_probabilities(rows, family), np.argsort(family.ranks)
    low, high = (below <= tail).sum(axis=1), (below < 1 - tail).sum(axis=1)
    return order[np.column_stack([low, high])]


def cumulative_probabilities(rows: Rows, family: Classes) -> np.ndarray:
    """The chance of each class or a lower one, from the lowest to the last but one."""
    return means(rows)[:, np.argsort(family.ranks)[:-1]].cumsum(axis=1)
