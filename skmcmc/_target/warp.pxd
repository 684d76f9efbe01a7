from .matrices cimport Arrow
from .penalty cimport Factor
from .squash cimport Squash
from .switch cimport Switches

# How one hyperparameter was mapped: the derivatives of its value, and of the log
# Jacobian. A positive one's value is a power of its `spread`.
cdef struct Stretch:
    double slope, bend, spread, spread_slope


cdef class Warp:
    cdef readonly object centre, scale, mix
    cdef double[:, :, ::1] curves
    cdef object table
    cdef const Factor* hypers
    cdef const double[::1] centres, scales
    cdef const double[:, ::1] mixes, share, pull
    cdef Switches switches
    cdef Squash squash
    cdef Arrow arrow
    cdef readonly Py_ssize_t d, n_hypers, n_switches
    cdef Py_ssize_t n_bounds, n_scales, n_cuts, pivot, size, state_size
    cdef bint noisy, arrowed
    cdef double noise

    cdef unconstrained(self)
    cdef double forward(self, const double* x, double* out,
                        double* state) noexcept nogil
    cdef double constrain(self, double* values, Stretch* out) noexcept nogil
    cdef double rescale(self, double* z, const Stretch* stretches,
                        double* state) noexcept nogil
    cdef void backward(self, double* descent, double* state,
                       double* out) noexcept nogil
    cdef void unscale(self, double* descent, const Stretch* stretches,
                      double* state) noexcept nogil
