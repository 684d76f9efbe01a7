from .matrices cimport Matrix

# One bounded form, in sds from its value at the centre. It is mapped to
# squash(pivot + gain * form); log_span is the constant in that function's log slope.
cdef struct Bound:
    double pivot, gain, log_span, lower, upper


cdef class Squash:
    cdef object limits
    cdef const Bound* bounds
    cdef Matrix forms, moves
    cdef Py_ssize_t n_bounds

    cdef double forward(self, double* z, double* state) noexcept nogil
    cdef void backward(self, double* descent, double* state) noexcept nogil
