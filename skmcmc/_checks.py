"""Checks of single arguments, shared by estimators, priors and samplers."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state

Seed = int | np.random.Generator | np.random.RandomState | None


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


def check_numbers(value: ArrayLike, name: str) -> np.ndarray:
    """The value as a float64 array, all of it finite."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite and numeric, not {value!r}.")
    return array.astype(np.float64)


def as_weights(sample_weight: ArrayLike, n_rows: int) -> np.ndarray:
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weight = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weight.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weight.shape}, but X has {n_rows} rows."
        )
    if weight.min() < 0:
        raise ValueError("Negative values in sample_weight: a weight counts repeats.")
    return weight


def column_index(column: object, names: Sequence[str], argument: str) -> int:
    """The position of a column that is given by name or by index."""
    if isinstance(column, str) and column in names:
        return names.index(column)
    is_index = isinstance(column, int | np.integer) and not isinstance(column, bool)
    if is_index and -len(names) <= column < len(names):  # type: ignore[operator]
        return int(column) % len(names)  # type: ignore[call-overload]
    raise ValueError(
        f"{argument} names {column!r}, which is not the name or index of one of the "
        f"{len(names)} columns {list(names[:8])}. After a transformer, names survive "
        "only with set_output(transform='pandas')."
    )


def seed_sequence(random_state: Seed) -> np.random.SeedSequence:
    """Entropy from anything that scikit-learn takes as a seed, or a Generator."""
    if isinstance(random_state, Integral):
        if random_state < 0:
            raise ValueError(
                f"random_state must not be negative, but is {random_state}."
            )
        return np.random.SeedSequence(int(random_state))
    if not isinstance(random_state, np.random.Generator):
        random_state = check_random_state(random_state)
    return np.random.SeedSequence(list(random_state.bytes(16)))  # type: ignore[union-attr]
