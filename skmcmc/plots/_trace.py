"""Draws in the order that each chain made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._base import literal, scalars

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BY_DEFAULT = 8


@dataclass(eq=False, repr=False)
class TraceDisplay:
    """A panel for each parameter, with a line for each chain.

    Chains that have mixed make one level band. `axes_` holds the panels.

    Parameters
    ----------
    names : list of str
        The parameters.
    draws : ndarray of shape (n_parameters, n_chains, n_draws)
        Their draws.
    """

    __module__ = "skmcmc.plots"

    names: list[str]
    draws: np.ndarray

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        parameters: Sequence[str | int] | None = None,
        feature_names: Sequence[str] | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Self:
        """Draw the traces of a fit.

        Parameters
        ----------
        estimator : estimator, pipeline or search
            It must be fitted.
        parameters : list of str or int, default=None
            Such as ``["age", "intercept", "sigma"]``. None is all of them, or the
            eight whose consecutive draws are most alike.
        feature_names : list of str, default=None
            Names for the model's columns.
        ax : list of matplotlib Axes, default=None
            One for each parameter.
        """
        names, draws = scalars(estimator, parameters, feature_names)
        if parameters is None:
            pace = np.diff(draws).std(axis=(1, 2)) / draws.std(axis=(1, 2))
            slowest = np.sort(pace.argsort()[:MOST_BY_DEFAULT])
            names, draws = [names[j] for j in slowest], draws[slowest]
        return cls(names, draws).plot(ax)

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None) -> Self:
        """Draw on the given axes, or on a new figure, and set `axes_` and `figure_`."""
        import matplotlib.pyplot as plt

        n = len(self.names)
        if ax is None:
            size = 6.4, 0.6 + 1.1 * n
            _, ax = plt.subplots(n, sharex=True, figsize=size, layout="constrained")
        self.axes_ = np.ravel(np.asarray(ax))
        if len(self.axes_) != n:
            raise ValueError(f"ax has {len(self.axes_)} axes for {n} parameters.")
        for panel, name, chains in zip(self.axes_, self.names, self.draws, strict=True):
            panel.plot(chains.T, linewidth=0.4, alpha=0.7)
            panel.set_title(literal(name), loc="left", fontsize="medium")
            panel.margins(x=0)
        self.axes_[-1].set_xlabel("Draw")
        self.figure_ = self.axes_[0].figure
        return self
