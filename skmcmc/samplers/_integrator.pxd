# A step of HMC is half a drift, a kick, and half a drift. On a whitened target the
# drift is N(0, I)'s own rotation and the kick is the rest: split HMC. Otherwise they
# are the leapfrog's straight line and whole force.

from libc.math cimport cos, sin

from .._kernels.short cimport add_scaled, dot, rotate

cdef struct Drift:
    bint split
    double cosine, sine


cdef inline Drift drift_for(double time, bint split) noexcept nogil:
    return Drift(True, cos(time), sin(time)) if split else Drift(False, 1, time)


cdef inline Drift twice(Drift half) noexcept nogil:
    cdef double cosine = half.cosine, sine = half.sine
    return Drift(half.split, cosine * cosine - sine * sine, 2 * cosine * sine)


cdef inline void drift(double* x, double* v, Py_ssize_t d, Drift by) noexcept nogil:
    if by.split:
        rotate(x, v, d, by.cosine, by.sine)
    else:
        add_scaled(x, v, d, by.sine)


cdef inline void kick(
    const double* x, double* v, const double* force, Py_ssize_t d, double time,
    bint split
) noexcept nogil:
    """Apply a Target's force; or, if split and at a wall too steep to step, bounce.

    An inward kick past 2.5 sds, beyond what many small ones add up to, would only be
    rejected, so the velocity is reflected instead. The choice depends on x alone, so
    the move is reversible and keeps volume.
    """
    cdef double strength = dot(force, force, d)
    if not split:
        add_scaled(v, x, d, -time)
    elif strength * time * time > 2.5 * 2.5 + 0.05 * d and dot(force, x, d) < 0:
        time = -2 * dot(v, force, d) / strength
    add_scaled(v, force, d, time)
