from libc.stdint cimport int32_t, int64_t

from .._kernels.base cimport Batch, Kernels, Likelihood


cdef class Block:
    cdef object storage
    cdef Py_ssize_t n
    cdef double* panels
    cdef double* spare
    cdef double* y
    cdef double* weight
    cdef double* offset
    cdef double* eta
    cdef double* slope
    cdef double* curvature


cdef class Design:
    cdef readonly object X, y, weight, offset, index, shift, factor, extra
    cdef readonly Py_ssize_t n_rows, n_columns, n_predictors, n_parameters
    cdef readonly bint intercept
    cdef readonly Likelihood likelihood
    cdef Kernels kernels
    cdef const char* entries
    cdef Py_ssize_t row_stride, column_stride
    cdef bint single
    cdef const int32_t* columns  # of a sparse X, with where each row starts
    cdef const int64_t* row_starts
    cdef object structure
    cdef const double* outcomes
    cdef const double* weights
    cdef const double* offsets
    cdef const double* extras
    cdef const double* shifts
    cdef const double* factors
    cdef const int64_t* sources

    cdef void load_panel(self, const int64_t* rows, Block block,
                         Py_ssize_t at) noexcept nogil
    cdef void scatter(self, const int64_t* rows, double* out) noexcept nogil
    cdef void load(self, Py_ssize_t first, Py_ssize_t n, Block block) noexcept nogil
    cdef void predict(self, Block block, const double* point,
                      double* out) noexcept nogil
    cdef Batch batch(self, Block block) noexcept nogil
