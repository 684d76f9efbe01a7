"""What every family has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from ..._kernels.base import Link
from .._average import Average, room_for_draws
from .._moments import Moments, Shape

Draws = Mapping[str, np.ndarray]

# An error counts as if the mean were at least this, so small means keep some digits.
SMALL_MEAN = 0.01
TRANSPOSED = 128  # draws at a time, which stay in the cache


class Family(ABC):
    """An outcome's distribution under each of some draws, given with one leading axis.

    In every array that a method takes or returns, rows come first and draws last, with
    classes between them where there are any. `eta` is the linear predictor.
    """

    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.n_draws = len(draws["coef"])
        self.mean_shape: tuple[int, ...] = ()  # of one row's expected outcome
        self.reported_shape: tuple[int, ...] = ()

    @cached_property
    def weights(self) -> np.ndarray:
        """The intercept and then the slopes, along the first axis."""
        return self._stacked(np.empty)

    def _stacked(self, make: Callable[[tuple[int, ...]], np.ndarray]) -> np.ndarray:
        coef = self.draws["coef"].T
        room = make((1 + len(coef), *coef.shape[1:]))
        weights = room[..., : self.n_draws]
        weights[0] = np.transpose(self.draws.get("intercept", 0))
        for first in range(0, self.n_draws, TRANSPOSED):
            some = slice(first, first + TRANSPOSED)
            weights[1:, ..., some] = coef[..., some]
        return room

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.contrasts, self.parameters())

    def parameters(self) -> list[np.ndarray]:
        """What the contrasts are linear in, a draw a row."""
        return [
            self.draws[name].reshape(self.n_draws, -1)
            for name in ("coef", "intercept", "cutpoints")
            if name in self.draws
        ]

    def linear(self, rows: np.ndarray) -> np.ndarray:
        """eta, for rows that begin with a 1."""
        weights = self.weights
        eta = rows @ weights.reshape(len(weights), -1)
        return eta.reshape(len(eta), *weights.shape[1:])

    def contrasts(self) -> list[np.ndarray]:
        """The weights of each linear function of a row that the outcome depends on."""
        return [self.weights]

    @abstractmethod
    def expected(self, eta: np.ndarray) -> np.ndarray:
        """The expected outcome, or each class's probability."""

    def reported(self, eta: np.ndarray) -> np.ndarray:
        """`expected` as users get it: of two classes, only the second."""
        expected = self.expected(eta)
        return expected[:, 1] if self.mean_shape == (2,) else expected

    @abstractmethod
    def variance(self, expected: np.ndarray) -> np.ndarray:
        """The variance of the outcome, or of each class's indicator."""

    @abstractmethod
    def log_density(self, eta: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The log likelihood of the outcomes, which are given as a column."""

    @abstractmethod
    def simulate(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Independent outcomes."""


class Curved(Family):
    """One whose expected outcome is not linear in the parameters."""

    @abstractmethod
    def link(self) -> Link:
        """`expected`, as a kernel."""

    @cached_property
    def average(self) -> Average:
        """From rows that begin with a 1 to the mean of `expected` over the draws."""
        weights = self._stacked(room_for_draws)
        if weights.ndim == 2:
            return Average(self.link(), weights[:, None], self.n_draws)
        gaps = room_for_draws(weights[:, 1:].shape)
        np.subtract(weights[:, 1:], weights[:, :1], out=gaps)
        return Average(self.link(), gaps, self.n_draws)

    @abstractmethod
    def expand(
        self, centre: np.ndarray, variance: np.ndarray, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray]:
        """`average` from the contrasts' two moments, and a bound on each row's error.

        Here alone rows come last: the moments have shape (n_contrasts, n_rows).
        """
