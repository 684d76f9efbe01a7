from libc.stdint cimport int32_t, int64_t

from .._kernels.base cimport Kernels, Likelihood
from .._target.target cimport Target

# The loss along a line: its rise from the start, and two derivatives.
cdef struct Local:
    double rise, slope, curvature


cdef class Directions(Target):
    cdef readonly object arrays
    cdef Kernels kernels
    cdef Likelihood likelihood
    cdef Py_ssize_t n
    cdef const double* values
    cdef const int32_t* rows
    cdef const int64_t* ends
    cdef const double* centre
    cdef const double* ones
    cdef const double* squares
    cdef const double* y
    cdef const double* weight
    cdef const double* offset


cdef class Predictor:
    cdef Directions data
    cdef object storage
    cdef double precision, n_entries, squares
    cdef Py_ssize_t size
    cdef const double* column
    cdef const int32_t* rows
    cdef double* eta
    cdef double* spare

    cdef double* allocate(self) except NULL
    cdef void span(self, const double* column) noexcept nogil
    cdef void select(self, Py_ssize_t j) noexcept nogil
    cdef void aim(self, const double* vector) noexcept nogil
    cdef double dot(self, const double* vector) noexcept nogil
    cdef void add(self, double factor, double* vector) noexcept nogil
    cdef void reset(self, const double* beta, Py_ssize_t n_directions) noexcept nogil
    cdef void refresh(self) noexcept nogil
    cdef Local here(self) noexcept nogil
    cdef Local attempt(self, double step) noexcept nogil
    cdef void move(self, double step) noexcept nogil
    cdef double overlap(self, const double* vector) noexcept nogil
    cdef double slope_at(self, const double* drift, double time) noexcept nogil
