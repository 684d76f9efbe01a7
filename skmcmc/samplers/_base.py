"""The contract between a sampler and the code that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import check_number
from .._target.approximation import Approximation
from .._target.split import Demand
from .._target.target import Target
from .._workers import Workers
from ._chains import Chains
from ._ensemble import Ensemble
from ._path import Path

Generators = Sequence[np.random.BitGenerator]

# The range of each setting that several samplers have; None is always allowed.
SHARED_SETTINGS = {
    "step_size": (1e-100, 1e100, False),
    "thin": (1, 10**6, True),
    "interval": (1e-100, 1e100, False),
}


class Sampler(BaseEstimator, ABC):
    """A sampler's settings. A setting of None is chosen in the warm-up.

    Attributes
    ----------
    biased : bool
        Whether its draws are from something other than the target itself.
    """

    __module__ = "skmcmc.samplers"
    biased: ClassVar[bool] = False
    _can_subsample: ClassVar[bool] = True
    _needs_gradient: ClassVar[bool] = True
    _needs_bounds: ClassVar[bool] = False

    def _check(self) -> None:
        """Refuse bad settings."""
        for name, limits in SHARED_SETTINGS.items():
            if getattr(self, name, None) is not None:
                check_number(getattr(self, name), name, *limits)

    def _demand(self, approximation: Approximation) -> Demand:
        """How it will use a regression's rows."""
        return Demand()

    @abstractmethod
    def _start(
        self,
        target: Target,
        generators: Generators,
        workers: Workers,
        previous: Self | None = None,
    ) -> tuple[Ensemble[Chains], Self]:
        """Tuned chains, and the settings that they are now frozen at.

        `previous` is what an earlier fit to similar data was tuned to.
        """

    def _begin(self, ensemble: Ensemble[Any]) -> None:
        """The warm-up is over."""

    def _paths(self, ensemble: Ensemble[Any]) -> list[Path] | None:
        """The continuous paths since then, if it keeps them."""
        return None

    def _with(self, **settings: Any) -> Self:
        return type(self)(**{**vars(self), **settings})

    @classmethod
    def _label(cls) -> str:
        return cls.__name__ + " (biased)" * cls.biased
