"""The built-in densities, compiled."""

from libc.math cimport log1p

from .._kernels.short cimport dot
from .._target.density cimport Density
from .._target.matrices cimport Symmetric

import numpy as np


cdef class Quadratic(Density):
    """U = x' precision x / 2."""

    cdef Symmetric precision

    def __init__(self, Symmetric precision):
        super().__init__(precision.d)
        self.precision, self.local = precision, not precision.dense

    cdef double value(self, const double* x, double* work) noexcept nogil:
        self.precision.multiply(x, work)
        return 0.5 * dot(x, work, self.n_dimensions)

    cdef void differentiate(self, const double* x, double* work,
                            double* out) noexcept nogil:
        self.precision.multiply(x, out)

    cdef double partial(self, const double* x, Py_ssize_t j) noexcept nogil:
        return self.precision.row_dot(j, x)

    def hessian_bounds(self):
        return self.precision, Symmetric(np.zeros(self.n_dimensions))


cdef class StudentBlocks(Density):
    """U = (df + size) / 2 * log(1 + |x|^2 / df), summed over independent blocks."""

    cdef double df
    cdef Py_ssize_t size

    def __init__(self, double df, Py_ssize_t size, Py_ssize_t n_blocks):
        super().__init__(size * n_blocks)
        self.df, self.size, self.local = df, size, size == 1

    cdef double value(self, const double* x, double* work) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t first
        for first from 0 <= first < self.n_dimensions by self.size:
            total += log1p(dot(x + first, x + first, self.size) / self.df)
        return 0.5 * (self.df + self.size) * total

    cdef inline double pull(self, const double* block) noexcept nogil:
        return (self.df + self.size) / (self.df + dot(block, block, self.size))

    cdef void differentiate(self, const double* x, double* work,
                            double* out) noexcept nogil:
        cdef double factor
        cdef Py_ssize_t first, j
        for first from 0 <= first < self.n_dimensions by self.size:
            factor = self.pull(x + first)
            for j in range(first, first + self.size):
                out[j] = factor * x[j]

    cdef double partial(self, const double* x, Py_ssize_t j) noexcept nogil:
        return self.pull(x + j) * x[j]

    def hessian_bounds(self):
        """Curvature is greatest at 0, and least along the radius at |x|^2 = 3 df."""
        most = np.full(self.n_dimensions, 1 + self.size / self.df)
        return Symmetric(-most / 8), Symmetric(most * 9 / 8)
