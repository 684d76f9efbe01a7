# Two classes with the probit link: f = -log Phi(u), where u = (2 y - 1) eta.

from numpy.polynomial import chebyshev
from scipy.special import erfcx

# Mills's ratio Phi(-a) / phi(a), times a + PIVOT, is a polynomial in
# (a - PIVOT) / (a + PIVOT) to within rounding, for all a >= 0.
cdef enum:
    N_TERMS = 24
    N_FLOAT_TERMS = 12
cdef double PIVOT = 5
cdef double MILLS[N_TERMS]
cdef float FLOAT_MILLS[N_FLOAT_TERMS]


def _scaled_mills(q):
    a = PIVOT * (1 + q) / (1 - q)
    return erfcx(a / np.sqrt(2)) * np.sqrt(np.pi / 2) * (a + PIVOT)


MILLS[:], FLOAT_MILLS[:] = [
    chebyshev.cheb2poly(chebyshev.chebinterpolate(_scaled_mills, n - 1))
    for n in (N_TERMS, N_FLOAT_TERMS)
]


cdef inline vector mills(vector a) noexcept nogil:
    cdef vector inverse = every_like(a, 1.0) / (a + every_like(a, PIVOT))
    cdef vector q = (a - every_like(a, PIVOT)) * inverse, square = q * q
    cdef vector even = every_like(a, 0.0), odd = even
    cdef int k
    if vector is floats:
        for k in range(N_FLOAT_TERMS - 2, -1, -2):
            even = fma(even, square, every_float(FLOAT_MILLS[k]))
            odd = fma(odd, square, every_float(FLOAT_MILLS[k + 1]))
    else:
        for k in range(N_TERMS - 2, -1, -2):
            even = fma(even, square, every(MILLS[k]))
            odd = fma(odd, square, every(MILLS[k + 1]))
    return fma(odd, q, even) * inverse


cdef inline vector bell(vector u) noexcept nogil:
    return full_exp(u * u * every_like(u, -0.5)) * every_like(u, 0.3989422804014327)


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
