"""New rows, taken a block at a time so that draws x rows is never held at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from .. import _workers
from .._checks import as_weights
from .families import Family

BLOCK_ENTRIES = 2**18
LEAST_BLOCK_ROWS = 16  # fewer would spend their time in reading the draws
THIN = 32  # zeros for each stored entry
MAX_RESULT_BYTES = 2**32

Index = slice | np.ndarray


def _blocks(n_rows: int, entries_per_row: int) -> list[slice]:
    size = max(BLOCK_ENTRIES // entries_per_row, LEAST_BLOCK_ROWS)
    return [slice(first, first + size) for first in range(0, n_rows, size)]


@dataclass
class Rows:
    """X, an array of any layout and numeric type or a CSR matrix, under a family."""

    X: Any
    family: Family
    n_jobs: int | None

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def is_thin(self) -> bool:
        """Whether rows are mostly zeros, and so stay sparse."""
        n, p = self.X.shape
        return sparse.issparse(self.X) and p > 2 * THIN and self.X.nnz * THIN < n * p

    @property
    def width(self) -> int:
        """The entries that `read` gives for a row."""
        return 1 + (self.X.nnz // len(self) if self.is_thin else self.X.shape[1])

    def read(self, index: Index) -> Any:
        """Some rows after a column of ones, with the same layout whatever X has."""
        values = self.X[index]
        if self.is_thin:
            ones = sparse.csr_array(np.ones((values.shape[0], 1)))
            return sparse.hstack([ones, sparse.csr_array(values)], format="csr")
        rows = np.empty((values.shape[0], 1 + values.shape[1]))
        rows[:, 0] = 1
        rows[:, 1:] = values.toarray() if sparse.issparse(values) else values
        return rows

    def each(
        self,
        task: Callable[[Index, Any], None],
        effort: int,
        only: np.ndarray | None = None,
    ) -> None:
        """Call task(index, values) on blocks of all rows, or of `only` some, sized for
        `effort` entries a row."""

        def run(block: slice) -> None:
            index: Index = block if only is None else only[block]
            task(index, self.read(index))

        blocks = _blocks(len(self if only is None else only), effort)
        if len(blocks) == 1:
            run(blocks[0])
        elif blocks:
            _workers.run(lambda workers: workers.map(run, blocks), self.n_jobs)

    @property
    def _n_means(self) -> int:
        return self.family.n_draws * prod(self.family.mean_shape)

    def __iter__(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Each block, in order, with its linear predictor."""
        for block in _blocks(len(self), self._n_means):
            yield block, self.family.linear(self.read(block))

    def fill(
        self,
        out: np.ndarray,
        function: Callable[..., np.ndarray],
        *columns: np.ndarray,
        only: np.ndarray | None = None,
    ) -> np.ndarray:
        """Set every row of `out`, or `only` some, to function(eta, *columns)."""

        def task(index: Index, values: Any) -> None:
            eta = self.family.linear(values)
            out[index] = function(eta, *(column[index, None] for column in columns))

        self.each(task, self._n_means, only)
        return out

    def map(
        self,
        function: Callable[..., np.ndarray],
        *columns: np.ndarray,
        shape: tuple[int, ...] = (),
    ) -> np.ndarray:
        """`fill` a new array, in which each row has this shape."""
        return self.fill(np.empty((len(self), *shape)), function, *columns)

    def empty_draws(self, *shape: int, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Room for a result with draws first, as a view that has them last."""
        shape = (self.family.n_draws, len(self), *shape)
        if (size := prod(shape) * np.dtype(dtype).itemsize) > MAX_RESULT_BYTES:
            raise ValueError(
                f"{shape[0]} draws for {shape[1]} rows would take {size / 2**30:.1f} "
                f"GiB, and the limit is {MAX_RESULT_BYTES / 2**30:g}. Pass fewer rows "
                "or a smaller n_samples."
            )
        return np.moveaxis(np.empty(shape, dtype), 0, -1)

    def simulate(
        self, rng: np.random.Generator, labels: np.ndarray | None
    ) -> np.ndarray:
        """An outcome for each draw and row. Classes are given as their `labels`."""
        out = self.empty_draws(dtype=np.float64 if labels is None else labels.dtype)
        key = rng.integers(2**63)

        def outcomes(eta: np.ndarray, places: np.ndarray) -> np.ndarray:
            # Each block has its own stream, so threads change nothing.
            found = self.family.simulate(
                eta, np.random.default_rng([key, places[0, 0]])
            )
            return found if labels is None else labels[found]

        return self.fill(out, outcomes, np.arange(len(self))).T


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """Weights for an average over rows."""
    if sample_weight is None:
        return np.ones(n_rows)
    weight = as_weights(sample_weight, n_rows)
    if not 0 < weight.sum() < np.inf:
        raise ValueError(
            f"sample_weight must have a positive sum, but sums to {weight.sum():g}."
        )
    return weight
