# Two classes with the probit link: f = -log Phi(u), where u = (2 y - 1) eta.

from scipy.special import erfcx

# Mills's ratio Phi(-a) / phi(a), times a + PIVOT, is a polynomial in
# (a - PIVOT) / (a + PIVOT) to within rounding, for all a >= 0.
cdef enum:
    N_TERMS = 24
cdef double PIVOT = 5
cdef double MILLS[N_TERMS]


def _scaled_mills(q):
    a = PIVOT * (1 + q) / (1 - q)
    return erfcx(a / np.sqrt(2)) * np.sqrt(np.pi / 2) * (a + PIVOT)


MILLS[:] = np.polynomial.chebyshev.cheb2poly(
    np.polynomial.chebyshev.chebinterpolate(_scaled_mills, N_TERMS - 1)
)


cdef inline doubles mills(doubles a) noexcept nogil:
    cdef doubles inverse = every(1.0) / (a + every(PIVOT))
    cdef doubles q = (a - every(PIVOT)) * inverse, square = q * q
    cdef doubles even = every(0.0), odd = every(0.0)
    cdef int k
    for k in range(N_TERMS - 2, -1, -2):
        even = fma(even, square, every(MILLS[k]))
        odd = fma(odd, square, every(MILLS[k + 1]))
    return fma(odd, q, even) * inverse


cdef inline doubles bell(doubles u) noexcept nogil:
    return vexp(u * u * every(-0.5)) * every(0.3989422804014327)


cdef inline doubles side(doubles y) noexcept nogil:
    return fma(y, every(2.0), every(-1.0))


cdef inline void bound_probit(Batch rows, double* reach, double most) noexcept nogil:
    """From u = 1 up, f'' and |f'''| are below 1.25 (1 + u^2) phi(u), which falls."""
    cdef doubles nearest
    cdef Py_ssize_t i
    for i from 0 <= i < rows.n by LANES:
        nearest = side(load(rows.y + i)) * load(rows.eta + i) - load(reach + i)
        nearest = vmin(nearest, every(24.0))
        select(nearest > every(1.0), vmin(
            every(1.25) * fma(nearest, nearest, every(1.0)) * bell(nearest), every(most)
        ), every(most)).store_unaligned(reach + i)


cdef class Probit(LogOfFactor):
    def __init__(self):
        self.max_curvature = 1

    cdef double parts(self, Batch rows, double* plain, double* factor) noexcept nogil:
        cdef doubles u, ratio, wrong
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            u = side(load(rows.y + i)) * load(rows.eta + i)
            ratio, wrong = mills(vabs(u)), positive(-u)
            (wrong * every(0.5) * wrong).store_unaligned(plain + i)
            select(
                u < every(0.0), ratio * every(0.3989422804014327),
                fnma(ratio, bell(u), every(1.0)),
            ).store_unaligned(factor + i)
        return -1

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef doubles one = every(1.0), sign, u, ratio, height, hazard
        cdef mask wrong
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            sign = side(load(rows.y + i))
            u = sign * load(rows.eta + i)
            ratio, height, wrong = mills(vabs(u)), bell(u), u < every(0.0)
            hazard = select(wrong, one, height) / select(
                wrong, ratio, fnma(ratio, height, one)
            )
            # Far on the wrong side, hazard + u cancels, and its series takes over.
            store_both(-sign * hazard, select(
                u < every(-300.0), one - one / (u * u), hazard * (hazard + u)
            ), slope, curvature, i)

    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil:
        bound_probit(rows, reach, 0.3)

    cdef void most_curvatures(self, Batch rows, double* reach) noexcept nogil:
        bound_probit(rows, reach, 1)
