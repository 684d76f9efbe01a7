from .matrices cimport Matrix

# One record of prior.FACTOR.
cdef struct Factor:
    int kind, learned
    double loc, scale, shape, lower, upper, power, at, precision


cdef class Penalty:
    cdef object table
    cdef const Factor* factors
    cdef Py_ssize_t n_forms, size, d
    cdef readonly object forms
    cdef bint direct
    cdef Matrix matrix
    cdef const double[::1] start

    cdef void add(self, const double* x, Py_ssize_t n_chains, double* work,
                  double* potential, double* force) noexcept nogil
