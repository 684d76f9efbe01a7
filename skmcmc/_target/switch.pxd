# One choice of a switch. It holds up to `edge`; `gain` is the log of its stretch over
# its chance. The last three are for its claim on a point.
cdef struct Option:
    double edge, gain, length, bias, centre, tilt


cdef class Switches:
    cdef object table
    cdef const Option* options
    cdef const double[:, ::1] steps, shears, before, after, shifts
    cdef const Py_ssize_t[::1] firsts
    cdef Py_ssize_t d, n_switches

    cdef void choose(self, const double* y, double* hypers,
                     double* state) noexcept nogil
    cdef double forward(self, double* z, const double* state) noexcept nogil
    cdef double claim(self, Py_ssize_t k, const double* z) noexcept nogil
    cdef void backward(self, double* descent, const double* state,
                       double* out) noexcept nogil
