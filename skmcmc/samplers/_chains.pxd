from numpy.random cimport bitgen_t

from .._target.target cimport Probe, Target

# One chain's running totals; _chains.COUNTS names them in this order.
cdef struct Counts:
    double n_gradients, n_events, rows_touched, n_proposals, n_accepted, divergences


cdef class Chains:
    cdef Target target
    cdef readonly Py_ssize_t n_chains, n_states
    cdef Py_ssize_t d
    cdef readonly object position, counts
    cdef object generators, storage
    cdef const unsigned char[::1] stop
    cdef bitgen_t** rng
    cdef double* x
    cdef double* work
    cdef Counts* count
    cdef bint bound_broken
    cdef public double step_size

    cdef double* allocate(self, Py_ssize_t size) except NULL
    cdef bint halted(self) noexcept nogil
    cdef void count_forces(self, Py_ssize_t n_forces) noexcept nogil
    cdef void prepare(self) noexcept nogil
    cdef void transition(self) noexcept nogil
    cdef double uniform(self, Py_ssize_t k=*) noexcept nogil


cdef class ProbedChain(Chains):
    cdef Probe probe
    cdef readonly object velocity
    cdef double* v

    cdef void tally(self) noexcept nogil
