from .._kernels.base cimport Kernels, Likelihood, RowSet
from .matrices cimport Matrix


cdef class Rows:
    cdef readonly object panels, weight, quadratic
    cdef object storage, blocks
    cdef readonly Py_ssize_t n_rows, row_length
    cdef Py_ssize_t n_parameters
    cdef RowSet set
    cdef Likelihood likelihood
    cdef Kernels kernels
    cdef Matrix mixer

    cdef Py_ssize_t work_size(self, Py_ssize_t n_chains) noexcept nogil
    cdef void unpack(self, const double* x, Py_ssize_t stride, Py_ssize_t n_chains,
                     double* out) noexcept nogil
    cdef void add_potential(self, const double* x, Py_ssize_t stride,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil
    cdef void add_force(self, const double* x, Py_ssize_t stride, Py_ssize_t n_chains,
                        double* work, double* out) noexcept nogil
