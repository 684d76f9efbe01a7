"""The continuous path of a piecewise deterministic sampler."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Path:
    """One chain's path after the warm-up, in the user's coordinates.

    Row k is the state just after the k-th jump; the first and last rows are the ends.
    The jumps themselves are not draws from the target: use the time averages.

    Attributes
    ----------
    times : array of shape (n,)
    positions, velocities : arrays of shape (n, d)
    centre : array of shape (d,) or None
        None if the path is straight between jumps. The Boomerang's goes round this
        point: centre + (position - centre) cos t + velocity sin t.
    """

    __module__ = "skmcmc.samplers"

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    centre: np.ndarray | None = None

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        # A piece is pivot + f(t) p + g(t) v; integrate f, g and their products.
        t = np.diff(self.times)
        if self.centre is None:
            pivot = self.positions.mean(axis=0)
            f, g, ff, fg, gg = t, t**2 / 2, t, t**2 / 2, t**3 / 3
        else:
            pivot, f, g = self.centre, np.sin(t), 1 - np.cos(t)
            ff, fg, gg = (t + f * np.cos(t)) / 2, f**2 / 2, (t - f * np.cos(t)) / 2
        p, v = self.positions[:-1] - pivot, self.velocities[:-1]
        mean, cross = (f @ p + g @ v) / t.sum(), (p.T * fg) @ v
        second = (p.T * ff) @ p + cross + cross.T + (v.T * gg) @ v
        return pivot + mean, second / t.sum() - np.outer(mean, mean)

    def mean(self) -> np.ndarray:
        """The exact time average of the position."""
        return self._moments()[0]

    def covariance(self) -> np.ndarray:
        """The exact time average of (x - mean)(x - mean)'."""
        return self._moments()[1]
