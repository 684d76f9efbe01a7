"""Matrices for use without the GIL."""

cimport numpy as cnp
from libc.string cimport memset

from .._kernels.base cimport PANEL, padded
from .._kernels.short cimport add_scaled, dot

import numpy as np
from scipy import sparse

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros

cnp.import_array()


cdef as_panels(matrix, dtype):
    cdef Py_ssize_t n = matrix.shape[0], d = matrix.shape[1]
    whole = np.zeros((padded(n), d), dtype)
    whole[:n] = matrix
    panels = aligned_zeros((padded(n) // PANEL, d, PANEL), dtype)
    panels[...] = whole.reshape(len(panels), PANEL, d).swapaxes(1, 2)
    return panels


cdef class Matrix:
    """A dense matrix that multiplies several vectors at once."""

    def __init__(self, matrix, dtype=np.float64):
        self.kernels, self.single = KERNELS, dtype == np.float32
        self.n_rows, self.n_columns = matrix.shape
        if self.n_rows and self.n_columns:
            self.storage = as_panels(matrix, dtype), as_panels(matrix.T, dtype)
            self.panels = cnp.PyArray_DATA(self.storage[0])
            self.transposed = cnp.PyArray_DATA(self.storage[1])

    cdef void add_image(self, const double* x, Py_ssize_t x_stride, Py_ssize_t n,
                        double* out, Py_ssize_t out_stride) noexcept nogil:
        """out[k] += matrix @ x[k], for n vectors."""
        if self.n_rows and self.n_columns:
            self.kernels.add_products(self.panels, self.single, self.n_rows,
                                      self.n_columns, x, x_stride, n, out, out_stride)

    cdef void add_back(self, const double* x, Py_ssize_t x_stride, Py_ssize_t n,
                       double* out, Py_ssize_t out_stride) noexcept nogil:
        """The same with the transpose."""
        if self.n_rows and self.n_columns:
            self.kernels.add_products(self.transposed, self.single, self.n_columns,
                                      self.n_rows, x, x_stride, n, out, out_stride)


cdef class Arrow:
    """anchor + scale * z + columns @ z[border]: diagonal, but for a few columns."""

    def __init__(self, anchor, scale, border, columns):
        self.anchor, self.scale, self.border = anchor, scale, border
        # A panel would be mostly padding for a few columns, so those go one by one.
        is_few = len(border) < PANEL // 4
        self.few = columns.T[:len(border) * is_few].copy()
        self.columns = Matrix(columns[:len(scale) * (not is_few)])

    cdef void forward(self, double* z, double* work) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.border.shape[0]):
            work[j] = z[self.border[j]]
        for j in range(self.scale.shape[0]):
            z[j] = self.anchor[j] + self.scale[j] * z[j]
        self.columns.add_image(work, 0, 1, z, 0)
        for j in range(self.few.shape[0]):
            add_scaled(z, &self.few[j, 0], self.scale.shape[0], work[j])

    cdef void backward(self, double* descent, double* work) noexcept nogil:
        cdef Py_ssize_t j
        memset(work, 0, self.border.shape[0] * sizeof(double))
        self.columns.add_back(descent, 0, 1, work, 0)
        for j in range(self.few.shape[0]):
            work[j] = dot(descent, &self.few[j, 0], self.scale.shape[0])
        for j in range(self.scale.shape[0]):
            descent[j] *= self.scale[j]
        for j in range(self.border.shape[0]):
            descent[self.border[j]] += work[j]


cdef class Symmetric:
    """A symmetric matrix: from an array, a sparse matrix, or its diagonal."""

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
