"""Checks of the data that users pass, with errors that name the cause."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._checks import as_weights
from .._target.columns import Columns

MAX_VALUE = 1e140  # and the inverse is the least spread: squares must stay finite
MAX_TOTAL_WEIGHT = 1e12
# A row lies within sqrt(total / weight) sds of the mean, so its square fits in float32.
LEAST_WEIGHT = 1e-24
MAX_SPARSE_SIDE = 2**31 - 1  # a stored entry's row or column is kept in 32 bits
STANDARDISED = 1e-5  # how near to 0 and 1 a scaler leaves a mean and an sd


def read(estimator: BaseEstimator, X: Any, *y: Any, reset: bool, **options: Any) -> Any:
    """scikit-learn's validation, less its pass over X to look for NaN."""
    options = {"dtype": [np.float64, np.float32], "accept_sparse": True} | options
    try:
        return validate_data(
            estimator, X, *y, reset=reset, ensure_all_finite=False, **options
        )
    except (TypeError, ValueError) as error:
        name_text_column(X, error)
        raise


def name_text_column(frame: Any, error: Exception) -> None:
    for name in getattr(frame, "columns", ()):
        try:
            np.asarray(frame[name], dtype=np.float64)
        except TypeError, ValueError:
            raise ValueError(
                f"Column {name!r} of X is not numeric ({error}). Encode it first, for "
                "instance with OneHotEncoder, and fill in any missing values."
            ) from error


def readable(X: Any) -> Any:
    """X as the compiled code can read it in place. The user's is never changed."""
    if not sparse.issparse(X):
        return X
    if max(X.shape) > MAX_SPARSE_SIDE:
        raise ValueError(
            f"A sparse X is limited to {MAX_SPARSE_SIDE} rows and as many columns, "
            f"but its shape is {X.shape}."
        )
    X = sparse.csr_array(X, dtype=np.float64)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def read_numbers(y: np.ndarray) -> np.ndarray:
    """A regressor's outcomes."""
    try:
        y = y.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y is not numeric ({error}).") from error
    if not (y.min() >= -MAX_VALUE and y.max() <= MAX_VALUE):
        raise ValueError(f"y contains NaN, or a value beyond {MAX_VALUE:g} in size.")
    return y


def read_offset(X: Any, column: int | None, names: list[str]) -> np.ndarray | None:
    if column is None:
        return None
    offset = X[:, [column]].toarray() if sparse.issparse(X) else X[:, column]
    offset = offset.astype(np.float64).ravel()
    check_values(offset[:, None], lambda: [names[column]])
    return offset


def powers(offset: np.ndarray | None) -> np.ndarray:
    """The sums of its powers 0, 1 and 2."""
    if offset is None:
        return np.zeros(3)
    return np.array([len(offset), offset.sum(), np.square(offset).sum()])


def check_unscaled(offset_powers: np.ndarray, column: object) -> None:
    n, total, squares = offset_powers
    if n > 2 and abs(total / n) < STANDARDISED:
        sds = np.sqrt(squares / np.array([n, n - 1]))
        if np.abs(sds - 1).min() < STANDARDISED:
            raise ValueError(
                f"offset_column {column!r} has mean 0 and sd 1: it has been "
                "standardised, and a coefficient of 1 no longer suits it. Pass it "
                "through unscaled, with ColumnTransformer's 'passthrough'."
            )


def check_values(X: Any, find_names: Callable[[], list[str]]) -> None:
    """Refuse NaN, infinity and enormous values."""
    values = X.data if sparse.issparse(X) else X
    if values.dtype.kind != "f" or not values.size:
        return
    if values.min() >= -np.float64(MAX_VALUE) and values.max() <= np.float64(MAX_VALUE):
        return
    if sparse.issparse(X):
        row = X.tocoo().row[np.argmin(np.abs(values, dtype=float) <= MAX_VALUE)]
        X = X[[row]].toarray()
    names = find_names()
    extent = np.maximum(-X.min(axis=0), X.max(axis=0), dtype=np.float64)
    column = int(np.argmin(extent <= MAX_VALUE))
    if np.isnan(extent[column]):
        problem = "NaN. Drop or impute missing values first"
    elif np.isinf(extent[column]):
        problem = "infinity"
    else:
        problem = f"a value beyond {MAX_VALUE:g} in size"
    raise ValueError(f"Column {names[column]!r} of X contains {problem}.")


def check_range(columns: Columns, X: Any, names: list[str]) -> None:
    """`check_values`, with X read only to name the cause."""
    if not np.abs([columns.low, columns.high, columns.mean]).max() <= MAX_VALUE:
        check_values(X, lambda: names)


def check_spread(columns: Columns, names: list[str]) -> None:
    tiny = (columns.high > columns.low) & (columns.sd < 1 / MAX_VALUE)
    if tiny.any():
        raise ValueError(
            f"Column {names[tiny.argmax()]!r} of X varies, but with a weighted "
            f"standard deviation below {1 / MAX_VALUE:g}. Rescale it."
        )


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    """The weights of all the rows, or None if they are all 1."""
    weight = read_weights(sample_weight, n_rows)
    if weight is not None:
        check_total(weight.sum(), int(np.count_nonzero(weight)))
    return weight


def read_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    """Those of some rows, with 0 for any that are negligible."""
    if sample_weight is None:
        return None
    weight = as_weights(sample_weight, n_rows)
    if weight.max() > MAX_TOTAL_WEIGHT:
        check_total(weight.max(), 1)
    if weight.min() < LEAST_WEIGHT:
        weight = np.where(weight < LEAST_WEIGHT, 0, weight)
    return None if (weight == 1).all() else weight


def check_total(weight: float, n_rows: int) -> None:
    """Of the rows whose weights are not 0."""
    if not n_rows:
        raise ValueError(
            f"Every sample_weight is zero, or below {LEAST_WEIGHT:g}, so there are no "
            "rows to fit. A weight counts repeats of its row."
        )
    if weight > MAX_TOTAL_WEIGHT:
        raise ValueError(
            f"sample_weight sums to more than the limit of {MAX_TOTAL_WEIGHT:g} rows."
        )
    if abs(weight - 1) < 0.01 and n_rows > 1:
        warnings.warn(
            "sample_weight sums to about 1, so all the data count as one row. A weight "
            "counts repeats of its row: multiply the weights by the number of rows.",
            stacklevel=5,
        )
