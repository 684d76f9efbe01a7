from libc.stdint cimport int64_t
from numpy.random cimport bitgen_t

from .._kernels.base cimport PANEL
from .design cimport Block, Design


cdef class LightRows:
    cdef Design design
    cdef readonly Py_ssize_t n_rows
    cdef readonly double total, radius
    cdef const double[::1] cumulative, norm
    cdef const int64_t[::1] signposts
    cdef const double[:, ::1] basis, anchors
    cdef const double[:, :, ::1] to_coefficients


cdef class LightStream:
    cdef LightRows rows
    cdef bitgen_t* rng
    cdef Block block
    cdef double[:, ::1] directions, ends
    cdef Py_ssize_t used
    cdef int64_t picks[2 * PANEL]  # the panel's rows, then the next panel's
    cdef bint started
    cdef double bound[PANEL]
    cdef double at_origin[PANEL]
    cdef double along[2 * PANEL]

    cdef void aim(self, const double* first, const double* second) noexcept nogil
    cdef void draw_ahead(self) noexcept nogil
    cdef void refill(self) noexcept nogil
    cdef void visit(self, Py_ssize_t first) noexcept nogil
    cdef void expand(self) noexcept nogil
    cdef void project(self) noexcept nogil
