# Ordered classes: P(y <= k) = expit(cutpoint[k] - eta). A class's probability is
# expit(above - eta) expit(eta - below) (1 - exp(below - above)).

cdef enum:
    MAX_CLASSES = 1000


cdef class Ordinal(LogOfFactor):
    """The extra parameters are the cutpoints; `counts` has each class's weight."""

    cdef const double[::1] counts

    def __init__(self, counts):
        if len(counts) > MAX_CLASSES:
            raise ValueError(f"There are more than {MAX_CLASSES} classes.")
        self.counts, self.n_extras = counts, len(counts) - 1
        self.has_jets = len(counts) <= 100  # their sum is a matrix over all cutpoints

    def over(self, y, weight):
        return Ordinal(np.bincount(y.astype(int), weight, self.n_extras + 1))

    cdef void overshoots(self, Batch rows, double* over, double* under) noexcept nogil:
        """eta less the cutpoint above its class, and the one below less eta."""
        cdef double edges[MAX_CLASSES + 1]
        cdef Py_ssize_t i, k
        edges[0], edges[self.n_extras + 1] = -1e300, 1e300
        for k in range(self.n_extras):
            edges[k + 1] = rows.extra[k]
        for i in range(rows.n):
            k = <int>rows.y[i]
            over[i], under[i] = rows.eta[i] - edges[k + 1], edges[k] - rows.eta[i]

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        cdef doubles one = every(1.0), a, b
        cdef Py_ssize_t i
        self.overshoots(rows, plain, factor)
        for i from 0 <= i < rows.n by LANES:
            a, b = load(plain + i), load(factor + i)
            (positive(a) + positive(b)).store_unaligned(plain + i)
            a, b = one + vexp(-vabs(a)), one + vexp(-vabs(b))
            (a * b).store_unaligned(factor + i)
        return 1

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef double over[BLOCK]
        cdef double under[BLOCK]
        cdef doubles one = every(1.0), a, b, both
        cdef Py_ssize_t i
        self.overshoots(rows, over, under)
        for i from 0 <= i < rows.n by LANES:
            a, b = one + vexp(-load(&over[i])), one + vexp(-load(&under[i]))
            both = one / (a * b)
            a, b = b * both, a * both
            a.store_unaligned(&over[i])
            b.store_unaligned(&under[i])
            store_both(
                a - b, positive(fnma(a, a, a) + fnma(b, b, b)), slope, curvature, i
            )
        if extra_slope:
            self.add_by_class(rows, over, under, extra_slope)

    cdef void add_by_class(self, Batch rows, const double* over, const double* under,
                           double* out) noexcept nogil:
        # Odd and even rows keep apart, so that neither waits for the other's sum.
        cdef double sums[MAX_CLASSES][4]
        cdef double* pair
        cdef Py_ssize_t i, k
        for k in range(self.n_extras + 1):
            sums[k][:] = [0, 0, 0, 0]
        for i in range(rows.n):
            pair = &sums[<int>rows.y[i]][2 * (i & 1)]
            pair[0] += rows.weight[i] * over[i]
            pair[1] += rows.weight[i] * under[i]
        for k in range(self.n_extras):
            out[k] += sums[k + 1][1] + sums[k + 1][3] - sums[k][0] - sums[k][2]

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

    def jet_powers(self, extra):
        return [1] * self.n_extras

    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil:
        cdef Py_ssize_t rank = <Py_ssize_t>y, k, own
        cdef double sign, p
        out.first = max(rank - 1, 0)
        for k in range(out.first, min(rank + 1, self.n_extras)):
            own = out.n_own = out.n_own + 1
            sign = 1 if k == rank else -1
            p = 1 / (1 + exp(sign * (extra[k] - eta)))
            out.slope[0] += sign * p
            out.curvature[0][0] += p * (1 - p)
            out.slope[own], out.curvature[own][0] = -sign * p, -p * (1 - p)
            out.curvature[own][own] = p * (1 - p)

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        cdef Py_ssize_t rank = <Py_ssize_t>y, k
        cdef double total = 0, speed
        for k in range(max(rank - 1, 0), min(rank + 1, self.n_extras)):
            speed = region.norm + region.spread[k]
            total += logistic_bend(eta - extra[k], speed * region.radius) * speed ** 3
        return total
