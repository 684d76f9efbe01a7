"""What a sampler sees."""

from .light cimport LightRows
from .rows cimport Rows

from .._kernels import KERNELS


cdef class Target:
    """A density near N(0, I), with potential U0(x) + the light rows' remainders.

    U0 is a diagonal quadratic plus the heavy rows' remainders. Without subsampling
    every row is heavy and `light` is None. Methods take several chains' x at once.
    """

    def __init__(self, approximation, Rows heavy, LightRows light, Rows guide):
        self.n_dimensions = len(approximation.origin)
        self.origin, self.skewed = approximation.origin, approximation.skewed
        self.pull, self.curvature = approximation.pull, approximation.curvature
        self.heavy, self.light, self.guide = heavy, light, guide
        self.likelihood, self.kernels = approximation.design.likelihood, KERNELS

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        """U0, exactly, up to a constant."""
        cdef Py_ssize_t d = self.n_dimensions, k, j
        cdef double total, value
        for k in range(n_chains):
            total = 0
            for j in range(d):
                value = x[k * d + j]
                total += value * (self.pull[j] + 0.5 * self.curvature[j] * value)
            out[k] = total
        self.kernels.add_potential(
            &self.heavy.set, self.likelihood, x, n_chains, work, out
        )

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        """Roughly the force that N(0, I) leaves out, from the guide's rows.

        It is a fixed function of x, which is all that an exact accept step needs.
        """
        cdef const double* pull = &self.pull[0]
        cdef const double* curvature = &self.curvature[0]
        cdef Py_ssize_t d = self.n_dimensions, k, j
        for k in range(n_chains):
            for j in range(d):
                out[k * d + j] = (1 - curvature[j]) * x[k * d + j] - pull[j]
        self.kernels.add_force(&self.guide.set, self.likelihood, x, n_chains, work, out)
