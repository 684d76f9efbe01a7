# A matrix is stored as panels: PANEL rows at a time, column by column, so that
# entry (i, j) of d columns is at (i // PANEL * d + j) * PANEL + i % PANEL.
# Every row count given to a kernel is a multiple of PANEL.
cdef enum:
    PANEL = 32
    BLOCK = 256  # the most rows that a likelihood is given in one call
    MAX_LANES = 8  # of float64
    STRIP = 64  # every count of posterior draws is padded to a multiple of this

# What a likelihood is given. `eta` has a plane of n values for each linear predictor,
# and `extra` the likelihood's own parameters. NULL weights are all 1.
cdef struct Batch:
    Py_ssize_t n
    const double* eta
    const double* y
    const double* weight
    const double* extra

# Rows whose linear predictors are offset + t, with t = panels @ vector, and whose
# remainder is weight * loss - constant - linear * t - quadratic * t**2 / 2.
# `offset`, `linear` and `quadratic` have a plane of n_rows for each predictor.
cdef struct RowSet:
    Py_ssize_t n_rows, n_columns, n_predictors
    bint unit_weights, single  # whether the arrays are float32, for forces alone
    void* panels
    void* y
    void* weight
    void* constant
    void* offset
    void* linear
    void* quadratic

# A row's loss to second order: in its predictor, and in the `n_own` extra parameters,
# from the `first`, that it depends on. Only the curvature's lower triangle counts.
cdef struct Jet:
    Py_ssize_t first, n_own
    double slope[3]
    double curvature[3][3]
    double logarithm  # the multiple of the first extra parameter's, which is exact

# A unit step moves a row's predictor by at most `norm`, and each extra parameter by at
# most its `spread`. The region is all that is within `radius` such steps.
cdef struct Region:
    double norm
    const double* spread
    double radius

# What a link is given: one row's predictors under n draws, at most BLOCK, from the
# `first`. Their planes are `stride` apart, and may be overwritten.
cdef struct Draws:
    Py_ssize_t first, n, stride
    bint single  # whether the arrays are float32
    void* eta
    const void* weight

# A row's nonzero entries. The values have the type of what they multiply.
cdef struct Entries:
    Py_ssize_t n
    const Py_ssize_t* columns
    const void* values

# What Kernels.moments finds in one column.
cdef struct Moments:
    double low, high, mean, squares
    bint many_valued


cdef extern from * nogil:
    """
    #if defined(_MSC_VER) && !defined(__clang__)
    #include <xmmintrin.h>
    #define __builtin_prefetch(p) _mm_prefetch((const char*)(p), _MM_HINT_T0)
    #endif
    """
    void prefetch "__builtin_prefetch"(const void*)


cdef class Likelihood:
    cdef readonly Py_ssize_t n_predictors, n_extras
    cdef readonly double max_curvature
    cdef readonly bint has_rough_slopes, has_jets
    cdef tuple arguments

    cdef void losses(self, Batch rows, double* out) noexcept nogil
    cdef double total_loss(self, Batch rows) noexcept nogil
    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil
    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil
    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil
    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil
    cdef void most_curvatures(self, Batch rows, double* reach) noexcept nogil
    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil
    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil


cdef class Link:
    cdef readonly Py_ssize_t n_means

    cdef void add(self, Draws draws, double* sums) noexcept nogil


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
    cdef void combine(self, Entries row, const void* weights, Py_ssize_t stride,
                      double centre, Draws out) noexcept nogil
    cdef void add_gram(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* values, double* spare, double* out) noexcept nogil
    cdef void exponentiate(self, double* values, Py_ssize_t n) noexcept nogil
    cdef void norms(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                    double* out) noexcept nogil
    cdef Moments moments(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         const double* weight, double total) noexcept nogil
    cdef void add_products(self, const void* panels, bint single, Py_ssize_t n,
                           Py_ssize_t d, const double* x, Py_ssize_t x_stride,
                           Py_ssize_t n_vectors, double* out,
                           Py_ssize_t out_stride) noexcept nogil
    cdef void add_deviations(self, const double* t, const double* share, Py_ssize_t n,
                             Py_ssize_t m, double* out) noexcept nogil
    cdef void remainders(self, const RowSet* rows, Likelihood likelihood,
                         const double* t, double* work, double* out) noexcept nogil
    cdef void remainder_slopes(self, const RowSet* rows, Likelihood likelihood,
                               Py_ssize_t first, Py_ssize_t n, const double* t,
                               double* out) noexcept nogil
    cdef void add_potential(self, const RowSet* rows, Likelihood likelihood,
                            const double* vectors, const double* extras,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil
    cdef void add_force(self, const RowSet* rows, Likelihood likelihood,
                        const double* vectors, const double* extras,
                        Py_ssize_t n_chains, double* work, double* out,
                        double* extra_slopes) noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + PANEL - 1) // PANEL * PANEL


cdef inline Py_ssize_t pass_size(
    const RowSet* rows, Py_ssize_t n_chains
) noexcept nogil:
    """Doubles of scratch space that add_potential and add_force need."""
    return rows.n_predictors * (3 * BLOCK + n_chains * rows.n_columns * (MAX_LANES + 1))
