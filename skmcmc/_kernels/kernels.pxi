# Everything that is compiled once for each instruction set.

from .base cimport (
    BLOCK,
    PANEL,
    STRIP,
    Batch,
    Draws,
    Entries,
    Jet,
    Kernels,
    Likelihood,
    Link,
    Moments,
    Region,
    RowSet,
    padded,
    prefetch,
)

include "simd.pxi"
include "special.pxi"
include "tiles.pxi"
include "remainders.pxi"
include "likelihoods/shared.pxi"
include "likelihoods/logistic.pxi"
include "likelihoods/probit.pxi"
include "likelihoods/softmax.pxi"
include "likelihoods/ordinal.pxi"
include "likelihoods/gaussian.pxi"
include "likelihoods/student.pxi"
include "likelihoods/poisson.pxi"
include "likelihoods/negative_binomial.pxi"
include "likelihoods/gamma.pxi"
include "links.pxi"


cdef class VectorKernels(Kernels):
    cdef void multiply(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* vectors, Py_ssize_t n_vectors,
                       const double* offset, double* out) noexcept nogil:
        multiply_panels(panels, n, d, vectors, n_vectors, offset, out)

    cdef void transform(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                        const double* matrix, bint lower, double* out) noexcept nogil:
        cdef const double* no_offset = NULL
        cdef Py_ssize_t i, j
        for i from 0 <= i < n * d by PANEL * d:
            for j in range(0, d - 1, 2):
                multiply_tile(panels + i, j + 2 if lower else d, matrix + j * d, d, 2,
                              no_offset, out + i + j * PANEL, PANEL)
            if d % 2:
                multiply_tile(panels + i, d, matrix + (d - 1) * d, d, 1,
                              no_offset, out + i + (d - 1) * PANEL, PANEL)

    cdef double column_dot(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                           const double* values) noexcept nogil:
        cdef doubles total = every(0.0), part
        cdef Py_ssize_t first, i
        for first from 0 <= first < n by PANEL:
            part = every(0.0)
            for i from 0 <= i < PANEL by LANES:
                part = fma(load(column + first * d + i), load(values + first + i), part)
            total = total + part
        return reduce_add(total)

    cdef void add_column(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         double factor, double* out) noexcept nogil:
        cdef Py_ssize_t first, i
        for first from 0 <= first < n by PANEL:
            for i from 0 <= i < PANEL by LANES:
                fma(
                    load(column + first * d + i), every(factor), load(out + first + i)
                ).store_unaligned(out + first + i)

    cdef void combine(self, Entries row, const void* weights, Py_ssize_t stride,
                      double centre, Draws out) noexcept nogil:
        if out.single:
            combine(row, <const float*>weights, stride, centre, out.n, <float*>out.eta)
        else:
            combine(
                row, <const double*>weights, stride, centre, out.n, <double*>out.eta
            )

    cdef void add_gram(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                       const double* values, double* spare, double* out) noexcept nogil:
        cdef doubles factor
        cdef Py_ssize_t first, i, j, k
        for first from 0 <= first < n by PANEL:
            for i from 0 <= i < PANEL by LANES:
                factor = load(values + first + i)
                for j in range(d):
                    k = first * d + j * PANEL + i
                    (load(panels + k) * factor).store_unaligned(spare + k)
        for j in range(0, d, 3):
            for k in range(0, j + 1, 3):
                gram_tile(spare, panels, n, d, j, k, out)

    cdef void exponentiate(self, double* values, Py_ssize_t n) noexcept nogil:
        exponentiate(values, n)

    cdef void norms(self, const double* panels, Py_ssize_t n, Py_ssize_t d,
                    double* out) noexcept nogil:
        cdef doubles total, entry
        cdef Py_ssize_t first, i, j
        for first from 0 <= first < n by PANEL:
            for i from 0 <= i < PANEL by LANES:
                total = every(0.0)
                for j in range(d):
                    entry = load(panels + first * d + j * PANEL + i)
                    total = fma(entry, entry, total)
                vsqrt(total).store_unaligned(out + first + i)

    cdef Moments moments(self, const double* column, Py_ssize_t n, Py_ssize_t d,
                         const double* weight, double total) noexcept nogil:
        cdef doubles low = every(column[0]), high = low, pivot = low
        cdef doubles running = every(0.0), part, entry
        cdef mask between = low < low
        cdef Moments found
        cdef Py_ssize_t first, i
        for first from 0 <= first < n by PANEL:
            part = every(0.0)
            for i from 0 <= i < PANEL by LANES:
                entry = load(column + first * d + i)
                low = vmin(low, entry)
                high = vmax(high, entry)
                part = fma(load(weight + first + i), entry - pivot, part)
            running = running + part
        found.low = reduce_min(low)
        found.high = reduce_max(high)
        found.mean = column[0] + reduce_add(running) / total

        low, high, pivot = every(found.low), every(found.high), every(found.mean)
        running = every(0.0)
        for first from 0 <= first < n by PANEL:
            part = every(0.0)
            for i from 0 <= i < PANEL by LANES:
                entry = load(column + first * d + i)
                between = between | ((entry > low) & (entry < high))
                entry = entry - pivot
                part = fma(load(weight + first + i) * entry, entry, part)
            running = running + part
        found.squares = reduce_add(running)
        found.many_valued = any_lane(between)
        return found

    cdef void add_products(self, const void* panels, bint single, Py_ssize_t n,
                           Py_ssize_t d, const double* x, Py_ssize_t x_stride,
                           Py_ssize_t n_vectors, double* out,
                           Py_ssize_t out_stride) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(0, n_vectors, 2):
            if single:
                add_two_products(<float*>panels, n, d, x + k * x_stride, x_stride,
                                 n_vectors - k, out + k * out_stride, out_stride)
            else:
                add_two_products(<double*>panels, n, d, x + k * x_stride, x_stride,
                                 n_vectors - k, out + k * out_stride, out_stride)

    cdef void add_deviations(self, const double* t, const double* share, Py_ssize_t n,
                             Py_ssize_t m, double* out) noexcept nogil:
        cdef doubles mean, gap
        cdef Py_ssize_t i, k
        for i from 0 <= i < n by LANES:
            mean = plane_mean(t + i, n, share + i, n, m)
            for k from i <= k < m * n by n:
                gap = load(t + k) - mean
                fma(gap, gap, load(out + k)).store_unaligned(out + k)

    cdef void remainders(self, const RowSet* rows, Likelihood likelihood,
                         const double* t, double* work, double* out) noexcept nogil:
        cdef Py_ssize_t n = rows.n_rows, i
        add_offset(rows, 0, n, t, work)
        likelihood.losses(Batch(n, work, <double*>rows.y, NULL, NULL), out)
        for i from 0 <= i < n by LANES:
            fma(
                load(<double*>rows.weight + i), load(out + i),
                -taylor(rows, rows.n_predictors, i, t + i, n),
            ).store_unaligned(out + i)

    cdef void remainder_slopes(self, const RowSet* rows, Likelihood likelihood,
                               Py_ssize_t first, Py_ssize_t n, const double* t,
                               double* out) noexcept nogil:
        cdef double* none = NULL
        remainder_slopes(rows, likelihood, first, n, t, none, out, out, none)

    cdef void add_potential(self, const RowSet* rows, Likelihood likelihood,
                            const double* vectors, const double* extras,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil:
        add_potential(rows, likelihood, vectors, extras, n_chains, work, out)

    cdef void add_force(self, const RowSet* rows, Likelihood likelihood,
                        const double* vectors, const double* extras,
                        Py_ssize_t n_chains, double* work, double* out,
                        double* extra_slopes) noexcept nogil:
        if rows.single:
            add_force(rows, likelihood, vectors, extras, n_chains, <float*>work, out,
                      extra_slopes)
        else:
            add_force(rows, likelihood, vectors, extras, n_chains, work, out,
                      extra_slopes)
