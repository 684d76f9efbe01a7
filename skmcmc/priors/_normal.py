"""The normal prior."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._checks import check_flag, check_numbers


class Normal(BaseEstimator):
    """Independent normal priors.

    Parameters
    ----------
    loc : float or array of shape (n_features,), default=0.0
        The mean, in the units of the columns of X.
    scale : float, array of shape (n_features,) or None, default=None
        The standard deviation. None is 1, or with `autoscale` the default rule.
    autoscale : bool, default=False
        Read `scale` per spread of each column: its standard deviation, or its range
        if it has two values. ``Normal(autoscale=True)`` is the estimators' default.
    """

    __module__ = "skmcmc.priors"

    def __init__(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike | None = None,
        autoscale: bool = False,
    ) -> None:
        self.loc = loc
        self.scale = scale
        self.autoscale = autoscale

    @property
    def _is_default(self) -> bool:
        return self.autoscale and self.scale is None

    def _values(
        self, name: str, size: int, default_scale: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """`size` checked locations and scales; `name` is the argument it was."""
        check_flag(self.autoscale, f"{name}.autoscale")
        scale = self.scale
        if scale is None:
            scale = default_scale if self.autoscale else 1.0
        scales = _numbers(scale, f"{name}.scale", size)
        if scales.min() <= 0:
            raise ValueError(f"{name}.scale must be positive, not {self.scale!r}.")
        return _numbers(self.loc, f"{name}.loc", size), scales


def _numbers(value: ArrayLike, name: str, size: int) -> np.ndarray:
    array = check_numbers(value, name)
    if array.shape not in [(), (size,)]:
        raise ValueError(
            f"{name} must be one number or {size} of them, not shape {array.shape}."
        )
    return np.full(size, array)


def check_prior(prior: object, name: str) -> Normal:
    """The prior that the argument means."""
    if prior is None:
        return Normal(autoscale=True)
    if not isinstance(prior, Normal):
        raise ValueError(
            f"{name} must be None or an object from skmcmc.priors, not {prior!r}."
        )
    return prior
