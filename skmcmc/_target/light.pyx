"""The rows that are only ever sampled, each in proportion to its bound."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport exp, fabs
from libc.string cimport memset
from numpy.random cimport bitgen_t

from .._kernels.base cimport MAX_LANES, PANEL, RowSet
from .design cimport Block, Design
from .matrices cimport Matrix

import numpy as np


cdef class LightRows:
    """The rows that a split's `rule` leaves light. Their bounds sum to `total`.

    Within `radius` of the origin, a row's remainder has a gradient of at most
    bound distance^2 / 2. Further out, bounds grow as exp(longest * distance).
    Beyond `most_drawn` rows, reading every one once costs less.
    """

    def __init__(self, Design design, rule, Py_ssize_t n_rows, double total):
        self.design, self.n_rows, self.total = design, n_rows, total
        self.size = design.n_parameters
        self.anchors = np.array([rule.anchor, rule.origin @ rule.basis])
        self.basis, self.most_drawn = Matrix(rule.basis), n_rows
        self.radius, self.longest = rule.radius, rule.longest

    def stream(self, generator, fail):
        """The LightStream of the chain with this generator. If it cannot go on, it
        gives the error to `fail`."""
        raise NotImplementedError

    cdef double growth(self, double distance) noexcept nogil:
        """What every bound must be multiplied by to hold out to this distance."""
        if distance <= self.radius:
            return 1
        return exp(self.longest * (distance - self.radius))


cdef class LightStream:
    """One chain's supply of light rows, a panel at a time, each row used once.

    Rows do not depend on the chain's state, so they can be drawn ahead. For the
    panel's row i and its predictor k, at_origin[k, i] is its product with the origin;
    `along` has its products with the first aimed vector, and then with the second; and
    norm[k, picks[i]] is at least its length.
    """

    def __init__(self, LightRows rows, generator):
        cdef Py_ssize_t d = rows.design.n_columns, m = rows.design.n_predictors
        self.rows, self.design = rows, rows.design
        self.rng = <bitgen_t*>PyCapsule_GetPointer(generator.capsule, "BitGenerator")
        self.block = Block(d, PANEL, m)
        self.set = RowSet(
            PANEL, d, m, False, False, self.block.panels, self.block.y,
            self.block.weight, NULL, self.block.eta, self.block.slope,
            self.block.curvature,
        )
        self.directions = np.zeros((2, m * d))
        self.along, self.at_origin = np.zeros((2 * m, PANEL)), np.zeros((m, PANEL))
        self.work = np.zeros((2, m * max(d, PANEL)))
        self.used = PANEL

    cdef void aim(self, const double* first, const double* second) noexcept nogil:
        """Take products with these two vectors, in x's coordinates, from now on."""
        cdef Py_ssize_t size = self.directions.shape[1]
        memset(&self.directions[0, 0], 0, 2 * size * sizeof(double))
        self.rows.basis.add_back(first, second - first, 2, &self.directions[0, 0], size)
        if self.used < PANEL:
            self.project()

    cdef void refill(self) noexcept nogil:
        """Load a fresh panel, with its `picks` and bounds, and `expand` it."""

    cdef double total_change(self, const double* first,
                             const double* second) noexcept nogil:
        """The rise in all the light rows' remainders from one point to another."""

    cdef void expand(self) noexcept nogil:
        """Make the panel a RowSet, whose t is measured from the anchor."""
        cdef Py_ssize_t m = self.set.n_predictors, i, k
        self.block.n = PANEL
        self.design.predict(self.block, &self.rows.anchors[0, 0], self.block.eta)
        self.design.kernels.multiply(
            self.block.panels, PANEL, self.set.n_columns, &self.rows.anchors[1, 0], m,
            NULL, &self.at_origin[0, 0],
        )
        self.design.likelihood.slopes(
            self.design.batch(self.block), self.block.slope, self.block.curvature,
            NULL,
        )
        cdef const double* weight = self.block.weight
        cdef double* slope = self.block.slope
        cdef double* curvature = self.block.curvature
        for k in range(m):
            for i in range(PANEL):
                slope[k * PANEL + i] *= weight[i]
                curvature[k * PANEL + i] *= weight[i]
        self.project()

    cdef void project(self) noexcept nogil:
        self.design.kernels.multiply(
            self.block.panels, PANEL, self.set.n_columns, &self.directions[0, 0],
            2 * self.set.n_predictors, NULL, &self.along[0, 0],
        )

    cdef void changes(self, double* out) noexcept nogil:
        """Each remainder's rise from the first aimed point to the second."""
        cdef double before[PANEL]
        cdef Py_ssize_t i
        for i in range(2):
            self.design.kernels.remainders(
                &self.set, self.design.likelihood,
                &self.along[i * self.set.n_predictors, 0], &self.work[0, 0],
                out if i else &before[0],
            )
        for i in range(PANEL):
            out[i] -= before[i]

    cdef void slopes(self, Py_ssize_t i, const double* t, double* out) noexcept nogil:
        """Row i's remainder's slope in each predictor, at distances t."""
        cdef Py_ssize_t m = self.set.n_predictors, lane = i % MAX_LANES, k
        for k in range(m * MAX_LANES):
            self.work[0, k] = t[k // MAX_LANES]
        self.design.kernels.remainder_slopes(
            &self.set, self.design.likelihood, i - lane, MAX_LANES,
            &self.work[0, 0], &self.work[1, 0],
        )
        for k in range(m):
            out[k] = self.work[1, k * MAX_LANES + lane]

    cdef void gradient(self, Py_ssize_t i, const double* slope,
                       double* out) noexcept nogil:
        """From those slopes to the gradient in x."""
        cdef Py_ssize_t d = self.set.n_columns, j, k
        for k in range(self.set.n_predictors):
            for j in range(d):
                self.work[0, k * d + j] = slope[k] * self.block.panels[j * PANEL + i]
                out[k * d + j] = 0
        self.rows.basis.add_image(&self.work[0, 0], 0, 1, out, 0)

    cdef double rounding(self, Py_ssize_t i) noexcept nogil:
        """More than rounding can add to row i's remainder, or to its slope."""
        cdef Py_ssize_t m = self.set.n_predictors, k
        cdef double size = self.block.weight[i], reach = 1
        for k in range(m):
            size += fabs(self.block.slope[k * PANEL + i])
            size += self.block.curvature[k * PANEL + i]
            reach += fabs(self.block.eta[k * PANEL + i])
            reach += fabs(self.along[k, i]) + fabs(self.along[m + k, i])
        return 1e-13 * size * reach * reach
