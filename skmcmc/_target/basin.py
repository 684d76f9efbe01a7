"""One mode of a posterior, and the warp about it, on any route.

Newton's method needs a Gaussian prior and fixed hyperparameters. So the mode and the
hyperparameters are improved in turn. None of this affects the draws' distribution.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._workers import Workers
from . import hypers
from .prior import Prior
from .target import Target
from .warp import Warp

MAX_ROUNDS = 40


@dataclass
class Basin(ABC):
    """The mode that is found from the best of `starts`, with `prior` held there.

    A step is a move from the `anchor`, in coordinates where the coefficients are nearly
    N(0, I). `rough` is a mode of a subset of the rows, if they are many.
    """

    design: Any
    prior: Prior
    starts: list[np.ndarray]
    workers: Workers
    rough: Self | None = field(default=None, kw_only=True)
    anchor: np.ndarray = field(init=False)
    warp: Warp = field(init=False)

    def __post_init__(self) -> None:
        prior, starts = self.prior.first_guess(), self.starts
        for _ in range(MAX_ROUNDS):
            self._expand(prior, starts)
            if not len(prior.hypers):
                break
            smooth, search = self._smooth()
            if not (found := hypers.search(smooth, search)):
                break
            starts = [self._resume(found[0]), self.anchor]  # one may be behind a wall
            prior = self.prior.held_at(found[1])
        self._make_warp()
        if len(prior.hypers):
            hypers.shape(self.warp, smooth, search)

    def refit(self, step: np.ndarray, values: np.ndarray) -> Self:
        """The mode that is found from a step, with these hyperparameters."""
        prior = self.prior.held_at(values)
        return replace(self, prior=prior, starts=[self.point(step)])

    @cached_property
    def log_mass(self) -> float:
        """Laplace's estimate, up to a constant, while the warp has no switches."""
        mix = self.warp.mix[self.warp.d :]
        (potential,) = self.target().evaluate(np.zeros((1, len(self.warp.mix))), False)
        found = self._log_volume() + np.linalg.slogdet(mix)[1] - potential
        return float(np.nan_to_num(found, nan=-np.inf))

    @abstractmethod
    def _expand(self, prior: Prior, starts: list[np.ndarray]) -> None:
        """Find the mode at the prior's hyperparameters, and keep both."""

    @abstractmethod
    def _smooth(self) -> tuple[Target, Warp]:
        """A target under the prior's stand-in, and the warp that it is seen through."""

    @abstractmethod
    def _resume(self, values: np.ndarray) -> np.ndarray:
        """The coefficients, from what that warp gives for them."""

    @abstractmethod
    def _make_warp(self) -> None:
        """Set `warp`, if the route needs one."""

    @abstractmethod
    def _log_volume(self) -> float:
        """Of a unit cube of steps."""

    @abstractmethod
    def point(self, step: np.ndarray) -> np.ndarray:
        """The coefficients after a step."""

    @abstractmethod
    def locate(self, point: np.ndarray) -> np.ndarray:
        """The inverse of `point`."""

    @abstractmethod
    def measure(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's predictor, and its variance under steps that are N(0, I)."""

    @abstractmethod
    def linear_rows(self) -> Any:
        """The matrix or operator that takes a step to the change in the predictors."""

    @abstractmethod
    def linear_prior(self) -> Any:
        """That which takes it to the change in the root of the prior's stand-in."""

    @abstractmethod
    def target(self) -> Target:
        """The exact density, through the warp as it now is."""
