from libc.stdint cimport int64_t


cdef class Symmetric:
    cdef readonly object matrix
    cdef readonly bint dense
    cdef Py_ssize_t d
    cdef const double[::1] values, diagonal
    cdef const int64_t[::1] starts, columns

    cdef void add_row(self, Py_ssize_t j, double factor, double* out) noexcept nogil
    cdef double row_dot(self, Py_ssize_t j, const double* v) noexcept nogil
    cdef void multiply(self, const double* v, double* out) noexcept nogil
