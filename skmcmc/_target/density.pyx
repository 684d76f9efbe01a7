"""A density known through its value and gradient, as a Target."""

from libc.string cimport memcpy

from .._kernels.short cimport dot
from .target cimport Probe, Target

import numpy as np

from .frame import Frame


cdef class Density(Target):
    """A subclass writes `value` and `gradient`, and has 2 d doubles of `work`.

    It is `local` if `partial` reads only x[j] and its neighbours in the sparse floor
    of `hessian_bounds`, and the excess is diagonal.
    """

    def __init__(self, Py_ssize_t d):
        self.n_dimensions, self.origin = d, np.zeros(d)
        self.frame = Frame(np.zeros(d), np.ones(d))

    cdef double value(self, const double* x, double* work) noexcept nogil:
        """U(x)."""

    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil:
        """grad U(x)."""

    cdef double partial(self, const double* x, Py_ssize_t j) noexcept nogil:
        """dU/dx[j], if `local`."""

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t k
        self.n_potentials.fetch_add(n_chains)
        for k in range(n_chains):
            out[k] = self.value(x + k * self.n_dimensions, work)

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, k
        self.n_gradients.fetch_add(n_chains)
        for k in range(n_chains):
            self.gradient(x + k * d, work, out + k * d)
        for k in range(n_chains * d):
            out[k] = x[k] - out[k]

    def evaluate(self, const double[:, ::1] points, bint gradients):
        """U, or its gradient, at each point."""
        cdef Py_ssize_t n = len(points), d = self.n_dimensions
        cdef double[::1] work = np.empty(2 * d), out = np.empty(n * d)
        with nogil:
            if gradients:
                self.force(&points[0, 0], n, &work[0], &out[0])
            else:
                self.potential(&points[0, 0], n, &work[0], &out[0])
        if self.failed:
            raise self.error
        return points - np.reshape(out, (n, d)) if gradients else np.asarray(out[:n])

    def probe(self):
        return DensityProbe(self)

    def stiffness(self):
        if self.whitened:
            return 1.0
        floor, excess = self.hessian_bounds()
        return float(abs(floor.matrix + excess.matrix).sum(axis=1).max())

    def queries(self):
        return {
            "n_potentials": self.n_potentials.load(),
            "n_gradients": self.n_gradients.load(),
        }


cdef class DensityProbe(Probe):
    """Asks for the whole gradient, once for each position."""

    cdef Density density
    cdef double[::1] known, work
    cdef bint fresh

    def __init__(self, Density density):
        self.density, self.d = density, density.n_dimensions
        self.known, self.work = np.zeros(self.d), np.zeros(2 * self.d)

    cdef void moved(self) noexcept nogil:
        self.fresh = False

    cdef const double* current(self) noexcept nogil:
        if not self.fresh:
            self.density.n_gradients.fetch_add(1)
            self.density.gradient(self.x, &self.work[0], &self.known[0])
            self.fresh = True
        return &self.known[0]

    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        if self.density.local:
            return self.density.partial(self.x, j)
        return self.current()[j]

    cdef double slope(self) noexcept nogil:
        return dot(self.v, self.current(), self.d)

    cdef void gradient(self, double* out) noexcept nogil:
        memcpy(out, self.current(), self.d * sizeof(double))
