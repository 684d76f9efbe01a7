"""The user's matrix, read in place, a block of standardised rows at a time."""

cimport numpy as cnp
from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from .._kernels.base cimport BLOCK, PANEL, Batch, Likelihood, padded, prefetch

import numpy as np
from scipy import sparse

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros

cnp.import_array()

cdef enum:
    MAX_CHUNKS = 64
    LEAST_CHUNK_ENTRIES = 65536


cdef class Block:
    """One thread's room for up to BLOCK rows, `n` of them filled.

    `eta`, `slope` and `curvature` have room for a plane for each predictor.
    """

    def __init__(self, Py_ssize_t n_columns, Py_ssize_t n_rows=BLOCK,
                 Py_ssize_t n_predictors=1):
        n_rows = padded(min(n_rows, BLOCK))
        self.storage = aligned_zeros((2 * n_columns + 3 * n_predictors + 3, n_rows))
        self.panels = <double*>cnp.PyArray_DATA(self.storage)
        self.spare = self.panels + n_columns * n_rows
        self.y = self.spare + n_columns * n_rows
        self.weight = self.y + n_rows
        self.offset = self.weight + n_rows
        self.eta = self.offset + n_rows
        self.slope = self.eta + n_predictors * n_rows
        self.curvature = self.slope + n_predictors * n_rows


cdef inline const void* data(array):
    return NULL if array is None else cnp.PyArray_DATA(array)


cdef inline contiguous(array, dtype):
    return None if array is None else np.require(array, dtype, ["C", "A", "E"])


cdef inline void copy_rows(
    const floating** rows, Py_ssize_t stride, Py_ssize_t d, const double* shift,
    const double* factor, double* out
) noexcept nogil:
    # Eight rows at a time, so that their addresses stay in registers. Meanwhile the
    # next panel's rows are prefetched, a cache line for every eight entries copied.
    cdef const floating* group[8]
    cdef const floating** ahead
    cdef double by, times
    cdef Py_ssize_t first, i, j
    for first from 0 <= first < PANEL by 8:
        ahead = rows + PANEL + first
        for i in range(8):
            group[i] = rows[first + i]
            prefetch(ahead[i])
            prefetch(ahead[i] + (d - 1) * stride)
        for j in range(d):
            prefetch(ahead[j & 7] + j * stride)
            by, times = shift[j], factor[j]
            for i in range(8):
                out[j * PANEL + first + i] = (group[i][j * stride] - by) * times


cdef class Design:
    """Rows (1, (X[index] - shift) * factor), with their outcomes and weights.

    X is float32 or float64 in any layout, or a float64 CSR matrix with no
    repeated entries, and is copied only if misaligned. The leading 1 is there only with
    `intercept`. `y`, `weight` and `offset` have an entry for each row that `index`
    picks; None means no outcomes, unit weights, no offset, or every row.
    Passes hold the likelihood's own parameters at `extra`.

    A point has a coefficient for each column, for one predictor after another.
    """

    def __init__(self, X, y, Likelihood likelihood, weight=None, index=None,
                 shift=None, factor=None, bint intercept=False, offset=None,
                 extra=None):
        X = X if sparse.issparse(X) else np.require(X, requirements=["A"])
        self.X, self.likelihood, self.kernels = X, likelihood, KERNELS
        self.y = contiguous(y, np.float64)
        self.weight = contiguous(weight, np.float64)
        self.offset = contiguous(offset, np.float64)
        self.extra = contiguous(extra, np.float64)
        self.index = contiguous(index, np.int64)
        self.shift = contiguous(np.zeros(X.shape[1]) if shift is None else shift, float)
        self.factor = contiguous(
            np.ones(X.shape[1]) if factor is None else factor, float
        )
        self.intercept = intercept
        self.n_rows = X.shape[0] if index is None else len(index)
        self.n_columns = X.shape[1] + intercept
        self.n_predictors = 1 if likelihood is None else likelihood.n_predictors
        self.n_parameters = self.n_predictors * self.n_columns
        if sparse.issparse(X):
            self.structure = (
                contiguous(X.data, np.float64), contiguous(X.indices, np.int32),
                contiguous(X.indptr, np.int64),
            )
            self.entries = <const char*>data(self.structure[0])
            self.columns = <const int32_t*>data(self.structure[1])
            self.row_starts = <const int64_t*>data(self.structure[2])
        else:
            self.single = X.dtype == np.float32
            self.row_stride = X.strides[0]
            self.column_stride = X.strides[1] // X.itemsize
            self.entries = <const char*>data(X)
        self.outcomes = <const double*>data(self.y)
        self.weights = <const double*>data(self.weight)
        self.offsets = <const double*>data(self.offset)
        self.extras = <const double*>data(self.extra)
        self.sources = <const int64_t*>data(self.index)
        self.shifts = <const double*>data(self.shift)
        self.factors = <const double*>data(self.factor)

    def _arguments(self):
        return {
            "X": self.X, "y": self.y, "likelihood": self.likelihood,
            "weight": self.weight, "index": self.index, "shift": self.shift,
            "factor": self.factor, "intercept": self.intercept, "offset": self.offset,
            "extra": self.extra,
        }

    def __reduce__(self):
        return Design, tuple(self._arguments().values())

    def replace(self, **changes):
        return Design(**{**self._arguments(), **changes})

    def reduce(self, task, merge, workers):
        """As for Blocks, of which this is the only one."""
        return task(self, workers)

    def without_rows(self):
        return self.take(np.empty(0, np.int64))

    def take(self, rows, share=None):
        """Some of the rows; each weight is divided by the `share` it was kept with."""
        weight = None if self.weight is None else self.weight[rows]
        if share is not None:
            weight = (1.0 if weight is None else weight) / share
        return self.replace(
            y=self.y[rows], weight=weight,
            offset=None if self.offset is None else self.offset[rows],
            index=rows if self.index is None else self.index[rows],
        )

    def chunks(self):
        """Ranges of rows for threads. They depend on the shape alone, so sums do."""
        cdef Py_ssize_t size = max(
            self.n_rows // MAX_CHUNKS,
            LEAST_CHUNK_ENTRIES // self.n_parameters,
            4 * self.n_parameters * self.n_predictors,
        )
        size = (size // BLOCK + 1) * BLOCK
        return [
            range(first, min(first + size, self.n_rows))
            for first in range(0, self.n_rows, size)
        ]

    cdef void load_panel(self, const int64_t* rows, Block block,
                         Py_ssize_t at) noexcept nogil:
        """Put PANEL rows, in any order, into the block from its row `at`.

        `rows` goes on to name the PANEL rows that will be wanted next.
        """
        cdef const char* starts[2 * PANEL]
        cdef double* out = block.panels + at * self.n_columns
        cdef Py_ssize_t d = self.n_columns - self.intercept, i, row
        for i in range(2 * PANEL):
            row = self.sources[rows[i]] if self.sources else rows[i]
            starts[i] = self.entries + row * self.row_stride
        for i in range(PANEL):
            block.y[at + i] = self.outcomes[rows[i]] if self.outcomes else 0.0
            block.weight[at + i] = self.weights[rows[i]] if self.weights else 1.0
        if self.offsets:
            for i in range(PANEL):
                block.offset[at + i] = self.offsets[rows[i]]
        if self.intercept:
            for i in range(PANEL):
                out[i] = 1.0
            out += PANEL
        if self.row_starts:
            self.scatter(rows, out)
        elif self.single:
            copy_rows(<const float**>starts, self.column_stride, d, self.shifts,
                      self.factors, out)
        else:
            copy_rows(<const double**>starts, self.column_stride, d, self.shifts,
                      self.factors, out)

    cdef void scatter(self, const int64_t* rows, double* out) noexcept nogil:
        cdef const double* values = <const double*>self.entries
        cdef Py_ssize_t i, j, k, row
        cdef double zero
        for j in range(self.n_columns - self.intercept):
            zero = (0 - self.shifts[j]) * self.factors[j]
            for i in range(PANEL):
                out[j * PANEL + i] = zero
        for i in range(PANEL):
            row = self.sources[rows[i]] if self.sources else rows[i]
            for k in range(self.row_starts[row], self.row_starts[row + 1]):
                j = self.columns[k]
                out[j * PANEL + i] = (values[k] - self.shifts[j]) * self.factors[j]

    cdef void load(self, Py_ssize_t first, Py_ssize_t n, Block block) noexcept nogil:
        """Load n consecutive rows. Padding repeats the last, with weight 0."""
        cdef int64_t rows[2 * PANEL]
        cdef Py_ssize_t at, i
        block.n = padded(n)
        for at from 0 <= at < n by PANEL:
            for i in range(PANEL):
                rows[i] = first + min(at + i, n - 1)
                rows[PANEL + i] = min(first + at + PANEL + i, self.n_rows - 1)
            self.load_panel(rows, block, at)
        for i in range(n, block.n):
            block.weight[i] = 0.0

    cdef void predict(self, Block block, const double* point,
                      double* out) noexcept nogil:
        """The loaded rows' linear predictors."""
        self.kernels.multiply(
            block.panels, block.n, self.n_columns, point, self.n_predictors,
            block.offset if self.offsets else NULL, out,
        )

    cdef Batch batch(self, Block block) noexcept nogil:
        return Batch(block.n, block.eta, block.y, block.weight, self.extras)
