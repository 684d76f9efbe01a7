"""Priors under which parameters are independent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import cleandoc
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._checks import check_flag, column_index
from .._target.penalty import Kind
from .._target.prior import factors

Bounds = ArrayLike | Mapping[str | int, float] | None

BOUNDS = """lower, upper : float, array or dict, default=None
    Cut the density off. A dict maps the names or indices of some columns to their
    bounds; an array has -inf or inf for a column with none."""
LOCATION_SCALE = f"""loc : float or array of shape (n_features,), default=0.0
    The centre, in the units of the columns of X.
scale : float, array of shape (n_features,) or None, default=None
    None is 1, or with `autoscale` the default rule.
autoscale : bool, default=False
    Read `scale` per spread of each column: its standard deviation, or its range
    if it has two values. For sigma, per standard deviation of the outcome.
{BOUNDS}"""


@dataclass
class Slot:
    """The argument that a prior was passed as, and the parameters that it covers."""

    name: str
    shape: tuple[int, ...]
    columns: Sequence[str] = ()

    def numbers(self, prior: object, key: str, positive: bool = False) -> np.ndarray:
        """One of the prior's settings, for each parameter."""
        value = getattr(prior, key)
        array = self._spread(value, key)
        if not np.isfinite(array).all():
            raise ValueError(f"{self.name}.{key} must be finite, not {value!r}.")
        if positive and array.min() <= 0:
            raise ValueError(f"{self.name}.{key} must be positive, not {value!r}.")
        return array

    def bounds(self, value: Bounds, key: str, none: float) -> np.ndarray:
        if isinstance(value, Mapping):
            listed: list[Any] = [none] * len(self.columns)
            for column, bound in value.items():
                listed[column_index(column, self.columns, f"{self.name}.{key}")] = bound
            value = listed
        return self._spread(none if value is None else value, key)

    def _spread(self, value: Any, key: str) -> np.ndarray:
        array = np.asarray(value)
        if array.dtype.kind not in "iuf":
            raise ValueError(f"{self.name}.{key} must be numeric, not {value!r}.")
        if array.shape not in [(), self.shape[-1:], self.shape]:
            raise ValueError(
                f"{self.name}.{key} must be one number or {self.shape[-1]} of them, "
                f"not shape {array.shape}."
            )
        return array.astype(np.float64)


class Prior(BaseEstimator):
    """The base class of every prior."""

    __module__ = "skmcmc.priors"


@dataclass(repr=False, eq=False)
class Independent(Prior):
    lower: Bounds = field(default=None, kw_only=True)
    upper: Bounds = field(default=None, kw_only=True)

    _kind: ClassVar[Kind]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ and cleandoc(cls.__doc__).format(**globals())

    @property
    def _is_default(self) -> bool:
        """Whether its scale follows the default rule."""
        return False

    def _factors(self, slot: Slot, rule: float, per_spread: ArrayLike) -> np.ndarray:
        """Its checked factors, in the user's units. With autoscale, a scale is
        multiplied by `per_spread`, and one that is not given is `rule`."""
        lower = slot.bounds(self.lower, "lower", -np.inf)
        upper = slot.bounds(self.upper, "upper", np.inf)
        if not (lower < upper).all():
            raise ValueError(f"{slot.name}.lower must be below {slot.name}.upper.")
        settings = self._settings(slot, rule, per_spread)
        return factors(slot.shape, self._kind, lower=lower, upper=upper, **settings)

    def _settings(self, slot: Slot, rule: float, per_spread: ArrayLike) -> dict:
        return {}


class LocationScale(Independent):
    loc: ArrayLike
    scale: Any
    autoscale: bool

    @property
    def _is_default(self) -> bool:
        return self.autoscale and self.scale is None

    def _settings(self, slot: Slot, rule: float, per_spread: ArrayLike) -> dict:
        check_flag(self.autoscale, f"{slot.name}.autoscale")
        learned = isinstance(self.scale, Prior)
        if learned and (self._kind != Kind.NORMAL or slot.name != "prior"):
            raise ValueError(
                f"{slot.name}.scale must be numeric: only a Normal passed as `prior` "
                "can learn its scale."
            )
        scale: Any = rule if self._is_default else 1.0
        if self.scale is not None and not learned:
            scale = slot.numbers(self, "scale", positive=True)
        return {
            "loc": slot.numbers(self, "loc"),
            "scale": scale * per_spread if self.autoscale else scale,
            "learned": learned,
        }


@dataclass(repr=False, eq=False)
class Normal(LocationScale):
    """Normal priors. ``Normal(autoscale=True)`` is the default for coefficients.

    `scale` is the standard deviation. It may itself be a prior, as in
    ``Normal(0, Exponential(1))``: then all coefficients share one scale, which is
    learned and stored as "coef_scale".

    Parameters
    ----------
    {LOCATION_SCALE}
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.NORMAL

    loc: ArrayLike = 0.0
    scale: ArrayLike | Prior | None = None
    autoscale: bool = False


@dataclass(repr=False, eq=False)
class Laplace(LocationScale):
    """Laplace priors, with density exp(-abs(value - loc) / scale): the lasso's.

    Parameters
    ----------
    {LOCATION_SCALE}
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.LAPLACE

    loc: ArrayLike = 0.0
    scale: ArrayLike | None = None
    autoscale: bool = False


@dataclass(repr=False, eq=False)
class StudentT(LocationScale):
    """Student-t priors, whose heavy tails let the data overrule them.

    Parameters
    ----------
    df : float or array of shape (n_features,), default=3.0
        Degrees of freedom; 1 is the Cauchy.
    {LOCATION_SCALE}
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.STUDENT

    df: ArrayLike = 3.0
    loc: ArrayLike = 0.0
    scale: ArrayLike | None = None
    autoscale: bool = False

    def _settings(self, slot: Slot, rule: float, per_spread: ArrayLike) -> dict:
        shape = slot.numbers(self, "df", positive=True)
        return super()._settings(slot, rule, per_spread) | {"shape": shape}


@dataclass(repr=False, eq=False)
class Flat(Independent):
    """A constant density. If the posterior is then improper, `fit` refuses.

    Parameters
    ----------
    {BOUNDS}
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.FLAT


@dataclass(repr=False, eq=False)
class Exponential(Independent):
    """An exponential prior, for a positive parameter.

    Parameters
    ----------
    rate : float, default=1.0
        The inverse of its mean.
    lower, upper : float, default=None
        Cut the density off.
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.GAMMA

    rate: float = 1.0

    def _settings(self, slot: Slot, rule: float, per_spread: ArrayLike) -> dict:
        return {"scale": 1 / slot.numbers(self, "rate", positive=True)}


@dataclass(repr=False, eq=False)
class Gamma(Independent):
    """A gamma prior, with mean shape / rate, for a positive parameter.

    Parameters
    ----------
    shape : float, default=1.0
    rate : float, default=1.0
    lower, upper : float, default=None
        Cut the density off.
    """

    __module__ = "skmcmc.priors"
    _kind = Kind.GAMMA

    shape: float = 1.0
    rate: float = 1.0

    def _settings(self, slot: Slot, rule: float, per_spread: ArrayLike) -> dict:
        return {
            "shape": slot.numbers(self, "shape", positive=True),
            "scale": 1 / slot.numbers(self, "rate", positive=True),
        }


def check_real(prior: object, name: str) -> Independent:
    """The prior that an argument for real parameters means."""
    if prior is None:
        return Normal(autoscale=True)
    if not isinstance(prior, LocationScale | Flat):
        raise ValueError(
            f"{name} must be None, or a Normal, StudentT, Laplace or Flat from "
            f"skmcmc.priors, not {prior!r}. To keep it positive, give that lower=0."
        )
    return prior
