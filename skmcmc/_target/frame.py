"""The map from a sampler's coordinates to the user's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .steps import Steps


@dataclass
class Frame:
    """offset + matrix @ x. A one-dimensional matrix stands for its diagonal."""

    offset: np.ndarray
    matrix: np.ndarray

    def directions(self, v: np.ndarray) -> np.ndarray:
        """Map vectors, held along the last axis."""
        return v * self.matrix if self.matrix.ndim == 1 else v @ self.matrix.T

    def points(self, x: np.ndarray) -> np.ndarray:
        return self.offset + self.directions(x)

    def locate(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`, for a square matrix."""
        if self.matrix.ndim == 1:
            return (points - self.offset) / self.matrix
        return np.linalg.solve(self.matrix, (points - self.offset).T).T

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        """Map (chain, draw, dimension) to a contiguous (parameter, chain, draw)."""
        columns = states.reshape(-1, states.shape[2]).T
        if self.matrix.ndim == 1:
            values = np.multiply(self.matrix[:, None], columns, order="C")
        else:
            values = self.matrix @ columns
        values += self.offset[:, None]
        return values.reshape(-1, *states.shape[:2])

    def fixed(self) -> np.ndarray:
        """Which parameters do not depend on x."""
        return np.count_nonzero(self.matrix.reshape(len(self.offset), -1), axis=1) == 0


@dataclass
class SteppedFrame(Frame):
    """A diagonal matrix, and then steps."""

    steps: Steps

    def directions(self, v: np.ndarray) -> np.ndarray:
        return self.steps.image(v * self.matrix)

    def locate(self, points: np.ndarray) -> np.ndarray:
        return self.steps.inverse().image(points - self.offset) / self.matrix

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        out = np.empty((len(self.offset), *states.shape[:2]))
        for chain, own in enumerate(states):
            out[:, chain] = self.points(own).T
        return out


@dataclass
class BentFrame(Frame):
    """A frame after a nonlinear map, for draws alone."""

    bend: Callable[[np.ndarray], np.ndarray]
    limits: np.ndarray

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        bent = self.bend(states.reshape(-1, states.shape[2]))
        values = super().by_parameter(bent.reshape(*states.shape[:2], -1))
        return confine(values, self.limits)


class NestedFrame(Frame):
    """One frame's points, taken through another. For draws alone."""

    def __init__(self, first: Frame, then: Frame) -> None:
        self.first, self.then = first, then

    def by_parameter(self, states: np.ndarray) -> np.ndarray:
        return self.then.by_parameter(self.first.points(states))

    def fixed(self) -> np.ndarray:
        return self.then.fixed()


def confine(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Undo, in place, any rounding that took a parameter past its limits."""
    for j in np.flatnonzero(np.isfinite(limits).any(axis=1)):
        values[j].clip(*limits[j], out=values[j])
    return values
