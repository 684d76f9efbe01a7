"""A regression with hyperparameters or bounds, as samplers see it."""

from .._kernels.base cimport padded
from .._kernels.short cimport add_scaled
from .regression cimport Regression
from .rows cimport Rows
from .target cimport Target
from .warp cimport Warp

import numpy as np

from . import costs


cdef class Warped(Target):
    """A Regression, seen through a Warp."""

    cdef Regression inner
    cdef Warp warp

    def __init__(self, Regression inner, Warp warp):
        self.inner, self.warp, self.light = inner, warp, inner.light
        self.n_dimensions = warp.size + warp.n_switches
        self.origin = np.zeros(self.n_dimensions)
        self.n_exact_rows, self.n_guide_rows = inner.n_exact_rows, inner.n_guide_rows
        self.whitened, self.warped, self.skewed = True, True, inner.skewed
        self.row_length = inner.row_length
        self.row_length += 6 * warp.n_switches * warp.d // max(inner.n_exact_rows, 1)

    cdef inline Py_ssize_t own_size(self, Py_ssize_t n_chains) noexcept nogil:
        return padded(n_chains * (2 * self.warp.size + self.warp.state_size))

    cpdef Py_ssize_t work_size(self, Py_ssize_t n_chains):
        return self.own_size(n_chains) + self.inner.work_size(n_chains)

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t d = self.warp.size, k
        cdef double* log_jacobian = work + n_chains * d
        for k in range(n_chains):
            log_jacobian[k] = self.warp.forward(
                x + k * self.n_dimensions, work + k * d, work + 2 * n_chains * d
            )
        self.inner.potential(work, n_chains, work + self.own_size(n_chains), out)
        add_scaled(out, log_jacobian, n_chains, -1)

    cdef void descend(self, Rows rows, const double* x, Py_ssize_t n_chains,
                      double* work, double* out) noexcept nogil:
        cdef Py_ssize_t d = self.warp.size, size = self.warp.state_size, k
        cdef double* descent = work + n_chains * d
        cdef double* states = descent + n_chains * d
        for k in range(n_chains):
            self.warp.forward(
                x + k * self.n_dimensions, work + k * d, states + k * size
            )
        self.inner.descend(
            rows, work, n_chains, work + self.own_size(n_chains), descent
        )
        for k in range(n_chains):
            self.warp.backward(
                descent + k * d, states + k * size, out + k * self.n_dimensions
            )

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        self.descend(self.inner.guide, x, n_chains, work, out)
        add_scaled(out, x, n_chains * self.n_dimensions, 1)

    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil:
        self.descend(self.inner.heavy, x, 1, work, out)
        add_scaled(out, out, self.n_dimensions, -2)

    cdef void displacement(self, const double* x, double* work,
                           double* out) noexcept nogil:
        self.warp.forward(x, work, work + self.warp.size)
        self.inner.displacement(work, NULL, out)

    def stiffness(self):
        return 10.0 if self.skewed else 1.0

    def costs(self):
        test, step = self.inner.costs()
        return test + costs.SEARCH, step + costs.step(self.n_dimensions)
