# Student-t errors: f = (df + 1) / 2 log(1 + (eta - y)^2 / (df sigma^2)).


cdef class Student(LogOfFactor):
    """The extra parameters are sigma and df; `count` is the rows' total weight.

    f is not convex. Its curvature here is the row's weight in reweighted least
    squares, scaled so that its mean is the Fisher information.
    """

    cdef double count

    def __init__(self, double count):
        self.count, self.n_extras = count, 2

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
