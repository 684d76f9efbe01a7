"""The rows that are only ever sampled, each in proportion to its bound."""

from libc.math cimport exp, fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from .._kernels.base cimport MAX_LANES, PANEL, RowSet, prefetch
from .design cimport Block
from .matrices cimport Matrix

import numpy as np

cdef enum:
    ROWS_PER_SIGNPOST = 4


cdef class LightRows:
    """The rows of an approximation's design that are not `heavy`.

    Within `radius` of the origin, row i's remainder has a gradient of at most
    bounds[i] distance^2 / 2. `norm` is at least the length of each of its predictors'
    rows. `bounds` is consumed. Further out, bounds grow as exp(longest * distance).
    """

    def __init__(self, approximation, bounds, norm, heavy, double radius,
                 double longest):
        basis = approximation.contrasts()
        self.design = approximation.design
        self.anchors = np.array([approximation.anchor, approximation.origin @ basis])
        self.basis, self.norm = Matrix(basis), norm
        self.radius, self.longest = radius, longest
        self.n_rows = len(bounds) - len(heavy)

        # A row's bound is read back as a step of the running sum, so it is exactly
        # its chance of being drawn. The floor outweighs the rounding of that sum, and
        # leaves the heavy rows as the only steps of zero.
        bounds[heavy] = 0
        bounds += 1e-15 * bounds.sum() + 1e-300
        bounds[heavy] = 0
        cumulative = np.zeros(len(bounds) + 1)
        np.cumsum(bounds, out=cumulative[1:])
        self.cumulative = cumulative
        self.total = cumulative[len(bounds)]

        cdef Py_ssize_t n_signposts = len(bounds) // ROWS_PER_SIGNPOST + 1, k, row = 0
        cdef int64_t[::1] signposts = np.empty(n_signposts, np.int64)
        cdef double spacing = self.total / n_signposts * (1 - 1e-15)
        with nogil:
            for k in range(n_signposts):
                while self.cumulative[row + 1] <= k * spacing:
                    row += 1
                signposts[k] = row
        self.signposts = signposts

    cdef double growth(self, double distance) noexcept nogil:
        """What every bound must be multiplied by to hold out to this distance."""
        if distance <= self.radius:
            return 1
        return exp(self.longest * (distance - self.radius))


cdef class LightStream:
    """One chain's supply of light rows, a panel at a time, each row used once.

    Rows do not depend on the chain's state, so they can be drawn ahead. For the
    panel's row i and its predictor k, at_origin[k, i] is its product with the origin;
    `along` has its products with the first aimed vector, and then with the second.
    """

    def __init__(self, LightRows rows):
        cdef Py_ssize_t d = rows.design.n_columns, m = rows.design.n_predictors
        self.rows = rows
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

    cdef void draw_ahead(self) noexcept nogil:
        """Draw the next panel's rows. Each stage prefetches what the next one reads."""
        cdef const double* cumulative = &self.rows.cumulative[0]
        cdef const int64_t* signposts = &self.rows.signposts[0]
        cdef int64_t* picks = self.picks + PANEL
        cdef Py_ssize_t n_signposts = self.rows.signposts.shape[0], i
        cdef double level[PANEL]
        for i in range(PANEL):
            level[i] = self.rng.next_double(self.rng.state)
            picks[i] = <int64_t>(level[i] * n_signposts)
            prefetch(signposts + picks[i])
        for i in range(PANEL):
            picks[i] = signposts[picks[i]]
            prefetch(cumulative + picks[i] + 1)
            prefetch(self.rows.design.outcomes + picks[i])
        for i in range(PANEL):
            while cumulative[picks[i] + 1] <= level[i] * self.rows.total:
                picks[i] += 1

    cdef void refill(self) noexcept nogil:
        """Load a fresh panel."""
        cdef const double* cumulative = &self.rows.cumulative[0]
        cdef Py_ssize_t i, row
        if not self.started:
            self.draw_ahead()
            self.started = True
        for i in range(PANEL):
            row = self.picks[i] = self.picks[PANEL + i]
            self.bound[i] = cumulative[row + 1] - cumulative[row]
        self.draw_ahead()
        self.rows.design.load_panel(self.picks, self.block, 0)
        self.used = 0
        self.expand()

    cdef void visit(self, Py_ssize_t first) noexcept nogil:
        """Load the design's panel from row `first`, with heavy rows at weight 0."""
        cdef Py_ssize_t n = min(PANEL, self.rows.design.n_rows - first), i
        self.rows.design.load(first, n, self.block)
        for i in range(n):
            if self.rows.cumulative[first + i + 1] == self.rows.cumulative[first + i]:
                self.block.weight[i] = 0
        self.used = PANEL
        self.expand()

    cdef void expand(self) noexcept nogil:
        """Make the panel a RowSet, whose t is measured from the anchor."""
        cdef Py_ssize_t m = self.set.n_predictors, i, k
        self.block.n = PANEL
        self.rows.design.predict(self.block, &self.rows.anchors[0, 0], self.block.eta)
        self.rows.design.kernels.multiply(
            self.block.panels, PANEL, self.set.n_columns, &self.rows.anchors[1, 0], m,
            NULL, &self.at_origin[0, 0],
        )
        self.rows.design.likelihood.slopes(
            self.rows.design.batch(self.block), self.block.slope, self.block.curvature,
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
        self.rows.design.kernels.multiply(
            self.block.panels, PANEL, self.set.n_columns, &self.directions[0, 0],
            2 * self.set.n_predictors, NULL, &self.along[0, 0],
        )

    cdef void changes(self, double* out) noexcept nogil:
        """Each remainder's rise from the first aimed point to the second."""
        cdef double before[PANEL]
        cdef Py_ssize_t i
        for i in range(2):
            self.rows.design.kernels.remainders(
                &self.set, self.rows.design.likelihood,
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
        self.rows.design.kernels.remainder_slopes(
            &self.set, self.rows.design.likelihood, i - lane, MAX_LANES,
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
