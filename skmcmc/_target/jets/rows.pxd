from libc.math cimport exp, log

from ..held cimport HeldRows


cdef class JetRows(HeldRows):
    cdef const double[::1] centre, spread, slope
    cdef const double[:, ::1] hessian
    cdef const Py_ssize_t[::1] powers
    cdef double logarithm


# An extra parameter's move from its centre: plain for a power of 1, and else relative,
# in its logarithm for 0 and in its reciprocal for -1.

cdef inline double to_move(double x, double centre, Py_ssize_t power) noexcept nogil:
    if power == 1:
        return x - centre
    return 1 - centre / x if power else log(x / centre)


cdef inline double from_move(double by, double centre, Py_ssize_t power) noexcept nogil:
    if power == 1:
        return centre + by
    return centre / max(1 - by, 1e-16) if power else centre * exp(by)


cdef inline double move_slope(double x, double centre, Py_ssize_t power) noexcept nogil:
    if power == 1:
        return 1
    return centre / (x * x) if power else 1 / x
