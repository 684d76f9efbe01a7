"""Starts from which the robust model's other modes may be found."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .basin import Basin

N_PROBES = 16
IGNORED = 0.1  # an outlier's weight, over that of a row with no error
# The variance of a row's predictor, over that of its error, below which too many other
# rows hold it; and the share of that variance which marks one of a few that do.
LOOSE, HOLDS = 0.08, 0.1
HOPELESS = 30  # a rise in the potential
TRUSTED = 0.75  # the share of the rows, those of least leverage, in a resistant start
N_REWEIGHTINGS = 4


class LeastSquares:
    """A basin's rows, to be fitted again with other weights."""

    def __init__(self, basin: Basin) -> None:
        design, self.hypers = basin.design, basin.prior.hypers["at"]
        self.eta, self.rows, self.root = basin.linearise()
        self.likelihood, self.y, self.d = design.likelihood, design.y, len(basin.anchor)
        self.count = np.ones(len(self.y)) if design.weight is None else design.weight
        root, location = basin.prior.gaussian()
        self.offset = root @ basin.anchor - location
        self.potential, self.weight = self.expand(np.zeros(self.d), self.hypers)
        *_, full = self.likelihood.expand(0, np.zeros(1), self.hypers.copy())
        self.full = full.item()  # the weight of a row with no error

    def expand(self, step: np.ndarray, hypers: np.ndarray) -> tuple[float, np.ndarray]:
        """The potential after a step, and each row's weight there."""
        eta, prior = self.eta + self.rows @ step, self.offset + self.root @ step
        loss, _, (weight,) = self.likelihood.expand(eta, self.y, hypers.copy())
        return loss @ self.count + prior @ prior / 2, weight

    def times(self, weight: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The Hessian's product."""
        data = self.rows.T @ (weight * self.count * (self.rows @ step))
        return data + self.root.T @ (self.root @ step)

    def solve(self, weight: np.ndarray, right: np.ndarray) -> np.ndarray:
        if isinstance(self.rows, np.ndarray):
            data = (self.rows.T * (weight * self.count)) @ self.rows
            ridge = 1e-14 * (1 + data.trace()) * np.eye(self.d)
            return np.linalg.solve(data + self.root.T @ self.root + ridge, right)
        shape = self.d, self.d
        hessian = LinearOperator(shape, lambda v: self.times(weight, v), dtype=float)
        return cg(hessian, right, rtol=1e-9, atol=1e-4, maxiter=100)[0]

    def fit(self, weight: np.ndarray) -> np.ndarray:
        pull = self.rows.T @ (weight * self.count * (self.y - self.eta))
        return self.solve(weight, pull - self.root.T @ self.offset)

    def starts(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Steps and hyperparameters that may lie in other basins."""
        probes = np.random.default_rng(0).standard_normal((self.d, N_PROBES))
        variance = np.square(self.rows @ probes).mean(axis=1)
        is_ignored = self.weight < IGNORED * self.full
        for row in np.flatnonzero(is_ignored & (variance * self.full > LOOSE)):
            if (step := self._heeding(int(row))) is not None:
                yield step, self.hypers
        step, sigma = self._resistant(variance)
        if step @ step > 2 * self.d + 16 or sigma < self.hypers[0] / 2:
            yield step, np.r_[sigma, 2, self.hypers[2:]]

    def _heeding(self, row: int) -> np.ndarray | None:
        """The fit to an outlier, in place of the few rows that say otherwise."""
        own = self.rows.T @ (np.arange(len(self.y)) == row)
        moves = self.rows @ self.solve(self.weight, own)
        holds = self.weight * self.count * moves**2 > HOLDS * moves[row]
        weight = np.where(holds, 0, self.weight)
        weight[row] = self.full
        step = self.fit(weight)
        rise = self.expand(step, self.hypers)[0] - self.potential
        return step if rise < HOPELESS else None

    def _resistant(self, variance: np.ndarray) -> tuple[np.ndarray, float]:
        """A fit and a sigma that a crowd of outliers, far out or not, sways little."""
        weight = self.full * (variance <= self._quantile(variance, TRUSTED))
        for _ in range(N_REWEIGHTINGS):
            step = self.fit(weight)
            errors = np.abs(self.y - self.eta - self.rows @ step)
            size = max(self._quantile(errors, 0.5), 1e-3 * self.hypers[0])
            weight = 1 / (size**2 + errors**2)
        return step, 1.5 * size

    def _quantile(self, values: np.ndarray, level: float) -> float:
        return np.quantile(values, level, weights=self.count, method="inverted_cdf")
