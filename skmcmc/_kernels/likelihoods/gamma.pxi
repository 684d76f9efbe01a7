# Positive outcomes with the log link: f = shape (exp(u) - 1 - u), where
# u = log(outcome) - eta. It is given the outcome's logarithm as y.


cdef inline doubles exp_excess(doubles u) noexcept nogil:
    """exp(u) - 1 - u, with no cancellation near 0."""
    cdef doubles series = fma(u, every(1.0 / 120), every(1.0 / 24))
    series = fma(fma(series, u, every(1.0 / 6)), u, every(0.5)) * u * u
    u = vmin(u, every(300.0))
    return select(vabs(u) < every(0.003), series, vexp(u) - every(1.0) - u)


cdef class Gamma(VectorLikelihood):
    """The extra parameter is shape; `count` is the rows' total weight."""

    cdef double count

    def __init__(self, double count):
        self.count, self.n_extras, self.has_jets = count, 1, True

    def over(self, y, weight):
        return Gamma(weight.sum())

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef doubles shape = every(rows.extra[0])
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            (
                shape * exp_excess(load(rows.y + i) - load(rows.eta + i))
            ).store_unaligned(out + i)

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef doubles shape = every(rows.extra[0]), total = every(0.0), u, excess, pull
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            u = load(rows.y + i) - load(rows.eta + i)
            excess = exp_excess(u)
            pull = shape * (excess + u)
            store_both(-pull, positive(shape + pull), slope, curvature, i)
            if extra_slope:
                total = fma(load(rows.weight + i), excess, total)
        if extra_slope:
            extra_slope[0] += reduce_add(total)

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        cdef double rise, rest = scalar_stirling(extra[0], &rise)
        slope[0] += self.count * (rise - 0.5 / extra[0])
        return self.count * (rest - 0.5 * log(extra[0]))

    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil:
        cdef double shape = extra[0], pull = shape * expm1(y - eta)
        cdef double loss = pull - shape * (y - eta)
        out.n_own = 1
        out.slope[:2] = [-pull, loss]
        out.curvature[0][0] = shape + pull
        out.curvature[1][:2] = [-pull, loss]

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        cdef double a = region.norm, b = region.spread[0], reach = a * region.radius
        cdef double most = exp(y - eta + reach)
        return extra[0] * exp(b * region.radius) * third_of_product(
            b, most + fabs(y - eta) + reach, max(most, 1) * a, most * a * a,
            most * a * a * a,
        )
