"""A regression whose light rows have jets."""

from libc.math cimport log

from ..._kernels.short cimport dot
from ..regression cimport Regression
from ..rows cimport Rows
from .rows cimport JetRows, move_slope, to_move


cdef class JetRegression(Regression):
    """U0 also has the sum of the light rows' jets."""

    cdef JetRows jets

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.jets = self.light

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t size = self.light.size, j, k
        cdef double first
        Regression.potential(self, x, n_chains, work, out)
        for k in range(n_chains):
            self.displacement(x + k * self.n_dimensions, NULL, work)
            for j in range(size):
                out[k] += work[j] * (self.jets.slope[j] + self.bend(j, work) / 2)
            if self.jets.logarithm:
                first = x[k * self.n_dimensions + self.origin.shape[0]]
                out[k] += self.jets.logarithm * log(first / self.jets.centre[0])

    cdef void descend(self, Rows rows, const double* x, Py_ssize_t n_chains,
                      double* work, double* out) noexcept nogil:
        cdef Py_ssize_t d = self.origin.shape[0], j, k, at
        cdef double slope, spread
        Regression.descend(self, rows, x, n_chains, work, out)
        for k in range(n_chains):
            at = k * self.n_dimensions
            self.displacement(x + at, NULL, work)
            for j in range(self.light.size):
                slope = self.jets.slope[j] + self.bend(j, work)
                spread = self.jets.spread[j - d] if j >= d else 0
                if spread:
                    slope *= move_slope(
                        x[at + j], self.jets.centre[j - d], self.jets.powers[j - d]
                    ) / spread
                out[at + j] -= slope
            if self.jets.logarithm:
                out[at + d] -= self.jets.logarithm / x[at + d]

    cdef inline double bend(self, Py_ssize_t j, const double* u) noexcept nogil:
        return dot(&self.jets.hessian[j, 0], u, self.light.size)

    cdef void displacement(self, const double* x, double* work,
                           double* out) noexcept nogil:
        cdef Py_ssize_t d = self.origin.shape[0], j
        cdef double spread, move
        Regression.displacement(self, x, work, out)
        for j in range(d, self.light.size):
            spread = self.jets.spread[j - d]
            move = to_move(x[j], self.jets.centre[j - d], self.jets.powers[j - d])
            out[j] = move / spread if spread else 0
