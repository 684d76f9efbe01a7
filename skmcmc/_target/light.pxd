from libc.stdint cimport int64_t
from numpy.random cimport bitgen_t

from .._kernels.base cimport PANEL, RowSet
from .design cimport Block, Design
from .matrices cimport Matrix


cdef class LightRows:
    cdef Design design
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t size  # of a displacement
    cdef readonly double total, radius
    cdef double longest, most_drawn
    cdef const double[:, ::1] anchors
    cdef Matrix basis

    cdef double growth(self, double distance) noexcept nogil


cdef class LightStream:
    cdef LightRows rows
    cdef Design design
    cdef bitgen_t* rng
    cdef Block block
    cdef RowSet set
    cdef double[:, ::1] directions, along, at_origin, work
    cdef const double[:, ::1] norm
    cdef Py_ssize_t used
    cdef int64_t picks[2 * PANEL]  # the panel's rows, then the next panel's
    cdef double bound[PANEL]

    cdef void aim(self, const double* first, const double* second) noexcept nogil
    cdef void refill(self) noexcept nogil
    cdef double total_change(self, const double* first,
                             const double* second) noexcept nogil
    cdef void expand(self) noexcept nogil
    cdef void project(self) noexcept nogil
    cdef void changes(self, double* out) noexcept nogil
    cdef void slopes(self, Py_ssize_t i, const double* t, double* out) noexcept nogil
    cdef void gradient(self, Py_ssize_t i, const double* slope,
                       double* out) noexcept nogil
    cdef double rounding(self, Py_ssize_t i) noexcept nogil
