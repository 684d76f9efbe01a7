"""What the displays share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._checks import check_number
from ..estimators._layout import join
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


def scalars(
    estimator: Any,
    chosen: Iterable[str | int] | None,
    feature_names: Sequence[str] | None,
    effects_only: bool = False,
) -> tuple[list[str], np.ndarray]:
    """Parameters that are not fixed, named as in the summary, with their draws.

    The draws are shaped (parameter, chain, draw).
    """
    found = unwrap(estimator)
    model = found.model
    check_is_fitted(model)
    named, coef = model.posterior_, model.posterior_["coef"]
    if effects_only:
        # The data say nothing of a shift that every class of a softmax shares.
        shared = coef.mean(axis=2, keepdims=True) if coef.ndim == 4 else 0
        named = {"coef": coef - shared}
    features = model._column_names(found.feature_names(feature_names))
    labels, blocks = join(
        named, "intercept" in named, features, model._levels(), model.groups_
    )
    draws = np.moveaxis(np.dstack(blocks), -1, 0)
    free = np.flatnonzero(np.ptp(draws, axis=(1, 2)))
    if chosen is not None:
        names = [labels[j] for j in free]
        chosen = [chosen] if isinstance(chosen, str | int) else chosen
        free = free[[position(name, names, "parameter") for name in chosen]]
    if not len(free):
        raise ValueError("There are no parameters to draw.")
    return [labels[j] for j in free], draws[free]
