# Two classes with the logit link: f(eta) = log(1 + exp(eta)) - y eta.

from libc.math cimport log, sqrt


cdef inline doubles hinge(doubles eta, doubles y) noexcept nogil:
    """f without its log(1 + exp(-|eta|))."""
    return fnma(y, eta, vmax(eta, every(0.0)))


cdef inline doubles logistic_loss(doubles eta, doubles y) noexcept nogil:
    return hinge(eta, y) + vlog(every(1.0) + vexp(-vabs(eta)))


cdef class Logistic(Likelihood):
    def __init__(self):
        self.max_curvature = 0.25

    def null_predictor(self, double outcomes, double weight):
        return log((outcomes + 0.5) / (max(weight - outcomes, 0) + 0.5))

    cdef void losses(self, const double* eta, const double* y, Py_ssize_t n,
                     double* out) noexcept nogil:
        cdef Py_ssize_t i
        for i from 0 <= i < n by LANES:
            logistic_loss(load(eta + i), load(y + i)).store_unaligned(out + i)

    cdef double total_loss(self, const double* eta, const double* y,
                           const double* weight, Py_ssize_t n) noexcept nogil:
        cdef doubles total = every(0.0), product = every(1.0), e
        cdef Py_ssize_t i
        if weight != NULL:
            for i from 0 <= i < n by LANES:
                e = logistic_loss(load(eta + i), load(y + i))
                total = fma(load(weight + i), e, total)
            return reduce_add(total)
        # One logarithm a block: at most BLOCK factors in (1, 2] cannot overflow.
        for i from 0 <= i < n by LANES:
            e = load(eta + i)
            total = total + hinge(e, load(y + i))
            product = fma(product, vexp(-vabs(e)), product)
        return reduce_add(total + vlog(product))

    cdef void slopes(self, const double* eta, const double* y, Py_ssize_t n,
                     double* slope, double* curvature) noexcept nogil:
        cdef doubles odds, p
        cdef Py_ssize_t i
        for i from 0 <= i < n by LANES:
            odds = vexp(-load(eta + i))
            p = every(1.0) / (every(1.0) + odds)
            (p - load(y + i)).store_unaligned(slope + i)
            if curvature != NULL:
                (odds * p * p).store_unaligned(curvature + i)

    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil:
        cdef floats one = every_float(1.0), p
        cdef Py_ssize_t i
        for i from 0 <= i < n by 2 * LANES:
            p = one / (one + rough_exp(-load(eta + i)))
            (p - load(y + i)).store_unaligned(out + i)

    cdef void third_bounds(self, const double* eta, const double* reach,
                           Py_ssize_t n, double* out) noexcept nogil:
        # |f'''| <= 1 / (6 sqrt 3) everywhere. Also |f'''| <= f'', so that
        # |f'''(eta + t)| <= f''(eta) exp|t|; integrated twice, this gives
        # K = f''(eta) 2 (exp T - 1 - T) / T^2 up to |t| = T, which grows with T.
        cdef doubles one = every(1.0), distance, t, small, excess, divisor
        cdef Py_ssize_t i
        for i from 0 <= i < n by LANES:
            distance = vabs(load(eta + i))
            t = vmax(load(reach + i), every(0.01))
            small = vexp(-distance)
            excess = vabs(fnma(small, one + t, vexp(t - distance)))
            divisor = (one + small) * vmin(t, every(1e6))
            vmin(
                (excess + excess) / (divisor * divisor), every(1 / (6 * sqrt(3.0)))
            ).store_unaligned(out + i)

    cdef void most_curvatures(self, const double* eta, const double* reach,
                              Py_ssize_t n, double* out) noexcept nogil:
        # f'' <= exp(-|eta|).
        cdef doubles nearest
        cdef Py_ssize_t i
        for i from 0 <= i < n by LANES:
            nearest = vabs(load(eta + i)) - load(reach + i)
            vmin(vexp(-nearest), every(0.25)).store_unaligned(out + i)

    cdef void add_means(self, const double* eta, Py_ssize_t n, double* mean,
                        double* complement) noexcept nogil:
        cdef doubles odds, p
        cdef Py_ssize_t i
        for i from 0 <= i < n by LANES:
            odds = vexp(-load(eta + i))
            p = every(1.0) / (every(1.0) + odds)
            (load(mean + i) + p).store_unaligned(mean + i)
            fma(odds, p, load(complement + i)).store_unaligned(complement + i)
