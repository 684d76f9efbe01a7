"""Outcomes that are numbers."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import betaln, gammaincinv, gammaln, log_expit, ndtri, stdtrit
from scipy.stats import qmc

from ..._kernels import build
from ..._kernels.base import Link
from .._moments import Shape
from .._quantiles import poisson_quantiles
from ._base import SMALL_MEAN, Curved, Family

MAX_LOG_MEAN = 300  # as in the kernels; the square of a mean stays finite
MAX_POISSON_MEAN = 1e15  # NumPy's generator has a limit; past this the noise is normal


class Numbers(Family):
    @cached_property
    def strata(self) -> np.ndarray:
        """Two numbers for each draw, which fill the unit square evenly."""
        points = qmc.Halton(2, scramble=False).random(self.n_draws).T
        return (points.argsort().argsort() + 0.5) / self.n_draws

    @abstractmethod
    def stratified(self, eta: np.ndarray) -> np.ndarray:
        """One outcome for each draw, with `strata` in place of random numbers.

        Every row gets the same noise, so what is computed from a row depends on it
        alone, and has far less error than with independent outcomes.
        """


class Additive(Numbers):
    """eta plus sigma times some noise."""

    @cached_property
    @abstractmethod
    def noise(self) -> np.ndarray:
        """The noise's quantiles at the strata."""

    def expected(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def stratified(self, eta: np.ndarray) -> np.ndarray:
        return eta + self.draws["sigma"] * self.noise


class Gaussian(Additive):
    @cached_property
    def noise(self) -> np.ndarray:
        return ndtri(self.strata[0])

    def variance(self, expected: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.draws["sigma"] ** 2, expected.shape)

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        sigma = self.draws["sigma"]
        return -np.square((y - eta) / sigma) / 2 - np.log(sigma * np.sqrt(2 * np.pi))

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return eta + self.draws["sigma"] * rng.standard_normal(eta.shape)


class StudentT(Additive):
    @cached_property
    def noise(self) -> np.ndarray:
        return stdtrit(self.draws["df"], self.strata[0])

    @cached_property
    def log_normaliser(self) -> np.ndarray:
        df = self.draws["df"]
        return betaln(df / 2, 0.5) + np.log(self.draws["sigma"] * np.sqrt(df))

    def variance(self, expected: np.ndarray) -> np.ndarray:
        df = self.draws["df"]
        factor = np.divide(df, df - 2, out=np.full_like(df, np.inf), where=df > 2)
        return np.broadcast_to(self.draws["sigma"] ** 2 * factor, expected.shape)

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        df, z = self.draws["df"], (y - eta) / self.draws["sigma"]
        return -(df + 1) / 2 * np.log1p(z * z / df) - self.log_normaliser

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return eta + self.draws["sigma"] * rng.standard_t(self.draws["df"], eta.shape)


class LogLinear(Numbers, Curved):
    """The mean is exp(eta). The error of `expand` is relative to a mean above 1."""

    small_mean = SMALL_MEAN

    def expected(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta.clip(-MAX_LOG_MEAN, MAX_LOG_MEAN))

    def link(self) -> Link:
        return build.LogLink()

    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        means = self.expected(centre[0] + variance[0] / 2)
        relative = shape.remainder(variance[0], 1, shape.growth(variance[0]))
        return means, relative * means.clip(self.small_mean, 1)


class Poisson(LogLinear):
    @cached_property
    def scores(self) -> np.ndarray:
        return ndtri(self.strata[1])

    def variance(self, expected: np.ndarray) -> np.ndarray:
        return expected

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        return y * eta.clip(max=MAX_LOG_MEAN) - self.expected(eta) - gammaln(y + 1)

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _poisson(self.expected(eta), rng)

    def stratified(self, eta: np.ndarray) -> np.ndarray:
        return poisson_quantiles(self.expected(eta), self.strata[1], self.scores)


def _poisson(mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    counts = rng.poisson(mean.clip(max=MAX_POISSON_MEAN)).astype(np.float64)
    huge = mean > MAX_POISSON_MEAN
    counts[huge] = rng.normal(mean[huge], np.sqrt(mean[huge])).round()
    return counts


class Gamma(LogLinear):
    parameter = "shape"
    small_mean = 1.0  # the outcome has units, so every error is relative

    @cached_property
    def noise(self) -> np.ndarray:
        shape = self.draws[self.parameter]
        return gammaincinv(shape, self.strata[0]) / shape

    def variance(self, expected: np.ndarray) -> np.ndarray:
        return expected**2 / self.draws[self.parameter]

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        shape, excess = self.draws["shape"], np.log(y) - eta
        constant = shape * np.log(shape) - gammaln(shape)
        excess = excess.clip(max=MAX_LOG_MEAN)
        return shape * (excess - np.exp(excess)) + constant - np.log(y)

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shape = self.draws[self.parameter]
        return self.expected(eta) * (rng.standard_gamma(shape, eta.shape) / shape)

    def stratified(self, eta: np.ndarray) -> np.ndarray:
        return self.expected(eta) * self.noise


class NegativeBinomial(Gamma, Poisson):
    """A Poisson count whose mean is a Gamma outcome."""

    parameter = "size"
    small_mean = SMALL_MEAN

    def variance(self, expected: np.ndarray) -> np.ndarray:
        return expected + super().variance(expected)

    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        size = self.draws["size"]
        # betaln keeps its digits when size is huge; it is slow, but counts repeat.
        counts, which = np.unique(y[:, 0], return_inverse=True)
        ways = -betaln(size, counts[:, None] + 1) - np.log(size + counts[:, None])
        odds = eta - np.log(size)
        return ways[which] + size * log_expit(-odds) + y * log_expit(odds)

    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _poisson(super().simulate(eta, rng), rng)

    def stratified(self, eta: np.ndarray) -> np.ndarray:
        means = super().stratified(eta)
        return poisson_quantiles(means, self.strata[1], self.scores)
