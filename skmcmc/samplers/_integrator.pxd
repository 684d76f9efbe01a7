# The moves that split HMC alternates, and the short loops that they are made of.


cdef inline void rotate(
    double* x, double* v, Py_ssize_t d, double cosine, double sine
) noexcept nogil:
    """Follow N(0, I)'s own dynamics through an angle."""
    cdef Py_ssize_t j
    for j in range(d):
        x[j], v[j] = cosine * x[j] + sine * v[j], cosine * v[j] - sine * x[j]


cdef inline void kick(
    double* v, const double* force, Py_ssize_t d, double time
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        v[j] += time * force[j]


cdef inline double dot(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    # Four running sums, so that no addition waits for the last.
    cdef double total[4]
    cdef Py_ssize_t j, lane
    total[:] = [0, 0, 0, 0]
    for j in range(0, d - 3, 4):
        for lane in range(4):
            total[lane] += a[j + lane] * b[j + lane]
    for j in range(d - d % 4, d):
        total[0] += a[j] * b[j]
    return (total[0] + total[2]) + (total[1] + total[3])


cdef inline void push(
    const double* x, double* v, const double* force, Py_ssize_t d, double time
) noexcept nogil:
    """Kick; or, at a wall too steep for the step, bounce.

    An inward kick past 2.5 sds would only be rejected, so the velocity is reflected
    instead. The choice depends on x alone, so the move is reversible and keeps volume.
    """
    cdef double strength = dot(force, force, d)
    if strength * time * time > 2.5 * 2.5 and dot(force, x, d) < 0:
        time = -2 * dot(v, force, d) / strength
    kick(v, force, d, time)
