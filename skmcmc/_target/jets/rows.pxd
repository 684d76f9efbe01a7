from ..held cimport HeldRows


cdef class JetRows(HeldRows):
    cdef const double[::1] centre, spread, slope
    cdef const double[:, ::1] hessian
    cdef bint in_logs
