"""A symmetric matrix, dense or sparse, for use without the GIL."""

from .._kernels.short cimport add_scaled, dot

import numpy as np
from scipy import sparse


cdef class Symmetric:
    """From an array, a sparse matrix, or a one-dimensional diagonal."""

    def __init__(self, matrix):
        if matrix.ndim == 1:
            matrix = sparse.diags_array(matrix)
        self.dense, self.d = not sparse.issparse(matrix), matrix.shape[0]
        if self.dense:
            self.matrix = np.ascontiguousarray(matrix, np.float64)
            self.values = self.matrix.ravel()
        else:
            self.matrix = sparse.csr_array(matrix, dtype=np.float64, copy=True)
            self.matrix.sum_duplicates()
            self.values = self.matrix.data
            self.starts = self.matrix.indptr.astype(np.int64)
            self.columns = self.matrix.indices.astype(np.int64)
        self.diagonal = self.matrix.diagonal().copy()

    cdef void add_row(self, Py_ssize_t j, double factor, double* out) noexcept nogil:
        cdef Py_ssize_t k
        if self.dense:
            add_scaled(out, &self.values[j * self.d], self.d, factor)
        else:
            for k in range(self.starts[j], self.starts[j + 1]):
                out[self.columns[k]] += factor * self.values[k]

    cdef double row_dot(self, Py_ssize_t j, const double* v) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t k
        if self.dense:
            return dot(&self.values[j * self.d], v, self.d)
        for k in range(self.starts[j], self.starts[j + 1]):
            total += self.values[k] * v[self.columns[k]]
        return total

    cdef void multiply(self, const double* v, double* out) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.d):
            out[j] = self.row_dot(j, v)
