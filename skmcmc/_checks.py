"""Checks of single arguments, shared by estimators, priors and samplers."""

from numbers import Integral, Real

import numpy as np


def check_number(
    value: object, name: str, low: float, high: float, whole: bool = False
) -> None:
    """Refuse anything but a number from `low` to `high`; NaN and booleans too."""
    kind = Integral if whole else Real
    if (
        isinstance(value, bool)
        or not isinstance(value, kind)
        or not low <= value <= high  # type: ignore[operator]
    ):
        noun = "an integer" if whole else "a number"
        raise ValueError(
            f"{name} must be {noun} from {low:g} to {high:g}, not {value!r}."
        )


def check_flag(value: object, name: str) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
