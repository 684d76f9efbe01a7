"""Means over every draw in float32, for the rows where that is as good.

A row's predictor is its mean, in float64, plus each draw's deviation from that. The
deviations are rounded differently in each draw, so their errors average out. They are
measured from a typical row, which leaves most entries of an indicator zero.
"""

import numpy as np

from ._average import Average, room_for_draws

# A predictor's terms may add up to this times the root of the number of draws. What
# rounding leaves in their mean then has an sd of about 1e-7, or less.
LARGEST_TERMS = 2
# A row's own rounding is the same for every draw. It may move the farthest this much.
SHARED_ERROR = 7e-7
GREATEST = 1e20  # a larger mean may feel the exponential's clamp
MOST_SKEW = 2  # a mean under a log link, over its value at the mean draw


class Rounded:
    """`exact` in float32, for rows that are like these `samples`."""

    def __init__(self, exact: Average, samples: np.ndarray) -> None:
        self.typical = np.quantile(samples, 0.5, axis=0, method="lower")
        self.typical[0] = 0
        weights = exact.weights[..., : exact.n_draws]
        self.means = weights.mean(axis=2)
        deviations = weights - self.means[..., None]
        deviations[0] += np.tensordot(self.typical, deviations, 1)
        self.reach = np.abs(deviations).max(axis=(1, 2))
        deviations /= np.where(self.reach > 0, self.reach, 1)[:, None, None]
        rounded = room_for_draws(deviations.shape, np.float32)
        rounded[..., : exact.n_draws] = deviations
        self.average = Average(exact.link, rounded, exact.n_draws)
        self.exact = exact

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # a row that overflows is left to `exact`
            centres, moves = rows @ self.means, (rows - self.typical) * self.reach
            terms = np.abs(centres).max(axis=1) + np.abs(moves).sum(axis=1)
            shared = np.abs(moves - moves.astype(np.float32)).sum(axis=1)
        is_small = terms < LARGEST_TERMS * self.exact.n_draws**0.5
        kept = np.flatnonzero(is_small & (shared < SHARED_ERROR))
        means = self.average(moves[kept], centres[kept])
        is_held = (means > self.exact.link.least_in_float32) & (means < GREATEST)
        if means.ndim == 1:  # one that few draws make has too few errors to average
            is_held &= np.log(means / MOST_SKEW) <= centres[kept, 0]
        else:
            is_held = is_held.all(axis=1)
        out = np.empty((len(rows), *means.shape[1:]))
        out[kept] = means
        if len(left := np.delete(np.arange(len(rows)), kept[is_held])):
            out[left] = self.exact(rows[left])
        return out
