"""Columns of group labels: taken out of X, and turned into codes."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.validation import validate_data

from .._checks import column_index
from ..predictive._effects import Indicator
from ._inputs import name_text_column

N_SEEDS = 4096  # new labels share these, which bounds the memory that they take


def find_columns(given: object, names: Sequence[str]) -> list[int]:
    listed = given if isinstance(given, list | tuple | np.ndarray) else [given]
    columns = [column_index(column, names, "group_columns") for column in listed]
    if len(set(columns)) < len(columns):
        raise ValueError(f"group_columns names a column twice: {given!r}.")
    return columns


def check_names(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    """X as something whose columns can be picked, with its names checked or learned."""
    if not hasattr(X, "columns"):
        kept = (
            None if hasattr(X, "dtype") else object
        )  # a list may mix text and numbers
        X = check_array(X, accept_sparse="csr", dtype=kept, ensure_all_finite=False)
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def separate(
    X: Any, columns: list[int], names: Sequence[str]
) -> tuple[sparse.csr_array, list[np.ndarray]]:
    """X with zeros in those columns, and their labels."""
    others = np.delete(np.arange(len(names)), columns)
    labels = [_labels(_safe_indexing(X, [j], axis=1), names[j]) for j in columns]
    shape = len(labels[0]), len(names)
    if not len(others):
        return sparse.csr_array(shape), labels
    rest = _safe_indexing(X, others.tolist(), axis=1)
    try:
        rest = check_array(
            rest, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
        )
    except (TypeError, ValueError) as error:
        name_text_column(rest, error)
        raise
    rest = sparse.csr_array(rest)
    parts = rest.data, others.astype(np.int32)[rest.indices], rest.indptr
    return sparse.csr_array(parts, shape), labels


def _labels(column: Any, name: str) -> np.ndarray:
    """Numbers or text, in an array that sorts."""
    labels = np.ravel(
        column.toarray() if sparse.issparse(column) else np.asarray(column)
    )
    if not len(labels):
        raise ValueError("X has 0 samples.")
    if labels.dtype == object:
        is_text = np.array([isinstance(label, str) for label in labels])
        labels = labels.astype(str) if is_text.all() else np.array(labels.tolist())
        if labels.dtype == object or is_text.any() != is_text.all():
            labels = np.array([np.nan])
    if labels.dtype.kind in "fM" and np.isnan(labels).any():
        raise ValueError(
            f"Group column {name!r} has a missing label, or mixes text with numbers."
        )
    is_whole = labels.dtype.kind == "f" and float(np.abs(labels).max()) < 2**53
    return labels.astype(np.int64) if is_whole and not (labels % 1).any() else labels


def with_indicators(
    X: sparse.csr_array, labels: list[np.ndarray], known: Sequence[np.ndarray]
) -> tuple[sparse.csr_array, list[Indicator]]:
    """X followed by an indicator for each level that occurs in it."""
    blocks, start = [X], 0
    indicators: list[Indicator] = []
    for factor, (values, levels) in enumerate(zip(labels, known, strict=True)):
        if (values.dtype.kind == "U") != (levels.dtype.kind == "U"):
            raise ValueError(
                f"A group column has labels such as {values[0].item()!r}, but in `fit` "
                f"it had ones such as {levels[0].item()!r}."
            )
        present, codes = np.unique(values, return_inverse=True)
        places = np.searchsorted(levels, present).clip(max=len(levels) - 1)
        is_new = levels[places] != present
        places += start
        places[is_new] = [-_seed(label) for label in present[is_new].tolist()]
        places, merged = np.unique(places, return_inverse=True)
        parts = np.ones(len(codes)), merged[codes], np.arange(len(codes) + 1)
        blocks.append(sparse.csr_array(parts, (len(codes), len(places))))
        indicators += [(factor, place) for place in places.tolist()]
        start += len(levels)
    return sparse.hstack(blocks, format="csr"), indicators


def _seed(label: Any) -> int:
    text = str(float(label) if isinstance(label, int) else label)
    return 1 + crc32(text.encode()) % N_SEEDS
