"""How the expected outcome moves with one feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Seed, check_number, seed_sequence
from ..predictive._unwrap import Unwrapped, unwrap
from ._base import Display, ends, literal, position

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_GRID = 40


@dataclass(eq=False, repr=False)
class EffectDisplay(Display):
    """The expected outcome against one feature, averaged over the other features.

    It is the partial dependence under each draw. The band is uncertainty about this
    mean, not the spread of single outcomes.

    Parameters
    ----------
    feature : str
        The feature's name.
    grid : ndarray of shape (n_values,)
        Its values. Text, or only two values, are drawn as points.
    draws : ndarray of shape (n_curves, n_values, n_draws)
        The mean outcome at each. There is one curve, or one for each of many classes.
    names : list of str
        What each curve is.
    level : float, default=0.9
        The probability inside the band.
    """

    __module__ = "skmcmc.plots"

    feature: str
    grid: np.ndarray
    draws: np.ndarray
    names: list[str]
    level: float = 0.9

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        feature: str | int,
        *,
        grid: ArrayLike | None = None,
        level: float = 0.9,
        max_rows: int = 200,
        random_state: Seed = 0,
        ax: "Axes | None" = None,
    ) -> Self:
        """Set a column of `X` to each value in turn, and draw the mean prediction.

        Parameters
        ----------
        estimator : estimator, pipeline or search
            It must be fitted.
        X : array or data frame of shape (n_rows, n_features)
            Rows to average over, as the pipeline takes them. It must be dense.
        feature : str or int
            A column's name or position in `X`.
        grid : array-like, default=None
            None is the column's distinct values or, if they are many numbers, 40 from
            its 1st to its 99th percentile.
        level : float, default=0.9
            The probability inside the band.
        max_rows : int, default=200
            If `X` has more rows, a random subset is used.
        random_state : int, Generator or RandomState, default=0
            Seeds that subset.
        ax : matplotlib Axes, default=None
            Where to draw.
        """
        check_number(max_rows, "max_rows", 1, np.inf, whole=True)
        found, table = unwrap(estimator), _Table(X)
        place = position(feature, table.names, "column")
        column = table.column(place)
        grid = _grid(column) if grid is None else np.ravel(grid)
        if not len(grid):
            raise ValueError("The grid is empty: there is no value to draw.")
        rng = np.random.default_rng(seed_sequence(random_state))
        chosen = rng.choice(len(column), min(max_rows, len(column)), replace=False)
        curves = [_mean(found, table.altered(chosen, place, v)) for v in grid.tolist()]
        labels = found.model._labels()
        names = ["Expected outcome"]
        if labels is not None:
            names = [f"P({label})" for label in labels[int(len(labels) == 2) :]]
        draws = np.stack(curves, axis=1)
        return cls(str(table.names[place]), grid, draws, names, level).plot(ax)

    def _draw(self, ax: "Axes") -> None:
        is_curve = self.grid.dtype.kind in "iuf" and len(self.grid) > 2
        places = np.arange(len(self.grid))
        for k, (name, draws) in enumerate(zip(self.names, self.draws, strict=True)):
            low, high = np.quantile(draws, ends(self.level), axis=1)
            style = {"color": f"C{k}", "label": literal(name)}
            if is_curve:
                ax.plot(self.grid, draws.mean(axis=1), **style)
                ax.fill_between(self.grid, low, high, color=f"C{k}", alpha=0.25, lw=0)
            else:
                shifted = places + 0.4 * ((k + 0.5) / len(self.names) - 0.5)
                ax.plot(shifted, draws.mean(axis=1), "o", **style)
                ax.vlines(shifted, low, high, color=f"C{k}")
        if not is_curve:
            ax.set_xticks(places, list(map(literal, self.grid)))
            ax.set_xlim(-0.5, len(places) - 0.5)
        if len(self.names) > 1:
            ax.legend()
        what = literal(self.names[0]) if len(self.names) == 1 else "Probability"
        ax.set_xlabel(literal(self.feature))
        ax.set_ylabel(f"{what}, with {100 * self.level:g}% interval")


class _Table:
    """An array or a data frame, whose kind a pipeline may depend on."""

    def __init__(self, X: Any) -> None:
        import narwhals as nw

        self.X = nw.from_native(X, eager_only=True, pass_through=True)
        self.is_frame = isinstance(self.X, nw.DataFrame)
        if not self.is_frame:
            self.X = np.asarray(X)
            if self.X.ndim != 2:
                raise ValueError("X must be a data frame or a dense 2-D array.")
        default = [f"x{j}" for j in range(self.X.shape[1])]
        self.names: Sequence[Any] = self.X.columns if self.is_frame else default

    def column(self, place: int) -> np.ndarray:
        column = self.X[:, place]
        return column.to_numpy() if self.is_frame else column

    def altered(self, rows: np.ndarray, place: int, value: Any) -> Any:
        """Some rows, with one column set to a value."""
        import narwhals as nw

        some = self.X[rows]
        if self.is_frame:
            return some.with_columns(nw.lit(value).alias(self.names[place])).to_native()
        some = some.astype(np.result_type(some, np.asarray(value)))
        some[:, place] = value
        return some


def _grid(column: np.ndarray) -> np.ndarray:
    is_known = (column == column) & (column != None)  # noqa: E711
    values = np.unique(column[is_known])
    if values.dtype.kind not in "iuf" or len(values) <= N_GRID:
        return values
    low, high = np.quantile(column[is_known], [0.01, 0.99])
    return np.linspace(low, high, N_GRID)


def _mean(found: Unwrapped, X: Any) -> np.ndarray:
    """The mean over rows, of shape (n_curves, n_draws)."""
    rows = found.model._new_rows(found.transform(X))
    total = sum(rows.family.reported(eta).sum(axis=0) for _, eta in rows)
    return np.atleast_2d(total / len(rows))
