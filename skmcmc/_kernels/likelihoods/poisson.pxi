# Counts with the log link: f = exp(eta) - y eta. No bound on it holds everywhere.


cdef class Poisson(VectorLikelihood):
    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef doubles eta
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            # Flat past where exp is clamped, so that it cannot come down again.
            eta = vmin(load(rows.eta + i), every(300.0))
            fnma(load(rows.y + i), eta, vexp(eta)).store_unaligned(out + i)

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef doubles mean
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            mean = vexp(load(rows.eta + i))
            store_both(mean - load(rows.y + i), mean, slope, curvature, i)

    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil:
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            grown(load(rows.eta + i), load(reach + i)).store_unaligned(reach + i)

    cdef void most_curvatures(self, Batch rows, double* reach) noexcept nogil:
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            vexp(load(rows.eta + i) + load(reach + i)).store_unaligned(reach + i)
