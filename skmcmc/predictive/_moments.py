"""The moments of the draws, which stand in for them where they are close together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

MAX_TENSOR_SIDE = 128


@dataclass
class Shape:
    """Bounds for every linear function z of the draws with mean 0 and sd 1."""

    skewness: float  # on |mean(z^3)|
    kurtosis: float  # on mean(z^4)
    reach: float  # on |z|

    def remainder(
        self, variance: np.ndarray, third: float, fourth: float | np.ndarray
    ) -> np.ndarray:
        """A bound on the error in a curve's mean, given bounds on its derivatives.

        It holds for Taylor's formula of second order, and for the mean under a normal
        distribution, whose own kurtosis of 3 is allowed for.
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

    @cached_property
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

    @cached_property
    def _rough_shape(self) -> Shape:
        z = self._whitened()
        squares = np.square(z).sum(axis=1)
        # For a unit vector u, (u z)^4 <= |z|^2 (u z)^2.
        kurtosis = _largest_eigenvalue((z.T * squares) @ z / len(z))
        return Shape(np.sqrt(kurtosis), kurtosis, np.sqrt(squares.max()))

    @cached_property
    def _sharp_shape(self) -> Shape:
        # The tensor of third moments is no larger than when unfolded into a matrix.
        z = self._whitened()
        gram = np.zeros((z.shape[1], z.shape[1]))
        for column in z.T:
            layer = (z.T * column) @ z / len(z)
            gram += layer @ layer
        return replace(self._rough_shape, skewness=np.sqrt(_largest_eigenvalue(gram)))

    def shape(self, n_rows: int) -> Shape:
        """The sharpest bounds that are worth their cost for this many rows."""
        if self.n_parameters <= min(np.sqrt(n_rows) / 2, MAX_TENSOR_SIDE):
            return self._sharp_shape
        return self._rough_shape


def _largest_eigenvalue(matrix: np.ndarray) -> float:
    return float(np.linalg.eigvalsh(matrix).max(initial=0))
