"""A sparse design's losses, for samplers."""

from cython cimport floating
from libc.stdint cimport int64_t
from libc.string cimport memset

from ..._kernels.base cimport BLOCK, Batch, padded
from ..._kernels.short cimport add_scaled, dot
from ..rows cimport Rows
from .slices cimport Slices

import numpy as np

from ..._kernels import KERNELS
from .slices import from_runs

PIECE = 512  # columns are cut at every such entry, or a long one would pad its slice


cdef inline void interleave(
    const double* first, const double* second, Py_ssize_t n, floating* out
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[2 * j], out[2 * j + 1] = <floating>first[j], <floating>second[j]


cdef class SparseRows(Rows):
    """The whole losses of a SparseDesign's rows, with x as the coefficients themselves.

    Two chains go together. Rows, and pieces of columns, are in order of length. Given
    the `exact` rows, this is their copy in float32, for forces alone.
    """

    cdef const double[::1] centre, y, weights, offset
    cdef Slices by_row, by_column
    cdef const int64_t[::1] owners  # the column of each piece
    cdef Py_ssize_t d, m, n

    def __init__(self, design, SparseRows exact=None):
        matrix, n = design.matrix, len(design.y)
        self.likelihood, self.kernels = design.likelihood, KERNELS
        self.d, self.m = matrix.shape[1], self.likelihood.n_predictors
        self.n = padded(n)
        self.n_rows, self.n_parameters = n, self.m * self.d
        self.row_length = self.m * (10 + 3 * matrix.nnz // n)
        self.centre, self.set.single = design.centre, exact is not None
        if exact is not None:
            self.y, self.weights, self.offset = exact.y, exact.weights, exact.offset
            self.by_row = exact.by_row.astype(np.float32)
            self.by_column = exact.by_column.astype(np.float32)
            self.owners = exact.owners
            return

        order = np.argsort(np.diff(matrix.indptr), kind="stable")
        self.y, self.weights, self.offset = (
            np.pad(values[order], (0, self.n - n))
            for values in (design.y, design.weight, design.offset)
        )
        matrix = matrix[order]
        ends = matrix.indptr.astype(np.int64)
        self.by_row = from_runs(matrix, ends, np.diff(ends))
        matrix = matrix.tocsc()
        ends = matrix.indptr.astype(np.int64)
        cuts = np.union1d(ends, np.arange(0, matrix.nnz, PIECE))
        order = np.argsort(np.diff(cuts), kind="stable")
        self.by_column = from_runs(matrix, cuts[order], np.diff(cuts)[order])
        self.owners = np.searchsorted(ends, cuts[order], "right") - 1

    cdef Py_ssize_t work_size(self, Py_ssize_t n_chains) noexcept nogil:
        return 2 * self.m * (self.d + self.n + BLOCK + 2) + self.likelihood.n_extras

    cdef void add_potential(self, const double* x, Py_ssize_t stride,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(0, n_chains, 2):
            self.add_pair(x + k * stride, stride, min(2, n_chains - k), work, out + k,
                          NULL)

    cdef void add_force(self, const double* x, Py_ssize_t stride, Py_ssize_t n_chains,
                        double* work, double* out) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(0, n_chains, 2):
            self.add_pair(x + k * stride, stride, min(2, n_chains - k), work, NULL,
                          out + k * stride)

    cdef inline void pair_up(self, const double* first, const double* second,
                             Py_ssize_t n, double* pairs, Py_ssize_t at) noexcept nogil:
        if self.set.single:
            interleave(first, second, n, <float*>pairs + 2 * at)
        else:
            interleave(first, second, n, pairs + 2 * at)

    cdef void add_pair(self, const double* x, Py_ssize_t stride, Py_ssize_t count,
                       double* work, double* potential, double* force) noexcept nogil:
        """Add to the potential or to the force, whichever is not NULL. A lane is one
        predictor of one chain."""
        cdef Py_ssize_t d = self.d, m = self.m, e = self.likelihood.n_extras
        cdef Py_ssize_t first, n, lane, i, k
        cdef double* coefficients = work
        cdef double* slopes = coefficients + 2 * m * d
        cdef double* level = slopes + 2 * m * self.n
        cdef double* total = level + 2 * m
        cdef double* eta = total + 2 * m
        cdef double* extra_slope = eta + 2 * m * BLOCK
        cdef const double* other = x + (count - 1) * stride
        cdef Batch rows
        for k in range(m):
            self.pair_up(x + k * d, other + k * d, d, coefficients + 2 * k * d, 0)
            level[k] = dot(x + k * d, &self.centre[0], d)
            level[m + k] = dot(other + k * d, &self.centre[0], d)
            total[k] = total[m + k] = 0

        for first from 0 <= first < self.n by BLOCK:
            n = min(BLOCK, self.n - first)
            for k in range(m):
                self.by_row.multiply(
                    first, n, coefficients + 2 * k * d, eta + k * n, eta + (m + k) * n
                )
            for lane in range(2 * m):
                for i in range(n):
                    eta[lane * n + i] += self.offset[first + i] - level[lane]
            for k in range(count):
                rows = Batch(n, eta + k * m * n, &self.y[first], &self.weights[first],
                             x + k * stride + m * d)
                if potential:
                    potential[k] += self.likelihood.total_loss(rows)
                    continue
                memset(extra_slope, 0, e * sizeof(double))
                self.likelihood.slopes(rows, eta + k * m * n, NULL, extra_slope)
                add_scaled(force + k * stride + m * d, extra_slope, e, -1)
            for lane in range(count * m if force else 0):
                total[lane] += dot(eta + lane * n, &self.weights[first], n)
                for i in range(n):
                    eta[lane * n + i] *= self.weights[first + i]
            for k in range(m if force else 0):
                self.pair_up(eta + k * n, eta + ((count - 1) * m + k) * n, n,
                             slopes + 2 * k * self.n, first)

        for k in range(count if e else 0):
            memset(extra_slope, 0, e * sizeof(double))
            level[0] = self.likelihood.normaliser(x + k * stride + m * d, extra_slope)
            if potential:
                potential[k] += level[0]
            else:
                add_scaled(force + k * stride + m * d, extra_slope, e, -1)
        for k in range(m if force else 0):
            self.pull(slopes + 2 * k * self.n, count, eta, force + k * d, stride)
            for i in range(count):
                add_scaled(
                    force + i * stride + k * d, &self.centre[0], d, total[i * m + k]
                )

    cdef void pull(self, const double* slopes, Py_ssize_t count, double* sums,
                   double* force, Py_ssize_t stride) noexcept nogil:
        """Take each column's product with the slopes from each chain's force."""
        cdef Py_ssize_t n_pieces = self.owners.shape[0], first, n, i, k
        for first from 0 <= first < n_pieces by BLOCK:
            n = min(BLOCK, n_pieces - first)
            self.by_column.multiply(first, padded(n), slopes, sums, sums + BLOCK)
            for k in range(count):
                for i in range(n):
                    force[k * stride + self.owners[first + i]] -= sums[k * BLOCK + i]
