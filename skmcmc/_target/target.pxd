from .light cimport LightRows


cdef class Probe:
    cdef Py_ssize_t d
    cdef const double* x
    cdef const double* v
    cdef double rows_touched, n_gradients

    cdef void moved(self) noexcept nogil
    cdef void turned(self) noexcept nogil
    cdef void flipped(self, Py_ssize_t j) noexcept nogil
    cdef void advanced(self, double time) noexcept nogil
    cdef void rotated(self, double cosine, double sine) noexcept nogil
    cdef double partial(self, Py_ssize_t j) noexcept nogil
    cdef double slope(self) noexcept nogil
    cdef void gradient(self, double* out) noexcept nogil
    cdef double excess_within(self, double time, bint curved) noexcept nogil
    cdef double growth(self, double* window, bint curved) noexcept nogil


cdef class Target:
    cdef readonly Py_ssize_t n_dimensions, n_exact_rows, n_guide_rows, row_length
    cdef readonly const double[::1] origin
    cdef readonly LightRows light
    cdef public bint whitened, skewed, warped
    cdef public object frame, starts
    cdef readonly object error
    cdef bint failed

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil
    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil
    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil
    cdef void displacement(self, const double* x, double* work,
                           double* out) noexcept nogil
    cpdef Py_ssize_t work_size(self, Py_ssize_t n_chains)


cdef class GradientProbe(Probe):
    cdef Target target
    cdef double[::1] known, work
    cdef bint fresh

    cdef const double* current(self) noexcept nogil
