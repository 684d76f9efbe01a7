"""A sparse design's losses, for samplers."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ..._kernels.base cimport BLOCK, Batch, padded
from ..._kernels.short cimport add_scaled, dot
from ..rows cimport Rows

import numpy as np

from ..._kernels import KERNELS


cdef class SparseRows(Rows):
    """The whole losses of a SparseDesign's rows, with x as the coefficients themselves.

    Two chains go together. Their coefficients are packed so that a column's values for
    every predictor of both, its lanes, are side by side.
    """

    cdef const double[::1] values, centre, y, weights, offset
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] starts
    cdef Py_ssize_t d, m

    def __init__(self, design):
        # In order of length, the end of each row's loop is foreseen.
        order = np.argsort(np.diff(design.matrix.indptr), kind="stable")
        matrix, n = design.matrix[order], len(order)
        self.likelihood, self.kernels = design.likelihood, KERNELS
        self.d, self.m = matrix.shape[1], design.likelihood.n_predictors
        self.n_rows, self.n_parameters = n, self.m * self.d
        self.row_length = self.m * (10 + 4 * matrix.nnz // n)
        self.values = np.append(matrix.data, 0.0)
        self.columns = np.append(matrix.indices, 0).astype(np.int32)
        self.starts = np.pad(matrix.indptr.astype(np.int64), (0, BLOCK), "edge")
        self.centre = design.centre
        self.y, self.weights, self.offset = (
            np.pad(values[order], (0, padded(n) - n))
            for values in (design.y, design.weight, design.offset)
        )

    cdef Py_ssize_t work_size(self, Py_ssize_t n_chains) noexcept nogil:
        return 2 * self.m * (2 * self.d + BLOCK + 2) + self.likelihood.n_extras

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

    cdef void add_pair(self, const double* x, Py_ssize_t stride, Py_ssize_t count,
                       double* work, double* potential, double* force) noexcept nogil:
        """Add to the potential or to the force, whichever is not NULL."""
        cdef Py_ssize_t d = self.d, m = self.m, e = self.likelihood.n_extras
        cdef Py_ssize_t width = 2 * m, first, n, lane, i, j, k
        cdef double* packed = work
        cdef double* pulls = packed + width * d
        cdef double* level = pulls + width * d
        cdef double* total = level + width
        cdef double* eta = total + width
        cdef double* extra_slope = eta + width * BLOCK
        cdef const double* own
        cdef Batch rows
        for lane in range(width):
            own = x + min(lane // m, count - 1) * stride + lane % m * d
            level[lane], total[lane] = dot(own, &self.centre[0], d), 0
            for j in range(d):
                packed[j * width + lane] = own[j]
        if force:
            memset(pulls, 0, width * d * sizeof(double))

        for first from 0 <= first < self.n_rows by BLOCK:
            n = padded(min(BLOCK, self.n_rows - first))
            for lane in range(0, width, 2):
                self.gather(first, n, packed + lane, level + lane, eta + lane * n)
            for k in range(count):
                rows = Batch(n, eta + k * m * n, &self.y[first], &self.weights[first],
                             x + k * stride + m * d)
                if potential:
                    potential[k] += self.likelihood.total_loss(rows)
                    continue
                memset(extra_slope, 0, e * sizeof(double))
                self.likelihood.slopes(rows, eta + k * m * n, NULL, extra_slope)
                add_scaled(force + k * stride + m * d, extra_slope, e, -1)
            for lane in range(0, width if force else 0, 2):
                self.scatter(first, n, eta + lane * n, total + lane, pulls + lane)

        for k in range(count if e else 0):
            memset(extra_slope, 0, e * sizeof(double))
            level[0] = self.likelihood.normaliser(x + k * stride + m * d, extra_slope)
            if potential:
                potential[k] += level[0]
            else:
                add_scaled(force + k * stride + m * d, extra_slope, e, -1)
        for lane in range(count * m if force else 0):
            i = lane // m * stride + lane % m * d
            for j in range(d):
                force[i + j] += self.centre[j] * total[lane] - pulls[j * width + lane]

    cdef void gather(self, Py_ssize_t first, Py_ssize_t n, const double* packed,
                     const double* level, double* eta) noexcept nogil:
        """Two lanes' linear predictors."""
        cdef const double* values = &self.values[0]
        cdef const int32_t* columns = &self.columns[0]
        cdef const int64_t* starts = &self.starts[first]
        cdef const double* offset = &self.offset[first]
        cdef const double* entry
        cdef Py_ssize_t width = 2 * self.m, i, k
        cdef double a, b
        for i in range(n):
            a, b = offset[i] - level[0], offset[i] - level[1]
            for k in range(starts[i], starts[i + 1]):
                entry = packed + columns[k] * width
                a += values[k] * entry[0]
                b += values[k] * entry[1]
            eta[i], eta[n + i] = a, b

    cdef void scatter(self, Py_ssize_t first, Py_ssize_t n, const double* slope,
                      double* total, double* pulls) noexcept nogil:
        """Add two lanes' weighted slopes to their totals, and to each column's."""
        cdef const double* values = &self.values[0]
        cdef const int32_t* columns = &self.columns[0]
        cdef const int64_t* starts = &self.starts[first]
        cdef const double* weight = &self.weights[first]
        cdef double* entry
        cdef Py_ssize_t width = 2 * self.m, i, k
        cdef double a, b, value
        total[0] += dot(slope, weight, n)
        total[1] += dot(slope + n, weight, n)
        for i in range(n):
            a, b = weight[i] * slope[i], weight[i] * slope[n + i]
            for k in range(starts[i], starts[i + 1]):
                entry, value = pulls + columns[k] * width, values[k]
                entry[0], entry[1] = entry[0] + value * a, entry[1] + value * b
