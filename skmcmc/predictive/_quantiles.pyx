"""Poisson quantiles for every draw of every row, for which SciPy is far too slow."""

from libc.math cimport exp, floor, sqrt

import numpy as np

cdef enum:
    LARGE_POISSON_MEAN = 20


cdef inline double poisson_quantile(double mean, double p, double z) noexcept nogil:
    cdef double term, count = 0
    if mean > LARGE_POISSON_MEAN:
        # Cornish and Fisher's series, whose error is a few hundredths over the mean.
        term = sqrt(mean)
        count = mean + term * z + (2 + z * z) / 6 - z * (2 + z * z) / (72 * term)
        return floor(max(count, 0))
    term = exp(-mean)
    while p > term > 0:
        p -= term
        count += 1
        term *= mean / count
    return count


def poisson_quantiles(
    const double[:, ::1] means, const double[:] levels, const double[:] scores
):
    """Quantiles at each draw's level, whose normal score is given too."""
    cdef double[:, ::1] out = np.empty_like(means)
    cdef Py_ssize_t i, s
    with nogil:
        for i in range(means.shape[0]):
            for s in range(means.shape[1]):
                out[i, s] = poisson_quantile(means[i, s], levels[s], scores[s])
    return out.base
