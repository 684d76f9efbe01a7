"""The outcomes, as an estimator turns them into a likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp

from .._kernels import Likelihood
from .._target.design import Design
from ..priors._standardise import Response
from ._inputs import check_values

MAX_OFFSET, MAX_LOG_OFFSET = 1e40, 100


@dataclass
class Observed:
    """Checked outcomes, with any weights and offsets, for the rows that count."""

    y: np.ndarray
    weight: np.ndarray | None
    offset: np.ndarray | None

    @property
    def count(self) -> float:
        return len(self.y) if self.weight is None else float(self.weight.sum())

    def total(self, values: np.ndarray) -> float:
        return float(values.sum() if self.weight is None else values @ self.weight)

    def class_counts(self, n_classes: int) -> np.ndarray:
        if n_classes == 2:
            events = self.total(self.y)
            return np.array([max(self.count - events, 0), events])
        return np.bincount(self.y, self.weight, n_classes).astype(np.float64)

    def log_exposure(self) -> float:
        if self.offset is None:
            return np.log(self.count)
        if max(self.offset.max(), -self.offset.min()) > MAX_LOG_OFFSET:
            raise ValueError(
                f"offset_column has values beyond {MAX_LOG_OFFSET} in size. With a "
                "log link it must hold the logarithm of the exposure."
            )
        return logsumexp(self.offset, b=self.weight)

    def log_rate(self) -> float:
        """The log of the mean outcome for each unit of exposure. If every outcome is
        0, half an event stands in."""
        return float(np.log(self.total(self.y) or 0.5) - self.log_exposure())


def counted(X: Any, observed: Observed, names: list[str]) -> tuple[Observed, Any]:
    """Those of weight above 0, and which rows they are if that is not all."""
    weight, offset = observed.weight, observed.offset
    if weight is None or weight.all():
        return observed, None
    check_values(X, lambda: names)
    rows = np.flatnonzero(weight)
    offset = None if offset is None else offset[rows]
    return Observed(observed.y[rows], weight[rows], offset), rows


@dataclass
class Model:
    """A likelihood, and what to `recode` outcomes and offsets by to suit it.

    `intercepts` are standardised, and near the best if every coefficient is 0.
    """

    likelihood: Likelihood
    intercepts: np.ndarray | float = 0.0
    response: Response = field(default_factory=Response)
    recode: Callable[[Observed], Observed] | None = None

    def design(self, X: Any, observed: Observed, rows: np.ndarray | None) -> Design:
        own = self.recode(observed) if self.recode else observed
        if own.offset is not None and np.abs(own.offset).max(initial=0) > MAX_OFFSET:
            raise ValueError(
                f"offset_column has a value beyond {MAX_OFFSET:g} in size."
            )
        return Design(X, own.y, self.likelihood, own.weight, rows, offset=own.offset)
