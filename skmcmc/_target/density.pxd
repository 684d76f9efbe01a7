from libc.stdint cimport int64_t
from libcpp.atomic cimport atomic

from .target cimport Target


cdef class Density(Target):
    cdef readonly bint local
    cdef atomic[int64_t] n_potentials, n_gradients

    cdef double value(self, const double* x, double* work) noexcept nogil
    cdef void differentiate(self, const double* x, double* work,
                            double* out) noexcept nogil
    cdef double partial(self, const double* x, Py_ssize_t j) noexcept nogil
