from libc.stdint cimport int64_t

from .light cimport LightRows, LightStream


cdef class HeldRows(LightRows):
    cdef const double[::1] cumulative
    cdef const int64_t[::1] signposts
    cdef const double[:, ::1] norm


cdef class HeldStream(LightStream):
    cdef HeldRows held
    cdef bint started

    cdef void draw_ahead(self) noexcept nogil
