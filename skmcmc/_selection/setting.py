"""A selection prior in standardised units, as the chains take it."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Setting:
    """`slab` has a standard deviation for each direction; the intercept's is infinite.

    The curvatures are the loss's, for one row and with sigma at 1: a bound that holds
    everywhere, and a guess that only steers.
    """

    slab: np.ndarray
    odds: float  # that a column is in the spike and slab's model
    global_scale: float  # of the horseshoe's half-Cauchy, for each unit of sigma
    intercept: np.ndarray  # its factor, or none
    start: float
    level_curvature: float  # a bound for that factor, if it is smooth
    sigma: np.ndarray  # its factor, or none
    n_observations: float
    max_curvature: float
    typical_curvature: float

    @property
    def looseness(self) -> float:
        """About how many reversals the sticky process tests for each that it makes."""
        return float(np.sqrt(self.max_curvature / self.typical_curvature))
