"""What the piecewise deterministic samplers share."""

from typing import ClassVar

import numpy as np

from .._checks import check_flag
from .._target.matrices import Symmetric
from .._target.target import Target
from ._base import Sampler
from ._ensemble import Ensemble
from ._events import EventChain
from ._path import Path

MAX_CANDIDATES = 1e6  # for one coordinate in one draw


class Piecewise(Sampler):
    """A process that flows between random jumps of velocity, read at even times."""

    _needs_bounds = True
    _curved: ClassVar[bool] = False
    interval: float | None
    keep_path: bool

    def _check(self) -> None:
        super()._check()
        check_flag(self.keep_path, "keep_path")

    @staticmethod
    def _bounds(target: Target, interval: float) -> tuple[Symmetric, Symmetric]:
        floor, excess = target.hessian_bounds()
        steepest = np.abs(floor.matrix.diagonal() + excess.matrix.diagonal()).max()
        if np.sqrt(max(steepest, 1)) * interval > MAX_CANDIDATES:
            raise ValueError(
                "Each draw would test over a million events. Use a shorter interval, "
                "a tighter smoothness, precondition=True, or sampler='auto'."
            )
        return floor, excess

    def _begin(self, ensemble: Ensemble[EventChain]) -> None:
        for chain in ensemble.groups if self.keep_path else ():
            chain.start_path()

    def _paths(self, ensemble: Ensemble[EventChain]) -> list[Path] | None:
        if not self.keep_path:
            return None
        frame = ensemble.target.frame
        centre = np.array(frame.offset) if self._curved else None
        return [
            Path(times, frame.points(positions), frame.directions(velocities), centre)
            for times, positions, velocities in (c.path() for c in ensemble.groups)
        ]
