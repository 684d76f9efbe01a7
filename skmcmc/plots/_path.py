"""The path of a piecewise deterministic sampler."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._checks import check_number
from ..predictive._unwrap import unwrap
from ..samplers import Path
from ._base import Display, literal, position

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS_PER_ARC = 32


@dataclass(eq=False, repr=False)
class PathDisplay(Display):
    """The start of a Zig-Zag, Bouncy Particle or Boomerang path, in two coordinates.

    For a result of `skmcmc.sample`, use ``PathDisplay(result.paths[0]).plot()``.

    Parameters
    ----------
    path : Path
        One chain's path.
    coordinates : pair of int, default=(0, 1)
        What is on the two axes.
    names : list of str, default=None
        A name for each of the path's coordinates.
    n_events : int, default=200
        How many pieces to draw.
    """

    __module__ = "skmcmc.plots"

    path: Path
    coordinates: Sequence[str | int] = (0, 1)
    names: Sequence[str] | None = None
    n_events: int = 200

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        parameters: Sequence[str | int] = (0, 1),
        chain: int = 0,
        n_events: int = 200,
        ax: "Axes | None" = None,
    ) -> Self:
        """Draw the path of a fit whose sampler had ``keep_path=True``.

        Parameters
        ----------
        estimator : estimator, pipeline or search
            It must be fitted.
        parameters : pair of str or int, default=(0, 1)
            Names or positions in the summary.
        chain : int, default=0
            Whose path it is.
        n_events : int, default=200
            How many pieces to draw.
        ax : matplotlib Axes, default=None
            Where to draw.
        """
        found = unwrap(estimator)
        check_is_fitted(found.model)
        if not hasattr(found.model, "paths_"):
            raise ValueError(
                "The fit kept no path. Use a sampler such as ZigZag(keep_path=True)."
            )
        check_number(chain, "chain", 0, len(found.model.paths_) - 1, whole=True)
        names = found.model.summary(feature_names=found.feature_names())["parameter"]
        return cls(found.model.paths_[chain], parameters, list(names), n_events).plot(
            ax
        )

    def _draw(self, ax: "Axes") -> None:
        check_number(self.n_events, "n_events", 1, np.inf, whole=True)
        path, kept = self.path, slice(self.n_events + 1)
        names = self.names or [f"x{j}" for j in range(path.positions.shape[1])]
        pair = [position(name, names, "parameter") for name in self.coordinates]
        if len(pair) != 2:
            raise ValueError(f"A path is drawn in two parameters, not {len(pair)}.")
        line = events = path.positions[kept, pair]
        if path.centre is not None:
            t = np.linspace(0, np.diff(path.times[kept]), POINTS_PER_ARC).T[:, :, None]
            centre, velocity = path.centre[pair], path.velocities[kept, pair][:-1, None]
            arcs = (events[:-1, None] - centre) * np.cos(t) + velocity * np.sin(t)
            line = centre + arcs.reshape(-1, 2)
        ax.plot(*line.T, color="C0", linewidth=0.8, label="Path")
        ax.plot(*events[1:].T, ".", color="C1", markersize=3, label="Events")
        ax.plot(*events[0], "o", color="k", label="Start")
        ax.set(xlabel=literal(names[pair[0]]), ylabel=literal(names[pair[1]]))
        ax.legend()
