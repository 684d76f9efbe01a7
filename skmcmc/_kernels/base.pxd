# A matrix is stored as panels: PANEL rows at a time, column by column, so that
# entry (i, j) of d columns is at (i // PANEL * d + j) * PANEL + i % PANEL.
# Every row count given to a kernel is a multiple of PANEL.
cdef enum:
    PANEL = 32
    BLOCK = 256  # the most rows that a likelihood is given in one call
    MAX_LANES = 8  # of float64

# Rows whose linear predictor is eta = offset + panels @ x, and whose remainder is
# weight * loss(eta) - linear * eta - quadratic * eta**2 / 2.
# All arrays are float32 for Kernels.add_force, float64 for Kernels.add_potential.
cdef struct RowSet:
    Py_ssize_t n_rows, n_columns
    bint unit_weights
    void* panels
    void* offset
    void* y
    void* weight
    void* linear
    void* quadratic

# What Kernels.moments finds in one column.
cdef struct Moments:
    double low, high, mean, squares
    bint many_valued


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void*)


cdef class Likelihood:
    cdef readonly double max_curvature

    cdef void losses(self, const double* eta, const double* y, Py_ssize_t n,
                     double* out) noexcept nogil
    cdef double total_loss(self, const double* eta, const double* y,
                           const double* weight, Py_ssize_t n) noexcept nogil
    cdef void slopes(self, const double* eta, const double* y, Py_ssize_t n,
                     double* slope, double* curvature) noexcept nogil
    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil
    cdef void third_bounds(self, const double* eta, const double* reach,
                           Py_ssize_t n, double* out) noexcept nogil
    cdef void most_curvatures(self, const double* eta, const double* reach,
                              Py_ssize_t n, double* out) noexcept nogil
    cdef void add_means(self, const double* eta, Py_ssize_t n, double* mean,
                        double* complement) noexcept nogil


cdef class Kernels:
    cdef void multiply(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* vectors, Py_ssize_t n_vectors,
                       const double* offset, double* out) noexcept nogil
    cdef void transform(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                        const double* matrix, bint lower, double* out) noexcept nogil
    cdef double column_dot(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                           const double* values) noexcept nogil
    cdef void add_column(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         double factor, double* out) noexcept nogil
    cdef void add_gram(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* values, double* spare, double* out) noexcept nogil
    cdef void exponentiate(self, double* values, Py_ssize_t n) noexcept nogil
    cdef void norms(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                    double* out) noexcept nogil
    cdef Moments moments(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         const double* weight, double total) noexcept nogil
    cdef void remainder_slopes(self, const RowSet* rows, Likelihood likelihood,
                               Py_ssize_t first, Py_ssize_t n, const double* eta,
                               double* out) noexcept nogil
    cdef void add_potential(self, const RowSet* rows, Likelihood likelihood,
                            const double* x, Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil
    cdef void add_force(self, const RowSet* rows, Likelihood likelihood,
                        const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + PANEL - 1) // PANEL * PANEL


cdef inline Py_ssize_t work_size(Py_ssize_t d, Py_ssize_t n_chains) noexcept nogil:
    """Doubles of scratch space that add_potential and add_force need."""
    return 2 * BLOCK + n_chains * d * (MAX_LANES + 1)
