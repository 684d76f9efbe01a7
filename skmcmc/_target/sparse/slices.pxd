from libc.stdint cimport int32_t, int64_t

cdef enum:
    SLICE = 8


cdef class Slices:
    cdef object values
    cdef const void* entries
    cdef bint single
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] starts

    cdef void multiply(self, Py_ssize_t first, Py_ssize_t n, const void* pairs,
                       double* out, double* other) noexcept nogil
