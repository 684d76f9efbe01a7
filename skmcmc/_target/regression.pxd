from .penalty cimport Penalty
from .rows cimport Rows
from .target cimport Target


cdef class Regression(Target):
    cdef const double[::1] pull, curvature
    cdef Rows heavy, guide
    cdef Penalty penalty
    cdef bint penalised

    cdef void descend(self, Rows rows, const double* x, Py_ssize_t n_chains,
                      double* work, double* out) noexcept nogil
