"""A regression's posterior as a Target."""

from libc.math cimport INFINITY, fabs
from libc.string cimport memset

from .._kernels.base cimport BLOCK, PANEL, Batch, Kernels, Likelihood, RowSet, padded
from .._kernels.short cimport add_scaled, dot, rotate
from .light cimport LightRows
from .matrices cimport Symmetric
from .target cimport Probe

import numpy as np

from .._kernels.base import aligned_zeros
from . import costs

# Beyond this, testing events against the bounds would take hours.
MAX_EXCESS = 1e12
# A penalty takes most of the quadratic away again. A million sds out, where that would
# leave only rounding, the density is taken as 0.
cdef double MAX_QUADRATIC = 1e12
# Where no curvature is bounded everywhere: the longest window, and the growth in a
# bound that makes a shorter one worth while.
cdef double LONGEST_WINDOW = 0.4, MUCH_GROWTH = 3


cdef class Regression(Target):
    """U0 is a diagonal quadratic, the heavy rows' remainders, and the prior's penalty.

    After the coefficients, x holds any hyperparameters as they are. Such a target is
    far from N(0, I), and samplers see it only through a Warp.
    """

    def __init__(self, origin, pull, curvature, Penalty penalty, Rows heavy,
                 LightRows light, Rows guide):
        self.origin, self.pull, self.curvature = origin, pull, curvature
        self.penalty, self.penalised = penalty, penalty is not None
        self.n_dimensions, self.whitened = len(origin), True
        if self.penalised:
            self.n_dimensions += penalty.size - penalty.n_forms
        self.row_length = heavy.row_length
        self.heavy, self.light, self.guide = heavy, light, guide
        self.n_exact_rows, self.n_guide_rows = heavy.n_rows, guide.n_rows

    cpdef Py_ssize_t work_size(self, Py_ssize_t n_chains):
        return self.heavy.work_size(n_chains) + (n_chains + 2) * self.n_dimensions

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, k, j
        cdef double total, value
        for k in range(n_chains):
            total = 0
            for j in range(self.pull.shape[0]):
                value = x[k * d + j]
                total += value * (self.pull[j] + 0.5 * self.curvature[j] * value)
            out[k] = INFINITY if self.penalised and total > MAX_QUADRATIC else total
        self.heavy.add_potential(x, d, n_chains, work, out)
        if self.penalised:
            self.penalty.add(x, n_chains, work, out, NULL)

    cdef void descend(self, Rows rows, const double* x, Py_ssize_t n_chains,
                      double* work, double* out) noexcept nogil:
        """Minus the gradient, with these rows standing for all."""
        cdef const double* pull = &self.pull[0]
        cdef const double* curvature = &self.curvature[0]
        cdef Py_ssize_t d = self.n_dimensions, size = self.pull.shape[0], k, j
        for k in range(n_chains):
            for j in range(size):
                out[k * d + j] = -curvature[j] * x[k * d + j] - pull[j]
            for j in range(size, d):
                out[k * d + j] = 0
        rows.add_force(x, d, n_chains, work, out)
        if self.penalised:
            self.penalty.add(x, n_chains, work, NULL, out)

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        self.descend(self.guide, x, n_chains, work, out)
        add_scaled(out, x, n_chains * self.n_dimensions, 1)

    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil:
        self.descend(self.heavy, x, 1, work, out)
        add_scaled(out, out, self.n_dimensions, -2)

    cdef void displacement(self, const double* x, double* work,
                           double* out) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.origin.shape[0]):
            out[j] = x[j] - self.origin[j]

    def probe(self):
        return RowProbe(self) if self.heavy.mixer is None else super().probe()

    def ceilings(self):
        """For each heavy row, the most curvature that it can have; or where there is
        no such limit, a curvature that the posterior seldom lets it pass."""
        cdef double most = self.heavy.likelihood.max_curvature
        quadratic = self.heavy.quadratic
        if most < INFINITY:
            return np.broadcast_to(most * self.heavy.weight, quadratic.shape)
        reach = 2.5 * np.linalg.norm(self.heavy.panels, axis=1).ravel()
        grown = np.exp(np.minimum(np.log(quadratic + 1e-100) + reach, 300))
        return np.minimum(grown, 2 * quadratic + 3)

    def hessian_bounds(self):
        """Each heavy row's loss has a curvature from 0 to its ceiling."""
        floor = np.diag(self.curvature) - self.heavy.hessian(self.heavy.quadratic)
        excess = self.heavy.hessian(self.ceilings())
        if self.penalised:
            least, more = self.penalty.hessian_bounds()
            floor, excess = floor + least, excess + more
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
        length, maps = self.row_length, self.heavy.mixer is not None
        if self.penalised and not self.penalty.direct:
            maps += 1
        test = n_rows * costs.heavy_row(length) + maps * costs.product(d)
        if self.light is not None:
            n_rows += self.light.n_rows
            test += self.light.total * d**1.5 / 4 * costs.light_row(d)
        row = costs.guide_row(length, self.guide.set.single)
        return (
            test + costs.draw(n_rows, min(d, length)),
            costs.step(d) + self.n_guide_rows * row + 2 * maps * costs.product(d),
        )


cdef class RowProbe(Probe):
    """Keeps the heavy rows' products with x and with v, so that a partial derivative
    or a slope reads one column and not the whole matrix."""

    cdef Regression target
    cdef Kernels kernels
    cdef Likelihood likelihood
    cdef const RowSet* rows
    cdef double* panels
    cdef double[::1] t, speed, residual, prior_force, work
    cdef const double[::1] allowance  # weight over ceiling
    cdef double prior_excess
    cdef bint fresh

    def __init__(self, Regression target):
        self.target, self.d, self.rows = target, target.n_dimensions, &target.heavy.set
        self.kernels, self.likelihood = target.heavy.kernels, target.heavy.likelihood
        self.panels = <double*>self.rows.panels
        self.t, self.speed, self.residual = aligned_zeros(
            (3, max(self.rows.n_rows, BLOCK))
        )
        self.prior_force, self.work = np.zeros((2, self.d))
        if self.likelihood.max_curvature == INFINITY:
            self.allowance = target.heavy.weight / target.ceilings()[0]
        if target.penalised:
            self.prior_excess = np.linalg.norm(target.penalty.hessian_bounds()[1], 1)

    cdef void moved(self) noexcept nogil:
        self.fresh = False
        self.kernels.multiply(
            self.panels, self.rows.n_rows, self.d, self.x, 1, NULL, &self.t[0]
        )

    cdef void turned(self) noexcept nogil:
        self.kernels.multiply(
            self.panels, self.rows.n_rows, self.d, self.v, 1, NULL, &self.speed[0]
        )

    cdef void flipped(self, Py_ssize_t j) noexcept nogil:
        self.kernels.add_column(self.panels + j * PANEL, self.rows.n_rows, self.d,
                                2 * self.v[j], &self.speed[0])

    cdef void advanced(self, double time) noexcept nogil:
        self.fresh = False
        self.kernels.add_column(&self.speed[0], self.rows.n_rows, 1, time, &self.t[0])

    cdef void rotated(self, double cosine, double sine) noexcept nogil:
        self.fresh = False
        rotate(&self.t[0], &self.speed[0], self.rows.n_rows, cosine, sine)

    cdef void add_products(self, const double* columns, Py_ssize_t stride,
                           Py_ssize_t count, double* out) noexcept nogil:
        """Add the products of `count` columns with the remainders' slopes."""
        cdef Py_ssize_t first, n, j
        # Several columns share a block, which should then stay in the level 1 cache.
        cdef Py_ssize_t size = min(BLOCK, padded(3072 // count + 1))
        for first from 0 <= first < self.rows.n_rows by size:
            n = min(size, self.rows.n_rows - first)
            self.kernels.remainder_slopes(
                self.rows, self.likelihood, first, n, &self.t[first], &self.residual[0]
            )
            for j in range(count):
                out[j] += self.kernels.column_dot(
                    columns + first * stride + j * PANEL, n, stride, &self.residual[0]
                )
        self.rows_touched += self.target.n_exact_rows

    cdef inline double rest(self, Py_ssize_t j) noexcept nogil:
        """The partial derivative of everything but the rows."""
        if self.target.penalised and not self.fresh:
            memset(&self.prior_force[0], 0, self.d * sizeof(double))
            self.target.penalty.add(
                self.x, 1, &self.work[0], NULL, &self.prior_force[0]
            )
            self.fresh = True
        return (
            self.target.pull[j] + self.target.curvature[j] * self.x[j]
            - self.prior_force[j]
        )

    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        cdef double total = self.rest(j)
        self.add_products(self.panels + j * PANEL, self.d, 1, &total)
        return total

    cdef double slope(self) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(self.d):
            total += self.v[j] * self.rest(j)
        self.add_products(&self.speed[0], 1, 1, &total)
        return total

    cdef void gradient(self, double* out) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.d):
            out[j] = self.rest(j)
        self.add_products(self.panels, self.d, self.d, out)
        self.n_gradients += 1

    cdef Py_ssize_t look_ahead(self, Py_ssize_t first, double time, bint curved,
                               double* fastest, double* most) noexcept nogil:
        """For a block of rows, the most speed and curvature within `time`."""
        cdef const double* offset = <double*>self.rows.offset + first
        cdef const double* t = &self.t[first]
        cdef const double* speed = &self.speed[first]
        cdef double eta[BLOCK]
        cdef double gain = time if curved else 0
        cdef Py_ssize_t n = min(BLOCK, self.rows.n_rows - first), i
        for i in range(n):
            # On an ellipse the speed after s is speed cos s - t sin s.
            fastest[i] = fabs(speed[i]) + gain * fabs(t[i])
            eta[i], most[i] = offset[i] + t[i], fastest[i] * time
        self.likelihood.most_curvatures(
            Batch(n, &eta[0], <double*>self.rows.y + first, NULL, NULL), most
        )
        return n

    cdef double excess_within(self, double time, bint curved) noexcept nogil:
        """Rows that stay far from their steep part that long add next to nothing."""
        cdef const double* weight = <double*>self.rows.weight
        cdef double square[BLOCK]
        cdef double most[BLOCK]
        cdef double total = self.prior_excess * (
            dot(self.v, self.v, self.d) + curved * dot(self.x, self.x, self.d)
        )
        cdef Py_ssize_t first, n, i
        for first from 0 <= first < self.rows.n_rows by BLOCK:
            n = self.look_ahead(first, time, curved, square, most)
            for i in range(n):
                square[i] *= weight[first + i] * square[i]
            total += self.kernels.column_dot(square, n, 1, most)
        self.rows_touched += self.target.n_exact_rows
        return total

    cdef double growth(self, double* window, bint curved) noexcept nogil:
        """The most that any row passes its ceiling by, in a window short enough that
        this is small, or that no row moves far."""
        cdef double fastest[BLOCK]
        cdef double most[BLOCK]
        cdef double growth, speed
        cdef Py_ssize_t first, i
        if self.likelihood.max_curvature < INFINITY or not self.rows.n_rows:
            return Probe.growth(self, window, curved)
        window[0] = LONGEST_WINDOW
        while True:
            growth, speed = 1, 0
            for first from 0 <= first < self.rows.n_rows by BLOCK:
                for i in range(
                    self.look_ahead(first, window[0], curved, fastest, most)
                ):
                    growth = max(growth, most[i] * self.allowance[first + i])
                    speed = max(speed, fastest[i])
            self.rows_touched += self.target.n_exact_rows
            if not (growth > MUCH_GROWTH and speed * window[0] > 1):
                return growth
            window[0] /= 4
