"""The outcomes, as an estimator turns them into a likelihood."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from .._kernels import Likelihood
from ..priors._units import Response

MAX_LOG_OFFSET = 100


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

    def log_rate(self) -> float:
        """The log of the mean outcome for each unit of exposure. If every outcome is
        0, half an event stands in."""
        exposure = np.log(self.count)
        if self.offset is not None:
            if max(self.offset.max(), -self.offset.min()) > MAX_LOG_OFFSET:
                raise ValueError(
                    f"offset_column has values beyond {MAX_LOG_OFFSET} in size. With a "
                    "log link it must hold the logarithm of the exposure."
                )
            exposure = logsumexp(self.offset, b=self.weight)
        return float(np.log(self.total(self.y) or 0.5) - exposure)


@dataclass
class Model:
    """A likelihood, with outcomes and offsets as it takes them.

    `intercepts` are standardised, and near the best if every coefficient is 0.
    """

    likelihood: Likelihood
    y: np.ndarray
    offset: np.ndarray | None
    intercepts: np.ndarray | float = 0.0
    response: Response = field(default_factory=Response)
