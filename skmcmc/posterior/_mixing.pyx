"""Rank-normalised ESS and R-hat (Vehtari, Gelman, Simpson, Carpenter, Bürkner 2021).

The details follow ArviZ, which the tests hold them equal to.
"""

from libc.math cimport INFINITY, fabs, log10, sqrt
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport ddot

import numpy as np
from scipy.fft import irfft, rfft

cdef enum:
    DIRECT_LAGS = 256  # past this, one FFT is cheaper than a product for each lag


cdef class Series:
    """One quantity's values in split chains."""

    cdef double[:, ::1] chains
    cdef double[::1] by_fft, ones
    cdef double* values
    cdef Py_ssize_t n_chains, n_draws
    cdef double within, pooled

    def __init__(self, Py_ssize_t n_chains, Py_ssize_t n_draws):
        self.n_chains, self.n_draws = n_chains, n_draws
        self.chains = np.zeros((n_chains, n_draws))
        self.ones = np.ones(n_draws)
        self.values = &self.chains[0, 0]

    cdef void centre(self) noexcept nogil:
        """Subtract each chain's mean, and find the two variances."""
        cdef int n = self.n_draws, one = 1
        cdef double mean, grand = 0, between = 0, gap
        cdef double* chain
        cdef Py_ssize_t k, i
        for k in range(self.n_chains):
            chain = self.values + k * n
            mean = ddot(&n, chain, &one, &self.ones[0], &one) / n
            for i in range(n):
                chain[i] -= mean
            gap = mean - grand
            grand += gap / (k + 1)
            between += gap * (mean - grand)
        self.pooled = self.autocovariance(0)
        self.within = self.pooled * n / (n - 1)
        self.pooled += between / (self.n_chains - 1)

    cdef double autocovariance(self, Py_ssize_t lag) noexcept nogil:
        """The mean over chains. Lags must be asked for in rising order."""
        cdef int n = self.n_draws - lag, one = 1
        cdef double total = 0
        cdef double* chain
        cdef Py_ssize_t k
        if lag == DIRECT_LAGS:
            with gil:
                power = np.abs(rfft(np.asarray(self.chains), 2 * self.n_draws)) ** 2
                self.by_fft = irfft(power.sum(axis=0))
        if lag >= DIRECT_LAGS:
            total = self.by_fft[lag]
        else:
            for k in range(self.n_chains):
                chain = self.values + k * self.n_draws
                total += ddot(&n, chain, &one, chain + lag, &one)
        return total / (self.n_draws * self.n_chains)

    cdef inline double correlation(self, Py_ssize_t lag) noexcept nogil:
        return 1 - (self.within - self.autocovariance(lag)) / self.pooled

    cdef double r_hat(self) noexcept nogil:
        if self.pooled < 1e-24:
            return 1
        return sqrt(self.pooled / self.within) if self.within > 1e-24 else INFINITY

    cdef double ess(self) noexcept nogil:
        """By Geyer's initial monotone sequence."""
        cdef double size = self.n_chains * self.n_draws
        if self.pooled < 1e-24:
            return size
        cdef double even = 1, pair = 1 + self.correlation(1), least = INFINITY
        cdef double time = -1
        cdef Py_ssize_t lag = 2
        while lag < self.n_draws - 2 and pair > 0:
            least = min(least, pair)
            time += 2 * least
            even = self.correlation(lag)
            pair = even + self.correlation(lag + 1)
            lag += 2
        if even > 0 or pair >= 0:
            time += even
        return size / max(time, 1 / log10(size))


cdef void put_scores(
    const double* ordered, const int64_t* order, const double* scores, Py_ssize_t n,
    double* out
) noexcept nogil:
    """Give each value the normal score of its rank; ties share their mean rank."""
    cdef Py_ssize_t first = 0, last, i
    while first < n:
        last = first
        while last + 1 < n and ordered[last + 1] == ordered[first]:
            last += 1
        for i in range(first, last + 1):
            out[order[i]] = scores[first + last]
        first = last + 1


cdef void fold(
    const double* ordered, const int64_t* order, Py_ssize_t n, double* distance,
    int64_t* folded_order
) noexcept nogil:
    """Sort the distances from the median, by merging inward from both ends."""
    cdef double median = (ordered[n // 2 - 1] + ordered[n // 2]) / 2
    cdef Py_ssize_t low = 0, high = n - 1, i, pick
    cdef bint from_low
    for i in range(n - 1, -1, -1):
        from_low = median - ordered[low] > ordered[high] - median
        pick = high + from_low * (low - high)
        distance[i], folded_order[i] = fabs(ordered[pick] - median), order[pick]
        low += from_low
        high -= 1 - from_low


cdef inline double quantile(
    const double* ordered, Py_ssize_t n, double level
) noexcept nogil:
    """NumPy's linear rule."""
    cdef double position = (n - 1) * level
    cdef Py_ssize_t below = <Py_ssize_t>position
    return ordered[below] + (position - below) * (ordered[below + 1] - ordered[below])


def measure(const double[:, :, ::1] split, const int64_t[:, ::1] order,
            const double[:, ::1] cuts, const double[::1] scores,
            double[:, ::1] out):
    """Write each parameter's bulk ESS, tail ESS and R-hat.

    `split` is (parameter, half chain, draw) and `order` sorts each parameter's
    values. `scores` has the normal score of every whole and half rank. `cuts`
    has the 5% and 95% quantiles if splitting dropped draws, and is None otherwise.
    """
    cdef Series series = Series(split.shape[1], split.shape[2])
    cdef Py_ssize_t n = order.shape[1], p, i, side
    cdef double[::1] ordered = np.empty(n), distance = np.empty(n)
    cdef int64_t[::1] folded_order = np.empty(n, np.int64)
    cdef bint known = cuts is not None
    cdef const double* values
    cdef double cut
    with nogil:
        for p in range(split.shape[0]):
            values = &split[p, 0, 0]
            for i in range(n):
                ordered[i] = values[order[p, i]]
            put_scores(&ordered[0], &order[p, 0], &scores[0], n, series.values)
            series.centre()
            out[p, 0], out[p, 1], out[p, 2] = series.ess(), INFINITY, series.r_hat()

            fold(&ordered[0], &order[p, 0], n, &distance[0], &folded_order[0])
            put_scores(&distance[0], &folded_order[0], &scores[0], n, series.values)
            series.centre()
            out[p, 2] = max(out[p, 2], series.r_hat())

            for side in range(2):
                cut = cuts[side, p] if known else quantile(
                    &ordered[0], n, 0.95 if side else 0.05
                )
                for i in range(n):
                    series.values[i] = 1.0 if values[i] <= cut else 0.0
                series.centre()
                out[p, 1] = min(out[p, 1], series.ess())
