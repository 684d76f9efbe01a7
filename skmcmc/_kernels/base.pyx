"""The interface that every instruction set implements, built without their flags."""

import math

import numpy as np


cdef extern from "xsimd/xsimd.hpp":
    bint HAS_AVX2 "xsimd::available_architectures().fma3_avx2"
    bint HAS_AVX512 "xsimd::available_architectures().avx512dq"


PANEL_ROWS = PANEL


def instruction_sets():
    """The builds that this processor can run, narrowest first."""
    runs = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return [name for name in runs if runs[name]]


def aligned_zeros(shape, dtype=np.float64):
    """Zeros that start on a cache line, so that no vector load straddles two."""
    cdef Py_ssize_t size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    cdef unsigned char[::1] view = raw
    cdef Py_ssize_t start = -<size_t>&view[0] % 64
    return raw[start:start + size].view(dtype).reshape(shape)


cdef padded_table(eta, y):
    table = np.zeros((2, eta.size + PANEL))
    table[0, :eta.size].reshape(eta.shape)[...] = eta
    table[1, :eta.size].reshape(eta.shape)[...] = y
    return table


cdef class Likelihood:
    """A row's loss f(eta), the negative log likelihood of its outcome y.

    An output array may be one of the inputs.
    """

    cdef void losses(self, const double* eta, const double* y, Py_ssize_t n,
                     double* out) noexcept nogil:
        """f of each row."""

    cdef double total_loss(self, const double* eta, const double* y,
                           const double* weight, Py_ssize_t n) noexcept nogil:
        """The weighted sum of f; NULL weights are all 1."""

    cdef void slopes(self, const double* eta, const double* y, Py_ssize_t n,
                     double* slope, double* curvature) noexcept nogil:
        """f' of each row, and f'' unless `curvature` is NULL."""

    cdef void rough_slopes(self, const float* eta, const float* y, Py_ssize_t n,
                           float* out) noexcept nogil:
        """f' to about five digits, for forces that an exact test corrects."""

    cdef void third_bounds(self, const double* eta, const double* reach,
                           Py_ssize_t n, double* out) noexcept nogil:
        """K with |f'(eta + t) - f'(eta) - f''(eta) t| <= K t^2 / 2 to |t| = reach."""

    cdef void most_curvatures(self, const double* eta, const double* reach,
                              Py_ssize_t n, double* out) noexcept nogil:
        """A bound on f'' within `reach` of each eta."""

    cdef void add_means(self, const double* eta, Py_ssize_t n, double* mean,
                        double* complement) noexcept nogil:
        """Add each row's expected outcome, and one minus it, without cancellation."""

    def null_predictor(self, double outcomes, double weight):
        """A finite eta near the best for all rows, from their weighted totals."""
        raise NotImplementedError

    def loss_at(self, eta, y):
        """f at each `eta`, against which `y` broadcasts."""
        table = padded_table(eta, y)
        cdef double[:, ::1] t = table
        with nogil:
            self.losses(&t[0, 0], &t[1, 0], padded(t.shape[1] - PANEL), &t[0, 0])
        return table[0, :eta.size].reshape(eta.shape)

    def slopes_at(self, eta, y):
        """f' and f'' at each `eta`, stacked."""
        table = padded_table(eta, y)
        cdef double[:, ::1] t = table
        with nogil:
            self.slopes(&t[0, 0], &t[1, 0], padded(t.shape[1] - PANEL), &t[0, 0],
                        &t[1, 0])
        return table[:, :eta.size].reshape(2, *eta.shape)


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

    cdef void remainder_slopes(self, const RowSet* rows, Likelihood likelihood,
                               Py_ssize_t first, Py_ssize_t n, const double* eta,
                               double* out) noexcept nogil:
        """The slopes of n float64 rows' remainders, from row `first`, at `eta`."""

    cdef void add_potential(self, const RowSet* rows, Likelihood likelihood,
                            const double* x, Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil:
        """Add the sum of the rows' remainders at each chain's x."""

    cdef void add_force(self, const RowSet* rows, Likelihood likelihood,
                        const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        """Add minus the gradient of that sum, computed in float32."""
