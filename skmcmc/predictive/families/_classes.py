"""Outcomes that are classes, numbered as in `classes_`."""

from abc import abstractmethod
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, log_softmax, ndtr, softmax

from ..._kernels import build
from ..._kernels.base import Link
from .._moments import Shape
from ._base import SMALL_MEAN, Curved, Draws

SIGNS = np.array([[-1.0], [1.0]])
NDTR_FOURTH = 0.551  # the largest fourth derivative, rounded up
# Softmax's fourth derivative, along a direction whose entries span at most 1: a
# bound, and another as a multiple of their variance under the class probabilities.
SOFTMAX_FOURTH, SOFTMAX_FOURTH_BY_VARIANCE = 0.75, 3.5


class Classes(Curved):
    """`ranks` is each class's place from low to high."""

    def __init__(self, draws: Draws, ranks: np.ndarray) -> None:
        super().__init__(draws)
        self.ranks = ranks
        self.mean_shape = (len(ranks),)
        self.reported_shape = self.mean_shape if len(ranks) > 2 else ()

    @abstractmethod
    def log_expected(self, eta: np.ndarray) -> np.ndarray:
        """The logarithm of `expected`, finite however far out eta is."""

    def variance(self, expected: np.ndarray) -> np.ndarray:
        return expected * (1 - expected)


class Ordinal(Classes):
    """P(rank <= k) = expit(cutpoints[k] - eta)."""

    @cached_property
    def cutpoints(self) -> np.ndarray:
        return self.draws["cutpoints"].T.copy()

    @cached_property
    def edges(self) -> np.ndarray:
        return _enclose(self.cutpoints, np.inf)

    @cached_property
    def shares(self) -> np.ndarray:
        return _shares(self.edges)

    def contrasts(self) -> list[np.ndarray]:
        intercept, slopes = self.weights[0], -self.weights[1:]
        return [np.vstack([cut - intercept, slopes]) for cut in self.cutpoints]

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._log_probability(eta, self.ranks[y[:, 0]])

    def log_expected(self, eta: np.ndarray) -> np.ndarray:
        return self._log_probability(eta[:, None], self.ranks)

    def _log_probability(self, eta: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        low, high = self.edges[ranks], self.edges[ranks + 1]
        return log_expit(high - eta) + log_expit(eta - low) + np.log(self.shares)[ranks]

    def expected(self, eta: np.ndarray) -> np.ndarray:
        gaps = self.cutpoints - eta[:, None]
        chances = np.repeat(self.shares[None], len(eta), axis=0)
        chances[:, :-1] *= expit(gaps)
        chances[:, 1:] *= expit(-gaps)
        return chances[:, self.ranks]

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        latent = eta + rng.logistic(size=eta.shape)
        return np.argsort(self.ranks)[(latent[:, None] > self.cutpoints).sum(axis=1)]

    def link(self) -> Link:
        return build.CumulativeLink(self.cutpoints, self.shares, np.argsort(self.ranks))

    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        below, above = expit(centre), expit(-centre)
        bend, error = _expand_expit(below, above, variance, shape)
        means = _shares(_enclose(centre, np.inf))
        means[:-1] *= below
        means[1:] *= above
        means[:-1] += bend
        means[1:] -= bend
        return means[self.ranks], 2 * error.max(axis=0)


def _enclose(values: np.ndarray, end: float) -> np.ndarray:
    return np.pad(values, [(1, 1), (0, 0)], constant_values=(-end, end))


def _shares(edges: np.ndarray) -> np.ndarray:
    """The last factor of expit(b) - expit(a) = expit(b) expit(-a) (1 - exp(a - b))."""
    return np.maximum(-np.expm1(-np.diff(edges, axis=0)), np.finfo(float).tiny)


def _expand_expit(
    p: np.ndarray, q: np.ndarray, variance: np.ndarray, shape: Shape
) -> tuple[np.ndarray, np.ndarray]:
    """The second-order term of the mean of p = 1 - q = expit(eta), and its error."""
    slope = p * q
    # The fourth derivative is at most the slope, which grows no faster than exp.
    relative = shape.remainder(variance, np.abs(1 - 6 * slope), shape.growth(variance))
    return slope * (q - p) * variance / 2, relative * np.maximum(slope, SMALL_MEAN)


def _keeping_digits(
    error: np.ndarray, variance: np.ndarray, shape: Shape
) -> np.ndarray:
    """No less than what a small chance counts for, if its log has this variance."""
    return np.maximum(error, SMALL_MEAN * shape.remainder(variance, 1, 1))


class Logit(Ordinal):
    """Two classes, cut at zero."""

    @cached_property
    def cutpoints(self) -> np.ndarray:
        return np.zeros((1, self.n_draws))

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        return log_expit((2 * y - 1) * eta)

    def reported(self, eta: np.ndarray) -> np.ndarray:
        return expit(eta)

    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        means = expit(-SIGNS * centre)
        bend, error = _expand_expit(means[0], means[1], variance[0], shape)
        return means - SIGNS * bend, error


class Probit(Classes):
    def expected(self, eta: np.ndarray) -> np.ndarray:
        return ndtr(SIGNS * eta[:, None])

    def reported(self, eta: np.ndarray) -> np.ndarray:
        return ndtr(eta)

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (eta > rng.standard_normal(eta.shape)).astype(np.intp)

    def log_expected(self, eta: np.ndarray) -> np.ndarray:
        return log_ndtr(SIGNS * eta[:, None])

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        return log_ndtr((2 * y - 1) * eta)

    def link(self) -> Link:
        return build.ProbitLink()

    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        means = ndtr(SIGNS * (centre / np.sqrt(1 + variance)))
        square = centre[0] ** 2
        third = np.abs(square - 1) * np.exp(-square / 2) / np.sqrt(2 * np.pi)
        error = shape.remainder(variance[0], third, NDTR_FOURTH)
        return means, _keeping_digits(error, variance[0] * (square + 1), shape)


class Softmax(Classes):
    def parameters(self) -> list[np.ndarray]:
        return [(own - self.weights[:, 0]).T for own in self.weights.swapaxes(0, 1)[1:]]

    def contrasts(self) -> list[np.ndarray]:
        return [b - a for a, b in combinations(self.weights.swapaxes(0, 1), 2)]

    def log_expected(self, eta: np.ndarray) -> np.ndarray:
        return log_softmax(eta, axis=1)

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.log_expected(eta)[np.arange(len(y)), y[:, 0]]

    def expected(self, eta: np.ndarray) -> np.ndarray:
        return softmax(eta, axis=1)

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        below = self.expected(eta)[:, :-1].cumsum(axis=1)
        return (rng.random((len(eta), 1, self.n_draws)) >= below).sum(axis=1)

    def link(self) -> Link:
        return build.SoftmaxLink(len(self.ranks))

    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        n_classes = len(self.ranks)
        p = softmax(np.pad(centre[: n_classes - 1], [(1, 0), (0, 0)]), axis=0)
        # With u[k] = eta[k] - p @ eta, the second derivative of p[k] is
        # p[k] (u[k]^2 - p @ u^2), and the third is
        # p[k] (u[k]^3 - p @ u^3 - 3 u[k] p @ u^2).
        spread = np.zeros_like(p)  # the variance of u
        for (j, k), pair in zip(
            combinations(range(n_classes), 2), variance, strict=True
        ):
            spread[j] += p[k] * pair
            spread[k] += p[j] * pair
        typical = (p * spread).sum(axis=0) / 2
        spread -= typical
        sd = np.sqrt(np.abs(spread))
        cubes = p * sd * spread
        third = (1 - 2 * p) * cubes + p * (cubes.sum(axis=0) + 3 * sd * typical)
        most_typical = typical * shape.growth(variance.max(axis=0)) ** 2
        fourth = np.minimum(
            SOFTMAX_FOURTH * np.square(variance).sum(axis=0),
            SOFTMAX_FOURTH_BY_VARIANCE * variance.sum(axis=0) * most_typical,
        )
        error = shape.skewness * third.max(axis=0) / 6 + shape.kurtosis * fourth / 24
        means = p * (1 + (spread - typical) / 2)
        return means, _keeping_digits(error, variance.max(axis=0), shape)
