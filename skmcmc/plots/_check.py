"""The observed outcomes against data sets that the model simulates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Seed
from ..predictive._unwrap import unwrap
from ._base import Display, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CURVES = 50
LEVELS = np.linspace(0, 1, 501)


@dataclass(eq=False, repr=False)
class PredictiveCheckDisplay(Display):
    """Whether the observed outcomes could pass for simulated ones.

    It shows cumulative distributions for numbers, the count of each class for classes,
    or the histogram of a statistic.

    Parameters
    ----------
    observed : ndarray of shape (n_rows,)
        The outcomes.
    simulated : ndarray of shape (n_samples, n_rows)
        Data sets from the model.
    classes : ndarray, default=None
        The labels in order, if the outcomes are classes.
    statistic : callable, default=None
        From one data set's outcomes to a number.
    """

    __module__ = "skmcmc.plots"

    observed: np.ndarray
    simulated: np.ndarray
    classes: np.ndarray | None = None
    statistic: Callable[[np.ndarray], float] | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        statistic: Callable[[np.ndarray], float] | None = None,
        prior: bool = False,
        n_samples: int = 200,
        random_state: Seed = None,
        ax: "Axes | None" = None,
    ) -> Self:
        """Simulate outcomes for `X`, and draw them with `y`. Each row counts once.

        Parameters
        ----------
        estimator : estimator, pipeline or search
            It must be fitted.
        X : array-like of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            Their outcomes.
        statistic : callable, default=None
            Such as ``np.max``, or the share of zeros.
        prior : bool, default=False
            Simulate from the prior in place of the posterior.
        n_samples : int, default=200
            The number of data sets. At most 50 are drawn as curves.
        random_state : int, Generator or RandomState, default=None
            Seeds the simulation.
        ax : matplotlib Axes, default=None
            Where to draw.
        """
        found = unwrap(estimator)
        model, X = found.model, found.transform(X)
        observed = model._outcomes_of(model._new_rows(X), y)
        if prior:
            simulated = model.sample_prior_predictive(
                X, y, None, n_samples, random_state
            )
        else:
            simulated = model.sample_posterior_predictive(X, n_samples, random_state)
        if (labels := model._labels()) is not None:
            observed, labels = labels[observed], getattr(model, "order_", labels)
        return cls(observed, simulated, labels, statistic).plot(ax)

    def _draw(self, ax: "Axes") -> None:
        if self.statistic is not None:
            self._draw_statistic(ax, self.statistic)
        elif self.classes is not None:
            self._draw_counts(ax, self.classes)
        else:
            self._draw_distributions(ax)
        ax.legend()

    def _draw_statistic(
        self, ax: "Axes", statistic: Callable[[np.ndarray], float]
    ) -> None:
        values = np.array(list(map(statistic, self.simulated)), np.float64)
        ax.hist(values, "sqrt", alpha=0.6, label="Simulated")
        ax.axvline(statistic(self.observed), color="k", label="Observed")
        name = getattr(statistic, "__name__", "<lambda>")
        ax.set_xlabel("Statistic" if name == "<lambda>" else literal(name))
        ax.set_ylabel("Data sets")
        ax.locator_params("x", nbins=6)

    def _draw_counts(self, ax: "Axes", classes: np.ndarray) -> None:
        places = np.arange(len(classes))
        counts = [np.sum(self.observed == label) for label in classes]
        ax.bar(places, counts, color="0.8", label="Observed")
        simulated = [np.sum(self.simulated == label, axis=1) for label in classes]
        low, middle, high = np.quantile(simulated, [0.05, 0.5, 0.95], axis=1)
        errors = middle - low, high - middle
        ax.errorbar(places, middle, errors, fmt="o", label="Simulated, 90% interval")
        ax.set_xticks(places, list(map(literal, classes)))
        ax.set_ylabel("Rows")
        ax.margins(y=0.2)

    def _draw_distributions(self, ax: "Axes") -> None:
        curves = np.quantile(self.simulated[:MOST_CURVES], LEVELS, axis=1)
        ax.plot(curves, LEVELS, color="C0", linewidth=0.6, alpha=0.3)
        ax.plot([], [], color="C0", label="Simulated")
        observed = np.quantile(self.observed, LEVELS)
        ax.plot(observed, LEVELS, color="k", label="Observed")
        # A few wild simulated values must not squeeze everything else out of sight.
        span = [*observed[[0, -1]], *np.median(curves[[5, -6]], axis=1)]
        reach = np.ptp(observed) or 1
        if observed[0] >= 0 and np.ptp(span) > 20 * reach > -20 * min(span):
            ax.set_xscale("symlog", linthresh=reach / 10)  # as under a log link's prior
        ax.set_xlim(min(span) - reach / 20, max(span) + reach / 20)
        ax.set(xlabel="Outcome", ylabel="Share of rows at or below")
