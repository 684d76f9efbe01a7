"""Coefficients with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._base import Display, ends, literal, scalars

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_HEIGHT = 100  # inches


@dataclass(eq=False, repr=False)
class CoefficientDisplay(Display):
    """Each coefficient's median, with a thick 50% interval and a thin wider one.

    Parameters
    ----------
    names : list of str
        The coefficients.
    draws : ndarray of shape (n_coefficients, n_draws)
        Their draws.
    level : float, default=0.9
        The probability inside the thin interval.
    """

    __module__ = "skmcmc.plots"

    names: list[str]
    draws: np.ndarray
    level: float = 0.9

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        features: Sequence[str | int] | None = None,
        level: float = 0.9,
        feature_names: Sequence[str] | None = None,
        ax: "Axes | None" = None,
    ) -> Self:
        """Draw the coefficients of a fit, in the units of the model's columns.

        Softmax's are shown less their mean over the classes, which predicts nothing.

        Parameters
        ----------
        estimator : estimator, pipeline or search
            It must be fitted.
        features : list of str or int, default=None
            The coefficients to show. None is all that are not fixed.
        level : float, default=0.9
            The probability inside the thin interval.
        feature_names : list of str, default=None
            Names for the model's columns.
        ax : matplotlib Axes, default=None
            Where to draw.
        """
        names, draws = scalars(estimator, features, feature_names, effects_only=True)
        return cls(names, draws.reshape(len(names), -1), level).plot(ax)

    def _size(self) -> tuple[float, float]:
        return 6.4, min(1.2 + 0.25 * len(self.names), MAX_HEIGHT)

    def _draw(self, ax: "Axes") -> None:
        places = np.arange(len(self.names))
        ax.axvline(0, color="0.6", linewidth=0.8)
        for level, width in (self.level, 1.2), (0.5, 3.5):
            low, high = np.quantile(self.draws, ends(level), axis=1)
            ax.hlines(places, low, high, color="C0", linewidth=width)
        ax.plot(np.median(self.draws, axis=1), places, "o", color="C0", mfc="w", ms=5)
        ax.set_yticks(places, list(map(literal, self.names)))
        ax.set_ylim(len(places) - 0.5, -0.5)
        ax.set_xlabel(f"Coefficient: median, 50% and {100 * self.level:g}% intervals")
