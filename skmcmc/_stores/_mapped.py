"""A memory-mapped array, whose blocks the fit's own threads read."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from .._workers import Workers
from ._base import Store

BLOCK_ROWS = 2**18
MANY_ROWS = 2**20  # with fewer, what a fit keeps for each row is no burden
GROUP = 32  # blocks whose results are held at once


def is_large_map(X: object) -> bool:
    return isinstance(X, np.memmap) and X.ndim == 2 and len(X) > MANY_ROWS


class MappedStore(Store):
    def __init__(self, X: np.ndarray, y: Any, weight: Any) -> None:
        self.arrays = [a if np.ndim(a) == 0 else np.asarray(a) for a in (X, y, weight)]
        check_consistent_length(*(a for a in self.arrays if np.ndim(a)))
        self.columns = X[:1]

    def _reduce(self, task: Callable, merge: Callable, workers: Workers) -> Any:
        def visit(number: int) -> Any:
            rows = slice(number * BLOCK_ROWS, (number + 1) * BLOCK_ROWS)
            return task(number, [a[rows] if np.ndim(a) else a for a in self.arrays])

        numbers, found = range(-(-len(self.arrays[0]) // BLOCK_ROWS)), None
        for first in numbers[::GROUP]:
            found = merge(found, *workers.map(visit, numbers[first : first + GROUP]))
        return found
