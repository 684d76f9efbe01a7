# Special functions of vectors, for the likelihoods.


cdef inline doubles positive(doubles x) noexcept nogil:
    return vmax(x, every(0.0))


cdef inline doubles expit(doubles x) noexcept nogil:
    return every(1.0) / (every(1.0) + vexp(-x))


cdef inline void exponentiate(floating* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i from 0 <= i < n by lanes_of(values):
        full_exp(load(values + i)).store_unaligned(values + i)


cdef inline doubles grown(doubles level, doubles reach) noexcept nogil:
    """K for a third derivative that is at most exp(level + |t|), up to |t| = reach.

    Integrating that twice gives exp(level) 2 (exp T - 1 - T) / T^2, which grows with T.
    """
    cdef doubles t = vmax(reach, every(0.01)), limited = vmin(t, every(1e6))
    cdef doubles excess = vabs(fnma(vexp(level), every(1.0) + t, vexp(level + t)))
    return (excess + excess) / (limited * limited)


cdef inline doubles stirling(doubles x, doubles* slope) noexcept nogil:
    """What Stirling's formula leaves out of log Gamma(x), and its derivative.

    Differences of log Gamma are formed from this, so that they do not cancel.
    """
    cdef doubles one = every(1.0), half = every(0.5), steps = every(10.0)
    cdef mask small = x < steps
    cdef doubles far = select(small, x + steps, x)
    cdef doubles inverse = one / far, square = inverse * inverse
    cdef doubles value = every(-691.0 / 360360), rise = every(691.0 / 32760)
    value = fma(value, square, every(1.0 / 1188))
    rise = fma(rise, square, every(-1.0 / 132))
    value = fma(value, square, every(-1.0 / 1680))
    rise = fma(rise, square, every(1.0 / 240))
    value = fma(value, square, every(1.0 / 1260))
    rise = fma(rise, square, every(-1.0 / 252))
    value = fma(value, square, every(-1.0 / 360))
    rise = fma(rise, square, every(1.0 / 120))
    value = fma(value, square, every(1.0 / 12)) * inverse
    slope[0] = fma(rise, square, every(-1.0 / 12)) * square
    if not any_lane(small):
        return value

    # Ten steps back down, by Gamma(x + 1) = x Gamma(x).
    cdef doubles product = one, derivative = every(0.0), factor, ratio = vlog(far / x)
    cdef int k
    for k in range(10):
        factor = (x + every(k)) * inverse
        derivative, product = fma(derivative, factor, product), product * factor
    slope[0] = slope[0] + select(
        small, ratio + half / x - (half + derivative / product) * inverse, every(0.0)
    )
    return value + select(small, (x - half) * ratio - vlog(product) - steps, every(0.0))


cdef inline double scalar_stirling(double x, double* slope) noexcept nogil:
    cdef doubles rise
    cdef double value = reduce_max(stirling(every(x), &rise))
    slope[0] = reduce_max(rise)
    return value
