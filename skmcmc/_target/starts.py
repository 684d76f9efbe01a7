"""Starts from which the robust model's other modes may be found."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .basin import Basin

IGNORED = 0.1  # an outlier's weight, over that of a row with no error
# The variance of a row's predictor, over that of its error, below which too many other
# rows hold it; and the share of that variance which marks one of a few that do.
LOOSE, HOLDS = 0.08, 0.1
HOPELESS = 30  # a rise in the potential
NEARLY_NORMAL = 30  # degrees of freedom
N_TIGHT = 8  # reweightings that seek a tight crowd of rows

Start = tuple[np.ndarray, np.ndarray]  # a step, and the hyperparameters


class LeastSquares:
    """A basin's rows, to be fitted again with other weights. Tall data are seldom
    fitted again, so they are copied only then."""

    def __init__(self, basin: Basin) -> None:
        design, hypers, self.basin = basin.design, basin.prior.hypers, basin
        self.hypers, self.limits = hypers["at"], (hypers["lower"], hypers["upper"])
        self.likelihood, self.y, self.d = design.likelihood, design.y, len(basin.anchor)
        self.count = np.ones(len(self.y)) if design.weight is None else design.weight
        self.eta, self.variance = basin.measure()
        root, location = basin.prior.gaussian()
        self.offset = root @ basin.anchor - location
        self.root = basin.linear_prior()

        self.potential, self.weight = self._weigh(self.eta, self.offset, self.hypers)
        *_, full = self.likelihood.expand(0, np.zeros(1), self.hypers.copy())
        self.full = full.item()  # the weight of a row with no error

    @cached_property
    def rows(self) -> Any:
        return self.basin.linear_rows()

    def expand(self, step: np.ndarray, hypers: np.ndarray) -> tuple[float, np.ndarray]:
        """The potential after a step, and each row's weight there."""
        eta, prior = self.eta + self.rows @ step, self.offset + self.root @ step
        return self._weigh(eta, prior, hypers)

    def _weigh(
        self, eta: np.ndarray, prior: np.ndarray, hypers: np.ndarray
    ) -> tuple[float, np.ndarray]:
        loss, _, (weight,) = self.likelihood.expand(eta, self.y, hypers.copy())
        return loss @ self.count + prior @ prior / 2, weight

    def times(self, weight: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The Hessian's product."""
        data = self.rows.T @ (weight * self.count * (self.rows @ step))
        return data + self.root.T @ (self.root @ step)

    def _fit(self, weight: np.ndarray) -> np.ndarray:
        pull = self.rows.T @ (weight * self.count * (self.y - self.eta))
        pull -= self.root.T @ self.offset
        if isinstance(self.rows, np.ndarray):
            data = (self.rows.T * (weight * self.count)) @ self.rows
            ridge = 1e-14 * (1 + data.trace()) * np.eye(self.d)
            return np.linalg.solve(data + self.root.T @ self.root + ridge, pull)
        shape = self.d, self.d
        hessian = LinearOperator(shape, lambda v: self.times(weight, v), dtype=float)
        return cg(hessian, pull, rtol=1e-9, atol=1e-4, maxiter=100)[0]

    def heeding_outliers(self) -> Iterator[Start]:
        """For each outlier that few rows oppose, the fit to it in their place."""
        is_loose = self.variance * self.full > LOOSE
        for row in np.flatnonzero(is_loose & (self.weight < IGNORED * self.full)):
            self.basin.workers.count_pass(0)  # to stop here, if asked
            moves = self.rows @ (self.rows.T @ (np.arange(len(self.y)) == row))
            shares = self.weight * self.count * moves**2 / moves[row]
            holds = shares > HOLDS
            if shares[holds].sum() < 0.5 and moves[row] * self.full < 1:
                continue
            weight = np.where(holds, 0, self.weight)
            weight[row] = self.full
            step = self._fit(weight)
            potential, after = self.expand(step, self.hypers)
            if potential < self.potential + HOPELESS and after[row] > self.full / 3:
                yield step, self.hypers

    def crowds(self) -> Iterator[Start]:
        """Starts that change how many rows are seen at once."""
        return chain(self._resistant(), self._lenient(), self._pooled())

    def _lenient(self) -> Iterator[Start]:
        """Scales so wide that no row is an outlier. As they shrink again, each level
        goes from its mean to its larger crowd."""
        if self.weight.min() < IGNORED * self.full:
            hypers = np.full(len(self.hypers), np.abs(self.y - self.eta).max())
            hypers[1] = NEARLY_NORMAL
            yield np.zeros(self.d), hypers.clip(*self.limits)

    def _pooled(self) -> Iterator[Start]:
        """For each learned scale that a few large effects make, that of the others.
        The rows of those few may then be outliers."""
        learned = self.basin.prior.factors["learned"]
        for k in np.unique(learned[learned > 0]):
            if (typical := 1.5 * np.median(np.abs(self.offset[learned == k]))) < 0.5:
                hypers = self.hypers.copy()
                hypers[k - 1] *= max(typical, 1e-3)
                yield np.zeros(self.d), hypers.clip(*self.limits)

    def _resistant(self) -> Iterator[Start]:
        """Fits to other crowds of rows, unless they are much like the basin's. One
        begins without the rows far out in X, and one with those that it heeds least."""
        is_near = self.variance <= self._quantile(self.variance, 0.5)
        unheeded = 1 / (self.weight / self.full + 1e-6)
        for share in is_near, unheeded / unheeded.max():
            step, size, weight = self._reweigh(self.full * share, 0.25, N_TIGHT)
            # If there is no such crowd, a wider scale brings the fit back.
            back, wide, _ = self._reweigh(weight, 0.5, 3)
            if back @ back > 2 * self.d + 16 or wide < self.hypers[0] / 3:
                yield step, np.r_[2 * size, 1.3, self.hypers[2:]].clip(*self.limits)

    def _reweigh(
        self, weight: np.ndarray, level: float, n_fits: int
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """As for Cauchy errors whose scale is that quantile of their sizes."""
        for _ in range(n_fits):
            step = self._fit(weight)
            errors = np.abs(self.y - self.eta - self.rows @ step)
            size = max(self._quantile(errors, level), 1e-3 * self.hypers[0])
            weight = 1 / (size**2 + errors**2)
        return step, size, weight

    def _quantile(self, values: np.ndarray, level: float) -> float:
        """NumPy's weighted one would add a tenth to the time of a small fit."""
        if self.basin.design.weight is None:
            rank = int(np.ceil(level * len(values))) - 1
            return np.partition(values, rank)[rank]
        order = values.argsort()
        counts = self.count[order].cumsum()
        return values[order[counts.searchsorted(level * counts[-1])]]
