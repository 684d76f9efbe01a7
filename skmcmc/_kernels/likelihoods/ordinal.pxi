# Ordered classes: P(y <= k) = expit(cutpoint[k] - eta). A class's probability is
# expit(above - eta) expit(eta - below) (1 - exp(below - above)).


cdef class Ordinal(VectorLikelihood):
    """The extra parameters are the cutpoints; `counts` has each class's weight."""

    cdef const double[::1] counts

    def __init__(self, counts):
        self.counts, self.n_extras = counts, len(counts) - 1

    cdef void overshoots(self, Batch rows, double* over, double* under) noexcept nogil:
        """eta less the cutpoint above its class, and the one below less eta."""
        cdef Py_ssize_t last = self.n_extras, i, k
        cdef double above, below
        for i in range(rows.n):
            k = <Py_ssize_t>rows.y[i]
            above, below = rows.extra[min(k, last - 1)], rows.extra[max(k - 1, 0)]
            over[i] = rows.eta[i] - above - 1e300 * (k == last)
            under[i] = below - rows.eta[i] - 1e300 * (k == 0)

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef double over[BLOCK]
        cdef double under[BLOCK]
        cdef doubles one = every(1.0), a, b
        cdef Py_ssize_t i
        self.overshoots(rows, over, under)
        for i from 0 <= i < rows.n by LANES:
            a, b = load(&over[i]), load(&under[i])
            (positive(a) + positive(b) + vlog(
                (one + vexp(-vabs(a))) * (one + vexp(-vabs(b)))
            )).store_unaligned(out + i)

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef double over[BLOCK]
        cdef double under[BLOCK]
        cdef doubles a, b
        cdef Py_ssize_t last = self.n_extras, i, k
        self.overshoots(rows, over, under)
        for i from 0 <= i < rows.n by LANES:
            a, b = expit(load(&over[i])), expit(load(&under[i]))
            a.store_unaligned(&over[i])
            b.store_unaligned(&under[i])
            store_both(a - b, fnma(a, a, a) + fnma(b, b, b), slope, curvature, i)
        if extra_slope:
            for i in range(rows.n):
                k = <Py_ssize_t>rows.y[i]
                extra_slope[min(k, last - 1)] -= rows.weight[i] * over[i]
                extra_slope[max(k - 1, 0)] += rows.weight[i] * under[i]

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        cdef double total = 0, share, pull
        cdef Py_ssize_t k
        for k in range(1, self.n_extras):
            if self.counts[k]:
                share = -expm1(extra[k - 1] - extra[k])
                total -= self.counts[k] * log(share)
                pull = self.counts[k] * (1 - share) / share
                slope[k - 1] += pull
                slope[k] -= pull
        return total
