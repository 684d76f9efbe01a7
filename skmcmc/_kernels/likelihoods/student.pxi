# Student-t errors: f = (df + 1) / 2 log(1 + (eta - y)^2 / (df sigma^2)).


cdef class Student(LogOfFactor):
    """The extra parameters are sigma and df; `count` is the rows' total weight.

    f is not convex. Its curvature here is the row's weight in reweighted least
    squares, scaled so that its mean is the Fisher information.
    """

    cdef double count

    def __init__(self, double count):
        self.count, self.n_extras, self.has_jets = count, 2, True

    def over(self, y, weight):
        return Student(weight.sum())

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        cdef double sigma = rows.extra[0], df = rows.extra[1]
        cdef doubles inverse = every(1 / (df * sigma * sigma)), error
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            error = load(rows.eta + i) - load(rows.y + i)
            every(0.0).store_unaligned(plain + i)
            fma(error * inverse, error, every(1.0)).store_unaligned(factor + i)
        return (df + 1) / 2

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef double sigma = rows.extra[0], df = rows.extra[1]
        cdef double factor = 1 / (df * sigma * sigma)
        cdef double bases[BLOCK]
        cdef doubles pulls = every(0.0), error, base, precision
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            error = load(rows.eta + i) - load(rows.y + i)
            base = fma(error * every(factor), error, every(1.0))
            precision = every((df + 1) * factor) / base
            store_both(error * precision, precision * every((df + 1) / (df + 3)),
                       slope, curvature, i)
            if extra_slope:
                base.store_unaligned(&bases[i])
                pulls = fma(load(rows.weight + i) * error, error * precision, pulls)
        if extra_slope:
            extra_slope[0] -= reduce_add(pulls) / sigma
            extra_slope[1] += (sum_of_logs(rows, bases) - reduce_add(pulls) / df) / 2

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        cdef double sigma = extra[0], df = extra[1], ratio = log1p(1 / df), low, high
        cdef double rest = (
            scalar_stirling(df / 2, &low) - scalar_stirling((df + 1) / 2, &high)
        )
        slope[0] += self.count / sigma
        slope[1] += self.count * (low - high - ratio + 1 / (df + 1)) / 2
        return self.count * (log(sigma) + rest - df / 2 * ratio)

    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil:
        cdef double df = extra[1], square = df * extra[0] * extra[0], error = eta - y
        cdef double inverse = 1 / (square + error * error), rest = square * inverse
        cdef double share = error * error * inverse, power = (df + 1) / 2
        cdef double own = df / 2 * log1p(error * error / square)
        cdef double pull = 2 * error * inverse, bend = power * share * rest
        out.n_own = 2
        out.slope[:] = [power * pull, -2 * power * share, own - power * share]
        out.curvature[0][0] = 2 * power * (rest - share) * inverse
        out.curvature[1][:2] = [-2 * power * pull * rest, 4 * bend]
        out.curvature[2][:] = [
            (df / 2 - power * rest) * pull, 2 * bend - df * share,
            own - df * share + bend,
        ]

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        """The constants are the largest derivatives of log(1 + (error / s)^2), in
        error / s and in log s, where s = sigma sqrt(df). Their rates are a and r."""
        cdef double b = region.spread[1], r = region.spread[0] + b / 2
        cdef double least = extra[0] * sqrt(extra[1]) * exp(-r * region.radius)
        cdef double a = region.norm / least
        cdef double most = fabs(eta - y) / least + a * region.radius
        return (extra[1] + 1) / 2 * exp(b * region.radius) * third_of_product(
            b, log1p(most * most), 2 * r + a, r * r + (2.6 * r + 2 * a) * a,
            0.77 * r * r * r + (5.3 * r * r + (12 * r + 2.92 * a) * a) * a,
        )
