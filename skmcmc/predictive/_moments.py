"""The moments of the draws, which stand in for them where they are close together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from .. import _workers

SHARP_ROWS_PER_PARAMETER = 300


def _computed_once[Result](
    method: Callable[[Any], Result],
) -> cached_property[Result]:
    """On one BLAS thread: on a busy machine, more make these 100 times slower."""
    return cached_property(lambda self: _workers.run(lambda _: method(self), 1))


@dataclass
class Shape:
    """Bounds for every linear function z of the draws with mean 0 and sd 1."""

    skewness: float  # on |mean(z^3)|
    kurtosis: float  # on mean(z^4)
    reach: float  # on |z|

    def growth(self, variance: np.ndarray) -> np.ndarray:
        """The most by which the exponential of a draw exceeds that of their mean."""
        return np.exp(self.reach * np.sqrt(variance))

    def remainder(
        self,
        variance: np.ndarray,
        third: float | np.ndarray,
        fourth: float | np.ndarray,
    ) -> np.ndarray:
        """A bound on the error in a curve's mean over the draws.

        `third` bounds that derivative at their mean, and `fourth` that one at any of
        them. It holds for Taylor's formula of second order, and for the mean under a
        normal distribution, whose own kurtosis of 3 is allowed for.
        """
        cubic = third * self.skewness / 6 * np.sqrt(variance)
        return variance * (cubic + fourth * (self.kurtosis + 3) / 24 * variance)


class Moments:
    """Of a family's contrasts, which are linear in `parameters` (a draw a row)."""

    def __init__(
        self, contrasts: Callable[[], list[np.ndarray]], parameters: list[np.ndarray]
    ) -> None:
        self._contrasts, self._parameters = contrasts, parameters
        self.n_parameters = sum(part.shape[1] for part in parameters)

    @cached_property
    def means(self) -> np.ndarray:
        return np.array([weights.mean(axis=1) for weights in self._contrasts()])

    @_computed_once
    def roots(self) -> np.ndarray:
        # A covariance matrix would lose digits on a column with a huge mean.
        return np.vstack(
            [
                np.linalg.qr((weights.T - mean) / np.sqrt(weights.shape[1]), mode="r")
                for weights, mean in zip(self._contrasts(), self.means, strict=True)
            ]
        )

    def variances(self, rows: np.ndarray) -> np.ndarray:
        """Each contrast's variance over the draws, of shape (n_contrasts, n_rows)."""
        parts = (self.roots @ rows.T).reshape(len(self.means), -1, len(rows))
        return np.einsum("cji,cji->ci", parts, parts)

    def _whitened(self) -> np.ndarray:
        draws = np.hstack(self._parameters)
        draws = draws[:, np.ptp(draws, axis=0) > 0]
        return np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(len(draws))

    @_computed_once
    def _rough_shape(self) -> Shape:
        z = self._whitened()
        squares = np.square(z).sum(axis=1)
        # For a unit vector u, (u z)^4 <= |z|^2 (u z)^2.
        kurtosis = np.linalg.eigvalsh((z.T * squares) @ z / len(z)).max(initial=0)
        return Shape(np.sqrt(kurtosis), kurtosis, np.sqrt(squares.max()))

    @_computed_once
    def _sharp_shape(self) -> Shape:
        # (u z)^2 - 1 is the inner product of u u' and z z' - I. Letting u u' be any
        # matrix of norm 1 turns the worst direction into an eigenvalue problem.
        z = self._whitened()
        identity = np.eye(z.shape[1])

        def gram(weights: np.ndarray) -> np.ndarray:
            total = (z.T * weights) @ z - weights.sum() * identity
            return (np.einsum("sj,sj->s", z @ total, z) - total.trace()) / len(z)

        def project(values: np.ndarray) -> np.ndarray:
            return z @ (values @ z) / len(z)

        squared_skewness = _norm(lambda v: project(gram(project(v))), len(z))
        kurtosis = 1 + _norm(gram, len(z))
        return Shape(np.sqrt(squared_skewness), kurtosis, self._rough_shape.reach)

    def shape(self, n_rows: int) -> Shape:
        """The sharpest bounds that are worth their cost for this many rows."""
        if n_rows >= SHARP_ROWS_PER_PARAMETER * self.n_parameters:
            return self._sharp_shape
        return self._rough_shape


def _norm(multiply: Callable[[np.ndarray], np.ndarray], n: int) -> float:
    """Of a positive semi-definite matrix, by Lanczos's method and rounded up."""
    # The shift lets it start on a matrix that is zero.
    shifted = LinearOperator((n, n), lambda v: multiply(v) + v, dtype=np.float64)
    start = np.random.default_rng(0).standard_normal(n)
    found = eigsh(shifted, 1, v0=start, tol=1e-3, return_eigenvectors=False)[0]
    return found * 1.01 - 1
