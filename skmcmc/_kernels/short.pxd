# Loops over one position or velocity, too short to be worth a virtual call.


cdef inline void rotate(
    double* x, double* v, Py_ssize_t d, double cosine, double sine
) noexcept nogil:
    """Turn (x, v) through an angle: the dynamics of N(0, I)."""
    cdef Py_ssize_t j
    for j in range(d):
        x[j], v[j] = cosine * x[j] + sine * v[j], cosine * v[j] - sine * x[j]


cdef inline void add_scaled(
    double* out, const double* values, Py_ssize_t d, double factor
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        out[j] += factor * values[j]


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
