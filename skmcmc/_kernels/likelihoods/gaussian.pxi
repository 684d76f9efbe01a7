# Normal errors: f = (eta - y)^2 / (2 sigma^2).


cdef class Gaussian(VectorLikelihood):
    """The extra parameter is sigma; `count` is the rows' total weight."""

    cdef double count

    def __init__(self, double count):
        self.count, self.n_extras = count, 1

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        cdef doubles half = every(0.5 / (rows.extra[0] * rows.extra[0])), error
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            error = load(rows.eta + i) - load(rows.y + i)
            (error * error * half).store_unaligned(out + i)

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        cdef double sigma = rows.extra[0]
        cdef doubles precision = every(1 / (sigma * sigma)), squares = every(0.0), error
        cdef Py_ssize_t i
        for i from 0 <= i < rows.n by LANES:
            error = load(rows.eta + i) - load(rows.y + i)
            store_both(error * precision, precision, slope, curvature, i)
            if extra_slope:
                squares = fma(load(rows.weight + i) * error, error, squares)
        if extra_slope:
            extra_slope[0] -= reduce_add(squares * precision) / sigma

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        slope[0] += self.count / extra[0]
        return self.count * log(extra[0])
