"""Dask's arrays and data frames. Dask does all the scheduling."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import meta_nonempty
from scipy import sparse

from .._workers import Workers
from ._base import Store, is_dask

FAN_IN = 8


class DaskStore(Store):
    """`parts` has a delayed tuple for each block of rows: X's, and each other's."""

    def __init__(self, X: Any, *others: Any) -> None:
        if X.ndim != 2:
            raise ValueError(f"X must have two dimensions, but has {X.ndim}.")
        if isinstance(X, da.Array):
            X = X.rechunk({1: -1})
            self.columns = np.ones((1, X.shape[1]), X.dtype)
        else:
            self.columns = meta_nonempty(dd.utils.make_meta(X)).iloc[:1]
        self.X, self.lengths = X, _known_lengths(X)
        if not all(_is_beside(X, other) for other in others if _has_rows(other)):
            self.lengths = _lengths(X)
            others = tuple(_cut(other, self.lengths) for other in others)
        self.others = others  # Dask drops what is persisted with its last reference
        self.parts = _zip(X, *others)

    def _reduce(self, task: Callable, merge: Callable, workers: Workers) -> Any:
        visit, join = _shared(task), _shared(merge)
        found = [visit(number, part) for number, part in enumerate(self.parts)]
        while len(found) > 1:
            found = [join(*found[k : k + FAN_IN]) for k in range(0, len(found), FAN_IN)]
        return workers.on_caller(found[0].compute)

    def lazily(self, function: Callable, example: Any, axis: int) -> Any:
        """A Dask array of function(number, *part), joined along `axis`. `example` is
        what that gives for one row, and if it is a tuple, so is the result."""
        none = _each(lambda values: values.take([], axis), example)
        call = _shared(partial(_unless_empty, function, none))
        found = [call(number, part) for number, part in enumerate(self.parts)]
        if isinstance(example, tuple):
            return tuple(
                self._joined([block[k] for block in found], own, axis)
                for k, own in enumerate(example)
            )
        return self._joined(found, example, axis)

    def _joined(self, found: list, example: np.ndarray, axis: int) -> da.Array:
        before, after = example.shape[:axis], example.shape[axis + 1 :]
        blocks = [
            da.from_delayed(block, (*before, n, *after), example.dtype)
            for block, n in zip(found, self.lengths, strict=True)
        ]
        return da.concatenate(blocks, axis, allow_unknown_chunksizes=True)

    def count(self) -> int:
        return sum(_lengths(self.X) if np.isnan(self.lengths).any() else self.lengths)

    def collect(self, first: Callable | None = None) -> list:
        """Each argument, whole and in memory. `first` is applied to X's blocks."""
        call = _shared(partial(_with_first, first))
        found = [part for part in dask.compute(*map(call, self.parts)) if part]
        if not found:
            raise ValueError("X has 0 samples.")
        return [_concatenate(blocks) for blocks in zip(*found, strict=True)]


class _Sealed:
    """A function that travels as plain bytes. Dask would leave its arrays inside the
    message that brought them, at addresses that compiled code cannot read from."""

    def __init__(self, function: Callable | bytes) -> None:
        self.function = function if callable(function) else cloudpickle.loads(function)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __reduce__(self) -> tuple:
        return _Sealed, (cloudpickle.dumps(self.function, protocol=4),)


def _shared(function: Callable) -> Callable:
    """Delayed calls of a function that is sent to each worker only once."""
    sent = dask.delayed(_Sealed(function), traverse=False)
    return partial(dask.delayed(operator.call), sent)


def _has_rows(values: Any) -> bool:
    return values is not None and not np.isscalar(values)


def _known_lengths(X: Any) -> tuple:
    return X.chunks[0] if isinstance(X, da.Array) else (np.nan,) * X.npartitions


def _lengths(X: Any) -> tuple:
    """They cost a pass, unless Dask knows them."""
    if not np.isnan(known := _known_lengths(X)).any():
        return known
    blocks = np.reshape(X.to_delayed(), (len(known), -1))[:, 0]
    return dask.compute(*(block.shape[0] for block in blocks))


def _is_beside(X: Any, other: Any) -> bool:
    """Whether their blocks match. Of unknown lengths, that is checked when read."""
    return (
        is_dask(other)
        and other.npartitions == X.npartitions
        and np.array_equal(_known_lengths(X), _known_lengths(other), equal_nan=True)
    )


def _cut(values: Any, lengths: tuple) -> Any:
    """As a Dask array with blocks of these lengths."""
    if not _has_rows(values):
        return values
    if isinstance(values, da.Array):
        array = values.copy()
        if np.isnan(array.shape[0]):
            array.compute_chunk_sizes()
    elif is_dask(values):
        array = values.to_dask_array(lengths=True)
    else:
        array = da.from_array(np.asarray(values), -1, name=False)
    if len(array) != sum(lengths):
        raise ValueError(
            f"X has {sum(lengths)} rows, but y or sample_weight has {len(array)}."
        )
    array = array.rechunk((lengths, *array.shape[1:]))
    return array if is_dask(values) else array.persist()  # sent once, not in each pass


def _zip(*arguments: Any) -> list:
    if not any(isinstance(argument, da.Array) for argument in arguments):
        # In one expression: apart, each would repeat any shuffle, in its own order.
        return dd.map_partitions(
            lambda *part: part,
            *arguments,
            meta=(None, object),
            enforce_metadata=False,
            align_dataframes=False,
            transform_divisions=False,
        ).to_delayed()
    blocks = [
        np.ravel(argument.to_delayed(optimize_graph=not isinstance(argument, da.Array)))
        if is_dask(argument)
        else [argument] * arguments[0].npartitions
        for argument in arguments
    ]
    return [dask.delayed(part) for part in zip(*blocks, strict=True)]


def _each(function: Callable, values: Any) -> Any:
    is_tuple = isinstance(values, tuple)
    return tuple(map(function, values)) if is_tuple else function(values)


def _unless_empty(function: Callable, none: Any, number: int, part: tuple) -> Any:
    return function(number, *part) if part[0].shape[0] else none


def _with_first(function: Callable | None, part: tuple) -> tuple | None:
    X, *others = part
    return (function(X) if function else X, *others) if X.shape[0] else None


def _concatenate(blocks: tuple) -> Any:
    if not _has_rows(blocks[0]):
        return blocks[0]
    if isinstance(blocks[0], pd.DataFrame | pd.Series):
        return pd.concat(blocks)
    return (sparse.vstack if sparse.issparse(blocks[0]) else np.concatenate)(blocks)
