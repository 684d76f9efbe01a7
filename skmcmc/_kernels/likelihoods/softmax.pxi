# Several classes: f = log(sum(exp(eta))) - eta[y], with a predictor for each class.

# E|X - EX|^3 <= (17 + 7 sqrt 7) / 27 E|X|^3, for any X.
cdef double RECENTRING = 1.3156


cdef inline batch[floating] is_class(batch[floating] y, Py_ssize_t k) noexcept nogil:
    return vmax(batch[floating](1) - vabs(y - batch[floating](k)), batch[floating](0))


cdef inline batch[floating] largest(
    const floating* eta, Py_ssize_t n, Py_ssize_t m
) noexcept nogil:
    cdef batch[floating] top = load(eta)
    cdef Py_ssize_t k
    for k in range(1, m):
        top = vmax(top, load(eta + k * n))
    return top


cdef inline doubles sum_exp(
    const double* eta, Py_ssize_t n, Py_ssize_t m, doubles top
) noexcept nogil:
    cdef doubles total = every(0.0)
    cdef Py_ssize_t k
    for k in range(m):
        total = total + vexp(load(eta + k * n) - top)
    return total


cdef inline void softmax_slopes(
    const floating* eta, const floating* y, Py_ssize_t n, Py_ssize_t m,
    floating* slope, floating* share
) noexcept nogil:
    cdef batch[floating] top, total, p
    cdef Py_ssize_t i, k
    for i from 0 <= i < n by lanes_of(eta):
        top, total = largest(eta + i, n, m), batch[floating](0)
        for k in range(m):
            if floating is float:
                p = rough_exp(load(eta + k * n + i) - top)
            else:
                p = vexp(load(eta + k * n + i) - top)
            p.store_unaligned(slope + k * n + i)
            total = total + p
        total = batch[floating](1) / total
        for k in range(m):
            p = load(slope + k * n + i) * total
            (p - is_class(load(y + i), k)).store_unaligned(slope + k * n + i)
            if share:
                p.store_unaligned(share + k * n + i)


cdef class Softmax(LogOfFactor):
    """The Hessian is at most `max_curvature` times the matrix that centres eta."""

    def __init__(self, Py_ssize_t n_classes):
        self.n_predictors = n_classes
        self.max_curvature, self.has_rough_slopes = 0.5, True

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        cdef Py_ssize_t n = rows.n, m = self.n_predictors, i, k
        cdef doubles gap
        for i from 0 <= i < n by LANES:
            gap = largest(rows.eta + i, n, m)
            sum_exp(rows.eta + i, n, m, gap).store_unaligned(factor + i)
            for k in range(m):
                gap = fnma(
                    is_class(load(rows.y + i), k), load(rows.eta + k * n + i), gap
                )
            gap.store_unaligned(plain + i)
        return 1

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        softmax_slopes(rows.eta, rows.y, rows.n, self.n_predictors, slope, curvature)

    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil:
        cdef float* no_share = NULL
        softmax_slopes(eta, y, n, self.n_predictors, out, no_share)

    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil:
        # The third derivative along t is t's third central moment under the class
        # probabilities there, and by Jensen's inequality each is at most p exp|t|.
        cdef Py_ssize_t n = rows.n, m = self.n_predictors, i, k
        cdef doubles total
        for i from 0 <= i < n by LANES:
            total = largest(rows.eta + i, n, m)
            total = total + vlog(sum_exp(rows.eta + i, n, m, total))
            for k from i <= k < m * n by n:
                (every(RECENTRING) * vmin(
                    grown(load(rows.eta + k) - total, load(reach + k)), every(1.0)
                )).store_unaligned(reach + k)
