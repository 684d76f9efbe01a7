# Overdispersed counts: with u = eta - log(size),
# f = size log(1 + exp(u)) + y log(1 + exp(-u)).


cdef class NegativeBinomial(VectorLikelihood):
    """The extra parameter is size. The normaliser is the sum of log Beta(y, size) over
    the positive outcomes, and `table` has the total weight of each distinct one."""

    cdef const double[:, ::1] table
    cdef double count
    cdef double mild  # above this size, f - y log(size) is nearly linear in 1 / size

    def __init__(self, y, weight):
        seen = y > 0
        values, index = np.unique(y[seen], return_inverse=True)
        counts = np.bincount(index, None if weight is None else weight[seen])
        table = np.zeros((3, padded(len(values) + 1)))
        table[0] = 100
        table[:, :len(values)] = values, np.log(values), counts
        self.table, self.count, self.n_extras = table, np.sum(counts), 1
        self.has_jets, self.mild = True, 2 * np.average(y, weights=weight)

    def over(self, y, weight):
        return NegativeBinomial(y, weight)

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef doubles size = every(rows.extra[0]), u, y
        cdef doubles log_size = every(log(rows.extra[0]))
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            u, y = load(rows.eta + i) - log_size, load(rows.y + i)
            fma(
                size + y, vlog1p(vexp(-vabs(u))),
                fma(size, positive(u), y * positive(-u)),
            ).store_unaligned(out + i)

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef doubles size = every(rows.extra[0]), inverse = every(1 / rows.extra[0])
        cdef doubles pulls = every(0.0), odds, rest, y, pull
        cdef double bases[BLOCK]
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            odds, y = vexp(load(rows.eta + i)) * inverse, load(rows.y + i)
            rest = every(1.0) / (every(1.0) + odds)
            pull = fma(size, odds, -y) * rest
            store_both(pull, (size + y) * odds * rest * rest, slope, curvature, i)
            if extra_slope:
                (every(1.0) + odds).store_unaligned(&bases[i])
                pulls = fma(load(rows.weight + i), pull, pulls)
        if extra_slope:
            extra_slope[0] += sum_of_logs(rows, bases) - reduce_add(pulls * inverse)

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        cdef doubles size = every(extra[0]), log_size = every(log(extra[0]))
        cdef doubles half = every(0.5), total = every(0.0), rise = every(0.0)
        cdef doubles y, gap, shared, growth, rest, rest_slope, count
        cdef double own_slope, own = scalar_stirling(extra[0], &own_slope)
        cdef Py_ssize_t i
        for i from 0 <= i < self.table.shape[1] by LANES:
            if self.table[2, i] == 0:
                break
            y, count = load(&self.table[0, i]), load(&self.table[2, i])
            gap = load(&self.table[1, i]) - log_size
            shared = vlog1p(vmin(y, size) / vmax(y, size))
            growth = shared + positive(gap)  # log(1 + y / size)
            rest = stirling(y + size, &rest_slope)
            total = fma(
                count, y * (shared + positive(-gap)) + (size - half) * growth + rest,
                total,
            )
            rise = fma(
                count, growth + half * y / (size * (y + size)) + rest_slope, rise
            )
        slope[0] += self.count * own_slope - reduce_add(rise)
        return self.count * own - reduce_add(total)

    def jet_powers(self, extra):
        return [-1 if extra[0] > self.mild else 0]

    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil:
        cdef double size = extra[0], odds = exp(eta) / size, rest = 1 / (1 + odds)
        cdef double mean = size * odds * rest, own = size * log1p(odds)
        cdef double pull = mean - y * rest, bend = (size + y) * odds * rest * rest
        out.n_own = 1
        out.slope[:2] = [pull, own - pull]
        out.curvature[0][0] = bend
        out.curvature[1][:2] = [mean - bend, own - 2 * mean + bend]
        if size > self.mild:
            out.logarithm, out.slope[1] = y, own - mean - y * odds * rest
            out.curvature[1][1] += out.slope[1]

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        if extra[0] > self.mild:
            return near_poisson_bound(eta, y, extra[0], region)
        cdef double b = region.spread[0], k = region.norm + b  # how fast u can move
        cdef double u = eta - log(extra[0]), odds = exp(u + k * region.radius)
        cdef double bend = logistic_bend(u, k * region.radius) * k * k
        return y * bend * k + extra[0] * exp(b * region.radius) * third_of_product(
            b, log1p(odds), odds / (1 + odds) * k, bend, bend * k
        )


cdef inline double near_poisson_bound(
    double eta, double y, double size, Region region
) noexcept nogil:
    """With t = 1 / size, what bends is (1 / t + y) log(1 + mean t). Each derivative of
    that is at most the first term of its series in t. w is the rate of mean t."""
    cdef double a = region.norm, mean = exp(eta + a * region.radius)
    cdef double w = mean * region.spread[0] / size
    cdef double odds = mean / size + w * region.radius
    return (
        mean * (a * a * (a + 6 * w) + (6 * a + 1.5 * w) * w * w)
        + y * (a * a * (a * odds + 3 * w) + (6 * a + 2 * w) * w * w)
    )
