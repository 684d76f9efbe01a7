from libcpp.vector cimport vector

from .._target.light cimport LightStream
from .._target.matrices cimport Symmetric
from ._chains cimport ProbedChain


cdef class EventChain(ProbedChain):
    cdef Symmetric floor, excess
    cdef LightStream stream
    cdef bint curved, subsampled, aimed, recording
    cdef double interval, side_rate, clock, aimed_at, window
    cdef vector[double] skeleton
    cdef double* light_row  # the gradient of a light row's remainder
    cdef double* t  # its predictors' distances from the anchor,
    cdef double* along  # their speeds,
    cdef double* slope  # and the remainder's slope in each

    # The process: a flow, bounds and jumps.
    cdef void flow(self, double time) noexcept nogil
    cdef void settle(self) noexcept nogil
    cdef double next_candidate(self) noexcept nogil
    cdef bint try_candidate(self) noexcept nogil
    cdef void open_window(self) noexcept nogil
    cdef bint side_event(self) noexcept nogil
    cdef double light_reach(self, double horizon) noexcept nogil
    cdef double light_speed(self) noexcept nogil
    cdef double row_speed(self, double along, double norm) noexcept nogil
    cdef bint try_row(self, double rate, double hurdle) noexcept nogil
    cdef void light_jump(self) noexcept nogil

    # What the loop offers it.
    cdef double first_event(self, double level, double rise) noexcept nogil
    cdef bint accepts(self, double rate, double bound) noexcept nogil
    cdef bint light_event(self, double* time) noexcept nogil
    cdef bint test_row(self, Py_ssize_t i, double hurdle,
                       double steepest) noexcept nogil
    cdef void record(self) noexcept nogil
