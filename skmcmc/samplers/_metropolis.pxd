from .._target.light cimport LightStream
from ._chains cimport Chains


cdef class MetropolisChains(Chains):
    cdef list streams
    cdef void** stream
    cdef double* proposal
    cdef double* log_ratio
    cdef double* guess
    cdef double* screened
    cdef bint* passed
    cdef double* potential
    cdef double* proposed_potential
    cdef double* ends

    cdef void propose(self) noexcept nogil
    cdef bint passes(self, Py_ssize_t k, double log_ratio) noexcept nogil
    cdef void decide(self, Py_ssize_t k, double potential) noexcept nogil
    cdef void accepted(self, Py_ssize_t k) noexcept nogil
    cdef double light_log_ratio(self, Py_ssize_t k, LightStream stream) noexcept nogil
    cdef double sampled(self, LightStream stream, Py_ssize_t n,
                        double reach) noexcept nogil
