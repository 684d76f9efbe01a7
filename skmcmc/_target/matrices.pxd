from libc.stdint cimport int64_t

from .._kernels.base cimport Kernels


cdef class Matrix:
    cdef Kernels kernels
    cdef Py_ssize_t n_rows, n_columns
    cdef object storage
    cdef bint single
    cdef const void* panels
    cdef const void* transposed

    cdef void add_image(self, const double* x, Py_ssize_t x_stride, Py_ssize_t n,
                        double* out, Py_ssize_t out_stride) noexcept nogil
    cdef void add_back(self, const double* x, Py_ssize_t x_stride, Py_ssize_t n,
                       double* out, Py_ssize_t out_stride) noexcept nogil


cdef class Arrow:
    cdef const double[::1] anchor, scale
    cdef const Py_ssize_t[::1] border
    cdef Matrix columns
    cdef const double[:, ::1] few

    cdef void forward(self, double* z, double* work) noexcept nogil
    cdef void backward(self, double* descent, double* work) noexcept nogil


cdef class Symmetric:
    cdef readonly object matrix
    cdef readonly bint dense
    cdef Py_ssize_t d
    cdef const double[::1] values, diagonal
    cdef const int64_t[::1] starts, columns

    cdef void add_row(self, Py_ssize_t j, double factor, double* out) noexcept nogil
    cdef double row_dot(self, Py_ssize_t j, const double* v) noexcept nogil
    cdef void multiply(self, const double* v, double* out) noexcept nogil
