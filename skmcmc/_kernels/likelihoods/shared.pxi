# What every vector likelihood starts from.

from libc.math cimport INFINITY, exp, expm1, fabs, fmin, log, log1p, sqrt

import numpy as np


cdef inline double weighted_sum(Batch rows, const double* values) noexcept nogil:
    cdef doubles total = every(0.0), weight = every(1.0)
    cdef Py_ssize_t i
    for i from 0 <= i < rows.n by LANES:
        if rows.weight:
            weight = load(rows.weight + i)
        total = fma(weight, load(values + i), total)
    return reduce_add(total)


cdef double sum_of_logs(Batch rows, double* values) noexcept nogil:
    """The weighted sum of log(values), which may be overwritten.

    If every weight is 0 or 1, it is the log of a product, whose exponent is kept apart.
    """
    cdef doubles one = every(1.0), product = one, exponent = every(0.0), step
    cdef doubles weight = one, fractions = every(0.0)
    cdef Py_ssize_t i
    for i from 0 <= i < rows.n by LANES:
        if rows.weight:
            weight = load(rows.weight + i)
            fractions = vmax(fractions, vabs(fnma(weight, weight, weight)))
        # BLOCK factors within sqrt(2) of 1 cannot overflow.
        product = product * split_exponent(
            fma(weight, load(values + i), one - weight), &step
        )
        exponent = exponent + step
    if reduce_max(fractions) == 0:
        return reduce_add(fma(exponent, every(0.6931471805599453), vlog(product)))
    for i from 0 <= i < rows.n by LANES:
        vlog(load(values + i)).store_unaligned(values + i)
    return weighted_sum(rows, values)


cdef class VectorLikelihood(Likelihood):
    cdef double total_loss(self, Batch rows) noexcept nogil:
        cdef double loss[BLOCK]
        self.losses(rows, loss)
        return weighted_sum(rows, loss)


cdef class LogOfFactor(Likelihood):
    """A loss that is plain + multiple * log(factor), and so one log for many rows."""

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        """Write each row's two parts, and return the multiple."""

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef double factor[BLOCK]
        cdef doubles multiple = every(self.parts(rows, out, factor))
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            fma(
                multiple, vlog(load(&factor[i])), load(out + i)
            ).store_unaligned(out + i)

    cdef double total_loss(self, Batch rows) noexcept nogil:
        cdef double plain[BLOCK]
        cdef double factor[BLOCK]
        cdef double multiple = self.parts(rows, plain, factor)
        return weighted_sum(rows, plain) + multiple * sum_of_logs(rows, factor)


cdef inline void store_both(
    doubles slope, doubles curvature, double* slopes, double* curvatures, Py_ssize_t i
) noexcept nogil:
    slope.store_unaligned(slopes + i)
    if curvatures:
        curvature.store_unaligned(curvatures + i)


cdef inline double third_of_product(
    double rate, double value, double first, double second, double third
) noexcept nogil:
    """The third derivative of exp(rate t) g(t) at 0, from g's own."""
    return ((rate * value + 3 * first) * rate + 3 * second) * rate + third


cdef inline double logistic_bend(double u, double reach) noexcept nogil:
    """A bound on expit's first two derivatives, within `reach` of u."""
    return exp(min(reach - fabs(u), -log(4.0)))
