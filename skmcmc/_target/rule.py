"""Which rows are heavy."""

from dataclasses import dataclass

import numpy as np

from .._workers import Workers
from .approximation import measure_rows, row_bounds
from .design import Design
from .held import HeldRows

ROUNDING_MARGIN = 1 + 1e-6


@dataclass
class Rule:
    """All that is needed to bound any row, and to say whether it is heavy."""

    anchor: np.ndarray
    origin: np.ndarray
    basis: np.ndarray
    radius: float
    longest: float
    threshold: float
    loosen: float = 1.0

    def bounds(
        self, design: Design, eta: np.ndarray, norm: np.ndarray, workers: Workers
    ) -> np.ndarray:
        bounds = row_bounds(design, eta, norm, self.radius, workers)
        if self.longest:
            bounds[norm[0, : design.n_rows] > self.longest] = np.inf
        return bounds

    def divide(
        self, lower: np.ndarray, design: Design, workers: Workers
    ) -> tuple[np.ndarray, HeldRows | None]:
        """A block's heavy rows, and its light ones."""
        eta, norm = measure_rows(design, self.anchor, lower * ROUNDING_MARGIN, workers)
        bounds = self.bounds(design, eta, norm, workers)
        bounds *= self.loosen
        heavy = np.flatnonzero(bounds > self.threshold)
        if len(heavy) == design.n_rows:
            return heavy, None
        return heavy, HeldRows(design, self, bounds, norm, heavy)
