"""Data that are not in memory: where their blocks are, and how a pass gets to them.

`_dask.py` is imported only once a Dask collection has been seen.
"""

from typing import TYPE_CHECKING, Any

from ._base import MAX_HELD, Part, Store, check_held, is_dask
from ._mapped import MappedStore, is_large_map

if TYPE_CHECKING:
    from ._dask import DaskStore

__all__ = [
    "MAX_HELD",
    "Part",
    "Store",
    "check_held",
    "in_memory",
    "is_dask",
    "is_large_map",
    "open_dask",
    "open_store",
]


def open_dask(X: Any, *others: Any) -> "DaskStore":
    from ._dask import DaskStore

    return DaskStore(X, *others)


def open_store(X: Any, y: Any, weight: Any) -> Store:
    return open_dask(X, y, weight) if is_dask(X) else MappedStore(X, y, weight)


def in_memory(X: Any, *others: Any, cause: str) -> list:
    """If X is Dask's, the arguments are computed, unless they are too large."""
    if not is_dask(X):
        return [X, *others]
    store = open_dask(X, *others)
    check_held(store.count(), store.columns.shape[1], cause)
    return store.collect()
