"""Priors under which most columns matter little, or not at all."""

from dataclasses import dataclass
from inspect import cleandoc

import numpy as np

from .._checks import check_number
from ._families import Prior

DEFAULT_RELEVANT = 5
FEWEST_RELEVANT = 1e-6
WIDEST_SLAB = 1e30  # in standardised units, as is its inverse

PARAMETERS = """n_relevant : float, default=None
    How many columns are expected to matter. None is 5, or half of them if that
    is fewer.
slab_scale : float, default=None
    The prior standard deviation of a coefficient that matters, per spread of its
    column: its standard deviation, or its range if it has two values. None is
    ``min(2.5, 5 / sqrt(n_relevant))``, times the outcome's standard deviation
    in the linear model."""


@dataclass(repr=False, eq=False)
class Selection(Prior):
    n_relevant: float | None = None
    slab_scale: float | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ and cleandoc(cls.__doc__).format(
            PARAMETERS=PARAMETERS
        )

    def _settings(self, n_columns: int, unit: float) -> tuple[float, float]:
        """The odds that a column matters, and the slab's scale over `unit`."""
        expected = self.n_relevant
        if expected is None:
            expected = min(DEFAULT_RELEVANT, n_columns / 2)
        check_number(expected, "prior.n_relevant", FEWEST_RELEVANT, np.inf)
        if expected >= n_columns:
            raise ValueError(
                f"prior.n_relevant is {expected}, but must be below the {n_columns} "
                "columns that there are to select from."
            )
        slab = min(2.5, 5 / np.sqrt(expected))
        if self.slab_scale is not None:
            limits = unit / WIDEST_SLAB, unit * WIDEST_SLAB
            check_number(self.slab_scale, "prior.slab_scale", *limits)
            slab = self.slab_scale / unit
        return expected / (n_columns - expected), slab


class Horseshoe(Selection):
    """The regularised horseshoe, which shrinks most coefficients to near 0.

    A coefficient is normal, with a half-Cauchy scale of its own that is capped
    smoothly at `slab_scale`. The median of those scales is learned, and stored as
    "coef_scale", per standard deviation of a column. It suits the linear, two-class
    logistic, probit and Poisson models.

    Parameters
    ----------
    {PARAMETERS}
    """

    __module__ = "skmcmc.priors"


class SpikeSlab(Selection):
    """A prior under which each coefficient is exactly 0, or else normal.

    Each column is in the model with chance `n_relevant` over the number of columns.
    The fitted estimator has `inclusion_probability_`. It suits the linear, two-class
    logistic, probit and Poisson models.

    Parameters
    ----------
    {PARAMETERS}
    """

    __module__ = "skmcmc.priors"
