"""Loops over every draw of every row, for which NumPy is several times too slow.

Rows come first and draws last. The kernels' exponential is clamped, so a mean below
1e-100 says only that the true one is too.
"""

from libc.math cimport copysign, exp, floor, sqrt
from libc.string cimport memcpy

from .._kernels.base cimport Kernels, padded

import numpy as np

from .._kernels import KERNELS

cdef Kernels kernels = KERNELS

cdef enum:
    LARGE_POISSON_MEAN = 20


cdef double[:, ::1] scratch(Py_ssize_t n_vectors, Py_ssize_t n_draws):
    """Padded vectors of zeros, but that the first has a 1 for each draw."""
    cdef double[:, ::1] work = np.zeros((n_vectors, padded(n_draws)))
    cdef Py_ssize_t s
    for s in range(n_draws):
        work[0, s] = 1
    return work


cdef inline double dot(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    return kernels.column_dot(a, padded(n), 1, b)


cdef inline void normalise(double* sums, Py_ssize_t n_classes) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(n_classes):
        total += sums[k]
    for k in range(n_classes):
        sums[k] /= total


def exponential_means(const double[:, ::1] eta):
    cdef Py_ssize_t n = eta.shape[1], i
    cdef double[:, ::1] work = scratch(2, n)
    cdef double[::1] out = np.empty(eta.shape[0])
    with nogil:
        for i in range(eta.shape[0]):
            memcpy(&work[1, 0], &eta[i, 0], n * sizeof(double))
            kernels.exponentiate(&work[1, 0], padded(n))
            out[i] = dot(&work[0, 0], &work[1, 0], n) / n
    return out.base


def cumulative_means(
    const double[:, ::1] eta, const double[:, ::1] cuts, const double[:, ::1] shares
):
    """Class k has expit(cuts[k] - eta) expit(eta - cuts[k - 1]) shares[k]."""
    cdef Py_ssize_t n = eta.shape[1], n_cuts = cuts.shape[0], i, k, s
    cdef double[:, ::1] work = scratch(4, n), out = np.empty((eta.shape[0], n_cuts + 1))
    cdef double* ones = &work[0, 0]
    cdef double* below = &work[1, 0]
    cdef double* odds = &work[2, 0]
    cdef double* above = &work[3, 0]
    with nogil:
        for i in range(eta.shape[0]):
            for k in range(n_cuts):
                if k:
                    for s in range(n):
                        above[s] = odds[s] * below[s] * shares[k, s]
                for s in range(n):
                    odds[s] = eta[i, s] - cuts[k, s]
                kernels.exponentiate(odds, padded(n))
                for s in range(n):
                    below[s] = 1 / (1 + odds[s])
                out[i, k] = dot(below, above if k else ones, n)
            out[i, n_cuts] = dot(below, odds, n)
            normalise(&out[i, 0], n_cuts + 1)
    return out.base


def softmax_means(const double[:, :, ::1] eta):
    cdef Py_ssize_t n_classes = eta.shape[1], n = eta.shape[2], i, k, s
    cdef double[:, ::1] work = scratch(n_classes + 2, n)
    cdef double[:, ::1] out = np.empty((eta.shape[0], n_classes))
    cdef double* total = &work[0, 0]
    cdef double* top = &work[1, 0]
    cdef double* odds
    with nogil:
        for i in range(eta.shape[0]):
            for s in range(n):
                top[s], total[s] = eta[i, 0, s], 0
            for k in range(1, n_classes):
                for s in range(n):
                    top[s] = max(top[s], eta[i, k, s])
            for k in range(n_classes):
                odds = &work[2 + k, 0]
                for s in range(n):
                    odds[s] = eta[i, k, s] - top[s]
                kernels.exponentiate(odds, padded(n))
                kernels.add_column(odds, padded(n), 1, 1.0, total)
            for s in range(n):
                top[s] = 1 / total[s]
            for k in range(n_classes):
                out[i, k] = dot(&work[2 + k, 0], top, n)
            normalise(&out[i, 0], n_classes)
    return out.base


def probit_means(const double[:, ::1] eta):
    cdef Py_ssize_t n = eta.shape[1], i, s
    cdef double[:, ::1] work = scratch(3, n), out = np.empty((eta.shape[0], 2))
    cdef double* ones = &work[0, 0]
    cdef double* tails = &work[1, 0]
    cdef double* signs = &work[2, 0]
    cdef double n_above, gain
    with nogil:
        for i in range(eta.shape[0]):
            for s in range(n):
                tails[s], signs[s] = eta[i, s], copysign(1, eta[i, s])
            kernels.normal_tails(tails, padded(n))
            n_above, gain = (n + dot(ones, signs, n)) / 2, dot(signs, tails, n)
            out[i, 0], out[i, 1] = (n - n_above + gain) / n, (n_above - gain) / n
    return out.base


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
