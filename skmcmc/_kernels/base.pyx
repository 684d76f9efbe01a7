"""The interface that every instruction set implements, built without their flags."""

from libc.math cimport INFINITY

import math
from importlib import import_module

import numpy as np


cdef extern from "xsimd/xsimd.hpp":
    bint HAS_AVX2 "xsimd::available_architectures().fma3_avx2"
    bint HAS_AVX512 "xsimd::available_architectures().avx512dq"

cdef extern from *:
    const size_t ALIGNMENT "SKMCMC_ALIGNMENT"  # from setup.py


PANEL_ROWS = PANEL


def instruction_sets():
    """The builds that this processor can run, narrowest first."""
    runs = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return [name for name in runs if runs[name]]


def aligned_zeros(shape, dtype=np.float64):
    """Zeros that start on a cache line, so that no vector load straddles two."""
    cdef Py_ssize_t size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + ALIGNMENT, np.uint8)
    cdef unsigned char[::1] view = raw
    cdef Py_ssize_t start = -<size_t>&view[0] % ALIGNMENT
    return raw[start:start + size].view(dtype).reshape(shape)


def _rebuild(name, *arguments):
    """A likelihood from the build that this processor runs, whichever sent it."""
    return getattr(import_module(__package__).build, name)(*arguments)


cdef class Likelihood:
    """A row's loss f(eta): minus the log likelihood of its outcome y.

    With several predictors, f is unchanged when one number is added to them all, and
    its Hessian is diag(q) - q q' / sum(q), where q is what `slopes` calls curvature.

    One with `n_extras` parameters of its own needs only `losses`, `slopes` and
    `normaliser`, and its curvature only steers; with jets it can be subsampled. One
    without must be convex, and give proved bounds, on which subsampling and the
    piecewise deterministic samplers rest.

    An output array may be the input `eta`.
    """

    def __cinit__(self, *arguments):
        self.n_predictors, self.max_curvature = 1, INFINITY
        self.arguments = arguments

    def __reduce__(self):
        return _rebuild, (type(self).__name__, *self.arguments)

    cdef void losses(self, Batch rows, double* out) noexcept nogil:
        """f of each row."""

    cdef double total_loss(self, Batch rows) noexcept nogil:
        """The weighted sum of f."""

    cdef void slopes(self, Batch rows, double* slope, double* curvature,
                     double* extra_slope) noexcept nogil:
        """f' and f'' of each row; and add the weighted sum of f's gradient in the
        extra parameters to `extra_slope`. The last two may be NULL."""

    cdef double normaliser(self, const double* extra, double* slope) noexcept nogil:
        """What all rows' losses leave out, as it depends on `extra` alone. Its gradient
        is added to `slope`."""
        return 0

    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil:
        """f' to about five digits, if `has_rough_slopes`."""

    cdef void third_bounds(self, Batch rows, double* reach) noexcept nogil:
        """Replace each reach by a K with |f'(eta + t) - f'(eta) - f''(eta) t| at most
        K t^2 / 2, up to |t| = reach.

        With several predictors, t is measured from its mean under q, and their bounds
        add: the remainder is at most the sum of K |t|^3 / 6.
        """

    cdef void most_curvatures(self, Batch rows, double* reach) noexcept nogil:
        """Replace each reach by a bound on f'' within it, for one predictor."""

    def jet_powers(self, extra):
        """What measures each extra parameter's moves from these values: see
        _target/jets/rows.pxd."""
        return [0] * self.n_extras

    cdef void jet(self, double eta, double y, const double* extra,
                  Jet* out) noexcept nogil:
        """Fill a zeroed Jet, if it `has_jets`. The derivatives are in the moves of the
        extra parameters."""

    cdef double jet_bound(self, double eta, double y, const double* extra,
                          Region region) noexcept nogil:
        """A bound on f's third derivative along a unit step, anywhere in the region. It
        must be a cubic in the norm and the spreads, with no negative coefficient."""

    def over(self, y, weight):
        """The same, with the normaliser of these rows."""
        return self

    def expand(self, eta, y, const double[::1] extra=None):
        """f, f' and f'' of each row, from `eta` shaped (predictor, row)."""
        cdef Py_ssize_t m = self.n_predictors, n = len(y), k
        cdef Py_ssize_t n_panels = padded(n) // PANEL
        table = np.zeros((3 * m + 2, n_panels * PANEL))
        table[:m, :n], table[m, :n] = eta, y
        table = table.reshape(len(table), -1, PANEL).swapaxes(0, 1).copy()
        cdef double[:, :, ::1] t = table
        cdef Batch rows = Batch(PANEL, NULL, NULL, NULL, NULL)
        if self.n_extras:
            rows.extra = &extra[0]
        with nogil:
            for k in range(n_panels):
                rows.eta, rows.y = &t[k, 0, 0], &t[k, m, 0]
                self.losses(rows, &t[k, m + 1, 0])
                self.slopes(rows, &t[k, m + 2, 0], &t[k, 2 * m + 2, 0], NULL)
        found = table[:, m + 1:].swapaxes(0, 1).reshape(2 * m + 1, -1)[:, :n]
        return found[0], found[1:m + 1], found[m + 1:]


cdef class Link:
    """From a row's predictors to its expected outcome, or each class's probability."""

    least_in_float32 = 1e-20  # a smaller mean may feel the exponential's clamp

    def __cinit__(self):
        self.n_means = 1

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        """Add the weighted sum of each of those over the draws."""


cdef class Kernels:
    """Matrix loops over `n` rows and `d` columns stored as panels."""

    cdef void multiply(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* vectors, Py_ssize_t n_vectors,
                       const double* offset, double* out) noexcept nogil:
        """out[k] = offset + panels @ vectors[k]; a NULL offset is zero."""

    cdef void transform(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                        const double* matrix, bint lower, double* out) noexcept nogil:
        """Panels of matrix @ row; `lower` says that the matrix is triangular."""

    cdef double column_dot(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                           const double* values) noexcept nogil:
        """The sum of column * values; `column` points into panel 0."""

    cdef void add_column(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         double factor, double* out) noexcept nogil:
        """out += factor * column."""

    cdef void combine(self, Entries row, const void* weights, Py_ssize_t stride,
                      double centre, Draws out) noexcept nogil:
        """One plane of centre + row @ weights, whose own rows are `stride` apart."""

    cdef void add_gram(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* values, double* spare, double* out) noexcept nogil:
        """Add A' diag(values) A to out's lower triangle, using `spare`."""

    cdef void exponentiate(self, double* values, Py_ssize_t n) noexcept nogil:
        """exp in place, for values within +-300."""

    cdef void norms(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                    double* out) noexcept nogil:
        """The Euclidean length of each row."""

    cdef Moments moments(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         const double* weight, double total) noexcept nogil:
        """Range, weighted mean and sum of squares about it; weights sum to `total`."""

    cdef void add_products(self, const void* panels, bint single, Py_ssize_t n,
                           Py_ssize_t d, const double* x, Py_ssize_t x_stride,
                           Py_ssize_t n_vectors, double* out,
                           Py_ssize_t out_stride) noexcept nogil:
        """out[k] += panels @ x[k], for any n: only the panels are padded. They are
        float32 if `single`."""

    cdef void add_deviations(self, const double* t, const double* share, Py_ssize_t n,
                             Py_ssize_t m, double* out) noexcept nogil:
        """For m planes, add the square of t's distance from its mean under `share`."""

    cdef void remainders(self, const RowSet* rows, Likelihood likelihood,
                         const double* t, double* work, double* out) noexcept nogil:
        """Each remainder at t, up to its constant, for a set of at most BLOCK rows."""

    cdef void remainder_slopes(self, const RowSet* rows, Likelihood likelihood,
                               Py_ssize_t first, Py_ssize_t n, const double* t,
                               double* out) noexcept nogil:
        """The slopes of n rows' remainders, from row `first`, at t."""

    cdef void add_potential(self, const RowSet* rows, Likelihood likelihood,
                            const double* vectors, const double* extras,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil:
        """Add the sum of the remainders; a chain has a vector for each predictor."""

    cdef void add_force(self, const RowSet* rows, Likelihood likelihood,
                        const double* vectors, const double* extras,
                        Py_ssize_t n_chains, double* work, double* out,
                        double* extra_slopes) noexcept nogil:
        """Add minus that sum's gradient in the vectors, and plus that in `extras`."""
