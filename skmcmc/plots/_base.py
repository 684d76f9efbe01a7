"""What the displays share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._checks import check_number
from ..predictive._named import Variable, variables
from ..predictive._unwrap import unwrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Display(ABC):
    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure, and set `ax_` and `figure_`."""
        import matplotlib.pyplot as plt

        if ax is None:
            _, ax = plt.subplots(figsize=self._size(), layout="constrained")
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _size(self) -> tuple[float, float] | None:
        return None

    @abstractmethod
    def _draw(self, ax: "Axes") -> None: ...


def literal(text: object) -> str:
    """Text that matplotlib will not read as a formula."""
    return str(text).replace("$", r"\$")


def ends(level: float) -> list[float]:
    check_number(level, "level", 0.001, 1)
    return [(1 - level) / 2, (1 + level) / 2]


def position(name: str | int, names: Sequence[Any], noun: str) -> int:
    """Where a name is among `names`; an integer is a position."""
    if not isinstance(name, str):
        check_number(name, f"A {noun}'s position", 0, len(names) - 1, whole=True)
        return name
    if name not in names:
        more = ", ..." * (len(names) > 20)
        listed = ", ".join(map(repr, names[:20]))
        raise ValueError(f"There is no {noun} {name!r}; there are {listed}{more}.")
    return names.index(name)


def fitted_variables(
    estimator: Any, feature_names: Sequence[str] | None
) -> dict[str, Variable]:
    found = unwrap(estimator)
    check_is_fitted(found.model)
    return variables(found.model, found.feature_names(feature_names))


def scalars(
    found: dict[str, Variable], chosen: Iterable[str | int] | None
) -> tuple[list[str], np.ndarray]:
    """The names of single parameters, and their draws as (parameter, chain, draw)."""
    names, draws = [], []
    for name, variable in found.items():
        for labels in product(*variable.axes.values()):
            head, *rest = labels[::-1] if name == "coef" else (name, *labels)
            names.append(head + "".join(f"[{label}]" for label in rest))
        flat = variable.draws.reshape(*variable.draws.shape[:2], -1)
        draws += list(np.moveaxis(flat, -1, 0))
    chosen = [chosen] if isinstance(chosen, str | int) else chosen
    chosen = range(len(names)) if chosen is None else chosen
    places = [position(name, names, "parameter") for name in chosen]
    if not places:
        raise ValueError("There are no parameters to draw.")
    return [names[j] for j in places], np.array([draws[j] for j in places])
