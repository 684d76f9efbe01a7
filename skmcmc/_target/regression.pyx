"""A regression's posterior as a Target."""

from libc.math cimport fabs

from .._kernels.base cimport BLOCK, PANEL, Kernels, Likelihood, RowSet, padded
from .._kernels.short cimport dot
from .light cimport LightRows
from .rows cimport Rows
from .symmetric cimport Symmetric
from .target cimport Probe, Target

import numpy as np

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros
from . import costs
from .rows import unpack

# Beyond this, testing events against the bounds would take hours.
MAX_EXCESS = 1e12


cdef class Regression(Target):
    """U0 is a diagonal quadratic plus the heavy rows' remainders."""

    cdef const double[::1] pull, curvature
    cdef Rows heavy, guide
    cdef Likelihood likelihood
    cdef Kernels kernels

    def __init__(self, approximation, Rows heavy, LightRows light, Rows guide):
        self.n_dimensions, self.origin = len(approximation.origin), approximation.origin
        self.whitened, self.skewed = True, approximation.skewed
        self.pull, self.curvature = approximation.pull, approximation.curvature
        self.heavy, self.light, self.guide = heavy, light, guide
        self.n_exact_rows = heavy.n_rows
        self.n_guide_rows = 0 if guide is None else guide.n_rows
        self.likelihood, self.kernels = approximation.design.likelihood, KERNELS

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, k, j
        cdef double total, value
        for k in range(n_chains):
            total = 0
            for j in range(d):
                value = x[k * d + j]
                total += value * (self.pull[j] + 0.5 * self.curvature[j] * value)
            out[k] = total
        self.kernels.add_potential(
            &self.heavy.set, self.likelihood, x, n_chains, work, out
        )

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        cdef const double* pull = &self.pull[0]
        cdef const double* curvature = &self.curvature[0]
        cdef Py_ssize_t d = self.n_dimensions, k, j
        for k in range(n_chains):
            for j in range(d):
                out[k * d + j] = (1 - curvature[j]) * x[k * d + j] - pull[j]
        self.kernels.add_force(&self.guide.set, self.likelihood, x, n_chains, work, out)

    def probe(self):
        return RowProbe(self)

    def hessian_bounds(self):
        """Each heavy row's loss has a curvature from 0 to the likelihood's most."""
        rows = unpack(self.heavy.panels)
        floor = np.diag(self.curvature) - (rows.T * self.heavy.quadratic) @ rows
        excess = (rows.T * (self.heavy.weight * self.likelihood.max_curvature)) @ rows
        if excess.trace() > MAX_EXCESS:
            raise ValueError(
                "Some rows of X are so extreme under this prior that this sampler "
                "would need millions of steps for each draw. Use sampler='auto', or a "
                "prior with autoscale=True."
            )
        return Symmetric(floor), Symmetric(excess)

    def stiffness(self):
        floor, excess = self.hessian_bounds()
        return float(np.sqrt(np.linalg.eigvalsh(floor.matrix + excess.matrix).max()))

    def costs(self):
        d, n_rows = self.n_dimensions, self.n_exact_rows
        test = n_rows * costs.heavy_row(d)
        if self.light is not None:
            n_rows += self.light.n_rows
            test += self.light.total * d**1.5 / 4 * costs.light_row(d)
        return (
            test + costs.draw(n_rows, d),
            costs.step(d) + self.n_guide_rows * costs.guide_row(d),
        )


cdef class RowProbe(Probe):
    """Keeps the heavy rows' linear predictors and their speeds, so that a partial
    derivative or a slope reads one column and not the whole matrix."""

    cdef Regression target
    cdef const RowSet* rows
    cdef double* panels
    cdef double[::1] eta, speed, residual

    def __init__(self, Regression target):
        self.target, self.d, self.rows = target, target.n_dimensions, &target.heavy.set
        self.panels = <double*>self.rows.panels
        self.eta, self.speed, self.residual = aligned_zeros(
            (3, max(self.rows.n_rows, BLOCK))
        )

    cdef void moved(self) noexcept nogil:
        self.target.kernels.multiply(self.panels, self.rows.n_rows, self.d, self.x, 1,
                                     <double*>self.rows.offset, &self.eta[0])

    cdef void turned(self) noexcept nogil:
        self.target.kernels.multiply(
            self.panels, self.rows.n_rows, self.d, self.v, 1, NULL, &self.speed[0]
        )

    cdef void flipped(self, Py_ssize_t j) noexcept nogil:
        self.target.kernels.add_column(self.panels + j * PANEL, self.rows.n_rows,
                                       self.d, 2 * self.v[j], &self.speed[0])

    cdef void advanced(self, double time) noexcept nogil:
        self.target.kernels.add_column(
            &self.speed[0], self.rows.n_rows, 1, time, &self.eta[0]
        )

    cdef void rotated(self, double cosine, double sine) noexcept nogil:
        cdef const double* offset = <double*>self.rows.offset
        cdef double* eta = &self.eta[0]
        cdef double* speed = &self.speed[0]
        cdef double along
        cdef Py_ssize_t i
        for i in range(self.rows.n_rows):
            along = eta[i] - offset[i]
            eta[i] = offset[i] + cosine * along + sine * speed[i]
            speed[i] = cosine * speed[i] - sine * along

    cdef void add_products(self, const double* columns, Py_ssize_t stride,
                           Py_ssize_t count, double* out) noexcept nogil:
        """Add the products of `count` columns with the remainders' slopes."""
        cdef Py_ssize_t first, n, j
        # Several columns share a block, which should then stay in the level 1 cache.
        cdef Py_ssize_t size = min(BLOCK, padded(3072 // count + 1))
        for first from 0 <= first < self.rows.n_rows by size:
            n = min(size, self.rows.n_rows - first)
            self.target.kernels.remainder_slopes(
                self.rows, self.target.likelihood, first, n, &self.eta[first],
                &self.residual[0],
            )
            for j in range(count):
                out[j] += self.target.kernels.column_dot(
                    columns + first * stride + j * PANEL, n, stride, &self.residual[0]
                )
        self.rows_touched += self.target.n_exact_rows

    cdef inline double quadratic(self, Py_ssize_t j) noexcept nogil:
        return self.target.pull[j] + self.target.curvature[j] * self.x[j]

    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        cdef double total = self.quadratic(j)
        self.add_products(self.panels + j * PANEL, self.d, 1, &total)
        return total

    cdef double slope(self) noexcept nogil:
        cdef double total = dot(self.v, &self.target.pull[0], self.d)
        cdef Py_ssize_t j
        for j in range(self.d):
            total += self.v[j] * self.target.curvature[j] * self.x[j]
        self.add_products(&self.speed[0], 1, 1, &total)
        return total

    cdef void gradient(self, double* out) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.d):
            out[j] = self.quadratic(j)
        self.add_products(self.panels, self.d, self.d, out)
        self.n_gradients += 1

    cdef double excess_within(self, double time, bint curved) noexcept nogil:
        """Rows that stay far from their steep part that long add next to nothing."""
        cdef const double* offset = <double*>self.rows.offset
        cdef const double* weight = <double*>self.rows.weight
        cdef const double* eta = &self.eta[0]
        cdef const double* speed = &self.speed[0]
        cdef double reach[BLOCK]
        cdef double square[BLOCK]
        cdef double total = 0, gain = time if curved else 0, fastest
        cdef Py_ssize_t first, n, i
        for first from 0 <= first < self.rows.n_rows by BLOCK:
            n = min(BLOCK, self.rows.n_rows - first)
            for i in range(first, first + n):
                # On an ellipse the speed is speed cos t - (eta - offset) sin t.
                fastest = fabs(speed[i]) + gain * fabs(eta[i] - offset[i])
                reach[i - first] = fastest * time
                square[i - first] = weight[i] * fastest * fastest
            self.target.likelihood.most_curvatures(eta + first, reach, n, reach)
            total += self.target.kernels.column_dot(square, n, 1, reach)
        self.rows_touched += self.target.n_exact_rows
        return total
