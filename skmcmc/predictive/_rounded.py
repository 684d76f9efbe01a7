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
LEAST, GREATEST = 1e-20, 1e20  # beyond these, a mean may feel the exponential's clamp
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
        rough = ~(is_small & (shared < SHARED_ERROR))
        centres[rough], moves[rough] = 0, 0
        means = self.average(moves, centres)
        rough |= ~((means > LEAST) & (means < GREATEST)).reshape(len(rows), -1).all(1)
        if means.ndim == 1:  # one that few draws make has too few errors to average
            rough |= np.log(means / MOST_SKEW) > centres[:, 0]
        if rough.any():
            means[rough] = self.exact(rows[rough])
        return means
