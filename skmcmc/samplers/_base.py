"""The contract between a sampler and the code that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._target.approximation import Approximation
from .._target.split import Demand
from .._target.target import Target
from .._workers import Workers
from ._chains import Chains
from ._ensemble import Ensemble

Generators = Sequence[np.random.BitGenerator]


class Sampler(BaseEstimator, ABC):
    """A sampler's settings. A setting of None is tuned in the warm-up."""

    __module__ = "skmcmc.samplers"
    _can_subsample: ClassVar[bool] = True

    @abstractmethod
    def _check(self) -> None:
        """Refuse bad settings."""

    @abstractmethod
    def _demand(self, approximation: Approximation) -> Demand:
        """How it will use the rows."""

    @abstractmethod
    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[Chains], Self]:
        """Warmed-up chains, and the settings that they are now frozen at.

        `previous` is what an earlier fit to similar data was tuned to.
        """
