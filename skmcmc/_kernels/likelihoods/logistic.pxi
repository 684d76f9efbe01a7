# Two classes with the logit link: f = log(1 + exp(eta)) - y eta.


cdef inline doubles hinge(doubles eta, doubles y) noexcept nogil:
    """f without its log(1 + exp(-|eta|))."""
    return fnma(y, eta, positive(eta))


cdef class Logistic(LogOfFactor):
    def __init__(self):
        self.max_curvature, self.has_rough_slopes = 0.25, True

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        cdef doubles eta
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            eta = load(rows.eta + i)
            hinge(eta, load(rows.y + i)).store_unaligned(plain + i)
            (every(1.0) + vexp(-vabs(eta))).store_unaligned(factor + i)
        return 1

    cdef double total_loss(self, Batch rows) noexcept nogil:
        cdef doubles total = every(0.0), product = every(1.0), eta
        cdef Py_ssize_t i
        if rows.weight:
            return LogOfFactor.total_loss(self, rows)
        # A shorter way: at most BLOCK factors in (1, 2] cannot overflow.
        for i from 0 <= i < rows.n by LANES:
            eta = load(rows.eta + i)
            total = total + hinge(eta, load(rows.y + i))
            product = fma(product, vexp(-vabs(eta)), product)
        return reduce_add(total + vlog(product))

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef doubles odds, p
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            odds = vexp(-load(rows.eta + i))
            p = every(1.0) / (every(1.0) + odds)
            store_both(p - load(rows.y + i), odds * p * p, slope, curvature, i)

    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil:
        cdef floats one = every_float(1.0), p
        cdef Py_ssize_t i
        for i from 0 <= i < n by 2 * LANES:
            p = one / (one + rough_exp(-load(eta + i)))
            (p - load(y + i)).store_unaligned(out + i)

    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil:
        # |f'''| <= 1 / (6 sqrt 3) everywhere. Also |f'''| <= f'', so that
        # |f'''(eta + t)| <= f''(eta) exp|t|.
        cdef doubles level, divisor
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            level = -vabs(load(rows.eta + i))
            divisor = every(1.0) + vexp(level)
            vmin(
                grown(level, load(reach + i)) / (divisor * divisor),
                every(1 / (6 * sqrt(3.0))),
            ).store_unaligned(reach + i)

    cdef void most_curvatures(self, Batch rows, double* reach) noexcept nogil:
        # f'' <= exp(-|eta|).
        cdef doubles nearest
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            nearest = vabs(load(rows.eta + i)) - load(reach + i)
            vmin(vexp(-nearest), every(0.25)).store_unaligned(reach + i)
