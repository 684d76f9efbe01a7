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

    def jet_powers(self, extra):
        """With light tails, f is nearly linear in 1 / df."""
        return [0, -1]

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
            2 * own - (df + power) * share + bend,
        ]

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        cdef double sigma = extra[0] * exp(-region.spread[0] * region.radius)
        cdef double a = region.norm / sigma
        cdef double x = fabs(eta - y) / sigma + a * region.radius
        return fmin(
            heavy_tailed_bound(x, a, extra[1], region),
            light_tailed_bound(x, a, extra[1], region),
        )


# In these, error / sigma is at most x, and the predictor moves it at a rate of up to a.

cdef inline double heavy_tailed_bound(
    double x, double a, double df, Region region
) noexcept nogil:
    """The constants are the largest derivatives of g = log(1 + (error / s)^2), in
    error / s and in log s, where s = sigma sqrt(df). The derivatives of df, over df,
    are at most b, 2 b^2 and 6 b^3; those of log s are at most r, b^2 / 2 and b^3."""
    cdef double reach = region.spread[1] * region.radius
    if reach >= 1:
        return INFINITY
    cdef double b = region.spread[1] / (1 - reach), r = region.spread[0] + b / 2
    cdef double g = log1p(x * x * (1 + reach) / df)
    a *= sqrt((1 + reach) / df)
    cdef double second = r * r + (2.6 * r + 2 * a) * a + b * b
    cdef double third = 0.77 * r * r * r + (5.3 * r * r + (12 * r + 2.92 * a) * a) * a
    third += b * b * (1.5 * (r + 1.3 * a) + 2 * b)
    return (df / (1 - reach) + 1) / 2 * (
        ((6 * b * g + 6 * (2 * r + a)) * b + 3 * second) * b + third
    )


cdef inline double light_tailed_bound(
    double x, double a, double df, Region region
) noexcept nogil:
    """f = (1 + t) g, where t = 1 / df moves at a rate of up to v, and g is the mean of
    x^2 / (2 + 2 u t x^2) over u from 0 to 1. Less x^2 / 2, g and its derivatives in t
    change no faster than their first terms: t x^4 / 4, x^4 / 4, x^6 / 3 and 3 x^8 / 4.
    """
    cdef double s = region.spread[0], v = region.spread[1] / df, q = x * x
    cdef double t = 1 / df + v * region.radius, r = a / x + s, w = v * q
    cdef double second = q * (r * r * (2 + 4 * t * q) + (2 * r + w / 3) * w)
    cdef double third = third_of_product(2 * s, q / 2, x * a, a * a, 0)
    third += q * (16 * t * q * r * r * r + (12 * r * r + (6 * r + 0.75 * w) * w) * w)
    return (1 + t) * third + 3 * v * second
