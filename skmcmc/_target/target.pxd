from .._kernels.base cimport Kernels, Likelihood
from .light cimport LightRows
from .rows cimport Rows


cdef class Target:
    cdef readonly Py_ssize_t n_dimensions
    cdef readonly const double[::1] origin, pull, curvature
    cdef readonly bint skewed
    cdef readonly Rows heavy, guide
    cdef readonly LightRows light
    cdef readonly Likelihood likelihood
    cdef Kernels kernels

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil
    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil
