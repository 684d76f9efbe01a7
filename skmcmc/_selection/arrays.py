"""The data, laid out so that one column is quick to read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels import Likelihood, build
from .._kernels.base import PANEL_ROWS, aligned_zeros
from .._target.columns import Columns
from .._target.design import Design

# A sparse column is centred, as it is read, if it has more than this share of the rows.
# An emptier one is little correlated with the intercept.
FULL = 0.25
BLOCK_ENTRIES = 2**20


@dataclass
class Arrays:
    """The directions in which a chain moves the predictor: the intercept's, if there is
    one, and then the standardised columns. Rows are padded with zeros to whole panels.

    Dense `values` have a direction in each row. Sparse ones are CSC, with `rows`
    and `ends`, and direction j is that column less centre[j] * ones. A unit step along
    j moves the intercept, where its prior applies, by lean[j].

    The linear model has no `likelihood`, `y` or `weight`: its rows are scaled by the
    roots of their weights, and `offset` is minus the outcome.
    """

    n_rows: int
    values: np.ndarray
    rows: np.ndarray | None
    ends: np.ndarray | None
    centre: np.ndarray
    ones: np.ndarray
    squares: np.ndarray  # each direction's weighted sum of squares
    lean: np.ndarray
    likelihood: Likelihood | None
    y: np.ndarray | None
    weight: np.ndarray | None
    offset: np.ndarray

    def products(self, chosen: np.ndarray) -> np.ndarray:
        """The weighted products of a few directions, a row each, with all of them."""
        weight = 1.0 if self.weight is None else self.weight
        if self.rows is None:
            return (self.values[chosen] * weight) @ self.values.T
        shape = len(self.centre), len(self.ones)
        matrix = sparse.csr_array((self.values, self.rows, self.ends), shape)
        sums, total = matrix @ (self.ones * weight), self.ones @ (self.ones * weight)
        few = sparse.csr_array(matrix[chosen].multiply(weight))
        return (
            (matrix @ few.T).T.toarray()
            - np.outer(self.centre[chosen], sums - total * self.centre)
            - np.outer(sums[chosen], self.centre)
        )


def lay_out(
    design: Design, columns: Columns, shift: np.ndarray, factor: np.ndarray, first: int
) -> Arrays:
    """Columns with a `factor` of 0 are left out. `first` is 1 for an intercept, whose
    prior applies at `shift`."""
    n, live = design.n_rows, np.flatnonzero(factor)
    linear = isinstance(design.likelihood, build.Gaussian)
    weight = np.ones(n) if design.weight is None else design.weight
    ones = np.sqrt(weight) if linear else np.ones(n)
    X: Any = design.X
    mean, sd = columns.mean[live], columns.sd[live]
    centre, factor = mean * first, factor[live]
    rows = ends = None
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        X = (X if design.index is None else X[design.index])[:, live].tocsc()
        X.sum_duplicates()
        counts = np.diff(X.indptr)
        centre *= counts > FULL * n
        column, rows = (
            np.repeat(np.arange(len(live)), counts),
            X.indices.astype(np.int32),
        )
        ends = np.r_[[0] * first, X.indptr].astype(np.int64)
        values = X.data * factor[column] * ones[rows]
        squares = weight.sum() * (np.hypot(sd, mean - centre) * factor) ** 2
    else:
        values, squares = _padded(ones, first + len(live)), np.empty(len(live))
        size = max(BLOCK_ENTRIES // n, 8)
        for start in range(0, len(live), size):
            part = slice(start, start + size)
            block = X[:, live[part]][
                slice(None) if design.index is None else design.index
            ]
            block = (block - centre[part]) * factor[part]
            squares[part] = weight @ block**2
            values[first:][part, :n] = block.T * ones
    offset = np.zeros(n) if design.offset is None else design.offset
    return Arrays(
        n,
        values,
        rows,
        ends,
        centre=np.r_[[-1.0] * first, centre * factor],
        ones=_padded(ones)[0],
        squares=np.r_[[weight.sum()] * first, squares],
        lean=np.r_[[1.0] * first, (shift[live] - centre) * factor],
        likelihood=None if linear else design.likelihood,
        y=None if linear else _padded(design.y)[0],
        weight=None if linear or design.weight is None else _padded(weight)[0],
        offset=_padded((offset - design.y) * ones if linear else offset)[0],
    )


def _padded(values: np.ndarray, n_copies: int = 1) -> np.ndarray:
    out = aligned_zeros((n_copies, -(-len(values) // PANEL_ROWS) * PANEL_ROWS))
    out[:, : len(values)] = values
    return out
