"""A target, seen through one more affine map that is learned from its own draws."""

from .._kernels.base cimport padded
from .matrices cimport Matrix
from .target cimport Target

import numpy as np

from .frame import Frame


cdef class Reframed(Target):
    """The inner target, which has no light rows, is at frame.points(x)."""

    cdef Target inner
    cdef const double[::1] offset, diagonal
    cdef Matrix matrix  # or None, if it is diagonal
    cdef readonly bint has_gradient

    def __init__(self, Target inner):
        d = self.n_dimensions = inner.n_dimensions
        self.inner, self.origin, self.has_gradient = inner, np.zeros(d), True
        self.n_exact_rows, self.n_guide_rows = inner.n_exact_rows, inner.n_guide_rows
        self.row_length = inner.row_length
        self.reframe(Frame(np.zeros(d), np.ones(d)))

    def reframe(self, frame):
        self.frame, self.offset = frame, frame.offset
        if frame.matrix.ndim == 1:
            self.diagonal, self.matrix = frame.matrix, None
        else:
            self.matrix = Matrix(frame.matrix)

    cdef inline Py_ssize_t own_size(self, Py_ssize_t n_chains) noexcept nogil:
        return padded(2 * n_chains * self.n_dimensions)

    cpdef Py_ssize_t work_size(self, Py_ssize_t n_chains):
        return self.own_size(n_chains) + self.inner.work_size(n_chains)

    cdef void place(self, const double* x, Py_ssize_t n_chains,
                    double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, j, k
        for k in range(n_chains):
            for j in range(d):
                out[k * d + j] = self.offset[j]
                if self.matrix is None:
                    out[k * d + j] += self.diagonal[j] * x[k * d + j]
        if self.matrix is not None:
            self.matrix.add_image(x, d, n_chains, out, d)

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        self.place(x, n_chains, work)
        self.inner.potential(work, n_chains, work + self.own_size(n_chains), out)

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, j
        cdef double* descent = work + n_chains * d
        self.place(x, n_chains, work)
        self.inner.force(work, n_chains, work + self.own_size(n_chains), descent)
        for j in range(n_chains * d):
            descent[j] -= work[j]
            out[j] = x[j]
            if self.matrix is None:
                out[j] += self.diagonal[j % d] * descent[j]
        if self.matrix is not None:
            self.matrix.add_back(descent, d, n_chains, out, d)
