"""A density known through its value and gradient, as a Target."""

from .target cimport GradientProbe, Target

import numpy as np

from .frame import Frame


cdef class Density(Target):
    """A subclass writes `value` and `differentiate`, with 2 d doubles of `work`.

    It is `local` if `partial` reads only x[j] and its neighbours in the sparse floor
    of `hessian_bounds`, and the excess is diagonal.
    """

    def __init__(self, Py_ssize_t d):
        self.n_dimensions, self.origin = d, np.zeros(d)
        self.frame = Frame(np.zeros(d), np.ones(d))

    cdef double value(self, const double* x, double* work) noexcept nogil:
        """U(x)."""

    cdef void differentiate(self, const double* x, double* work,
                            double* out) noexcept nogil:
        """grad U(x)."""

    cdef double partial(self, const double* x, Py_ssize_t j) noexcept nogil:
        """dU/dx[j], if `local`."""

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t k
        self.n_potentials.fetch_add(n_chains)
        for k in range(n_chains):
            out[k] = self.value(x + k * self.n_dimensions, work)

    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil:
        self.n_gradients.fetch_add(1)
        self.differentiate(x, work, out)

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, k
        for k in range(n_chains):
            self.gradient(x + k * d, work, out + k * d)
        for k in range(n_chains * d):
            out[k] = x[k] - out[k]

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


cdef class DensityProbe(GradientProbe):
    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        if (<Density>self.target).local:
            return (<Density>self.target).partial(self.x, j)
        return self.current()[j]
