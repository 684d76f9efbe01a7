# Inverse links, summed over draws. The exponential is clamped, so a mean below 1e-100
# says only that the true one is too.


cdef class LogLink(Link):
    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        cdef doubles total = every(0.0)
        cdef Py_ssize_t s
        for s from 0 <= s < draws.n by LANES:
            total = fma(load(draws.weight + s), vexp(load(draws.eta + s)), total)
        sums[0] += reduce_add(total)


cdef class ProbitLink(Link):
    def __init__(self):
        self.n_means = 2

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        cdef doubles low = every(0.0), high = low, eta, weight, tail
        cdef Py_ssize_t s
        for s from 0 <= s < draws.n by LANES:
            eta, weight = load(draws.eta + s), load(draws.weight + s)
            tail = weight * mills(vabs(eta)) * bell(eta)
            low = low + select(eta > every(0.0), tail, weight - tail)
            high = high + select(eta > every(0.0), weight - tail, tail)
        sums[0] += reduce_add(low)
        sums[1] += reduce_add(high)


cdef class CumulativeLink(Link):
    """Class k has expit(cuts[k] - eta) expit(eta - cuts[k - 1]) shares[k]."""

    cdef const double[:, ::1] cuts, shares

    def __init__(self, cuts, shares):
        spare = (0, 0), (0, -cuts.shape[1] % PANEL)
        self.cuts, self.shares = np.pad(cuts, spare), np.pad(shares, spare)
        self.n_means = len(shares)

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        cdef double above[BLOCK]
        cdef const double* before = draws.weight
        cdef doubles total, odds, below
        cdef Py_ssize_t k, s
        for k in range(self.n_means - 1):
            total = every(0.0)
            for s from 0 <= s < draws.n by LANES:
                odds = vexp(load(draws.eta + s) - load(&self.cuts[k, draws.first + s]))
                below = every(1.0) / (every(1.0) + odds)
                total = fma(
                    below * load(before + s), load(&self.shares[k, draws.first + s]),
                    total,
                )
                (load(draws.weight + s) * odds * below).store_unaligned(&above[s])
            sums[k] += reduce_add(total)
            before = above
        sums[self.n_means - 1] += weighted_sum(
            Batch(draws.n, NULL, NULL, NULL, NULL), before
        )


cdef class SoftmaxLink(Link):
    """The first class has no plane: its predictor is 0."""

    def __init__(self, Py_ssize_t n_classes):
        self.n_means = n_classes

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        cdef double scale[BLOCK]
        cdef doubles first = every(0.0), top, own, odds, total
        cdef Py_ssize_t m = self.n_means - 1, k, s
        for s from 0 <= s < draws.n by LANES:
            top = positive(largest(draws.eta + s, draws.stride, m))
            total = own = vexp(-top)
            for k in range(m):
                odds = vexp(load(draws.eta + k * draws.stride + s) - top)
                odds.store_unaligned(draws.eta + k * draws.stride + s)
                total = total + odds
            total = load(draws.weight + s) / total
            total.store_unaligned(&scale[s])
            first = fma(own, total, first)
        sums[0] += reduce_add(first)
        for k in range(m):
            sums[1 + k] += weighted_sum(
                Batch(draws.n, NULL, NULL, &scale[0], NULL),
                draws.eta + k * draws.stride,
            )
