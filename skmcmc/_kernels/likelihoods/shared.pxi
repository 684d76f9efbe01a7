# What every vector likelihood starts from.

from libc.math cimport INFINITY, expm1, log, log1p, sqrt

import numpy as np


cdef class VectorLikelihood(Likelihood):
    cdef double total_loss(self, Batch rows) noexcept nogil:
        cdef double loss[BLOCK]
        cdef doubles total = every(0.0), weight = every(1.0)
        cdef Py_ssize_t i
        self.losses(rows, loss)
        for i from 0 <= i < rows.n by LANES:
            if rows.weight:
                weight = load(rows.weight + i)
            total = fma(weight, load(&loss[i]), total)
        return reduce_add(total)


cdef inline void store_both(
    doubles slope, doubles curvature, double* slopes, double* curvatures, Py_ssize_t i
) noexcept nogil:
    slope.store_unaligned(slopes + i)
    if curvatures:
        curvature.store_unaligned(curvatures + i)
