from .._kernels.base cimport RowSet


cdef class Rows:
    cdef readonly object panels, offset, y, weight, linear, quadratic
    cdef readonly Py_ssize_t n_rows
    cdef RowSet set
