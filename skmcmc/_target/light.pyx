"""The rows that are only ever sampled, each in proportion to its bound."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .._kernels.base cimport PANEL, padded, prefetch
from .design cimport Block

import numpy as np

from .._kernels.base import aligned_zeros

cdef enum:
    ROWS_PER_SIGNPOST = 4


cdef class LightRows:
    """The rows of an approximation's design that are not `heavy`.

    Within `radius` of the origin, row i's remainder has |r'(t)| <= c t^2 / (2 norm^3),
    where c = bounds[i] and norm[i] is at least the row's length. `bounds` is consumed.
    """

    def __init__(self, approximation, bounds, norm, heavy, double radius):
        self.design = approximation.design
        self.anchors = np.array(
            [approximation.anchor, approximation.origin @ approximation.basis]
        )
        self.basis, self.norm, self.radius = approximation.basis, norm, radius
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

        cdef Py_ssize_t d = self.design.n_columns
        matrix = np.zeros((padded(d), d))
        matrix[:d] = approximation.basis.T
        panels = aligned_zeros((padded(d) // PANEL, d, PANEL))
        panels[...] = matrix.reshape(-1, PANEL, d).transpose(0, 2, 1)
        self.to_coefficients = panels


cdef class LightStream:
    """One chain's supply of light rows, a panel at a time, each row used once.

    Rows do not depend on the chain's state, so they can be drawn ahead. For the
    panel's row i: block.eta, slope and curvature are at the anchor, bound[i] is its c,
    at_origin[i] its product with the origin, and along[i] and along[PANEL + i] those
    with the two aimed vectors.
    """

    def __init__(self, LightRows rows):
        cdef Py_ssize_t d = rows.design.n_columns
        self.rows = rows
        self.block = Block(d, PANEL)
        self.ends = np.zeros((2, padded(d)))
        self.directions = np.zeros((2, d))
        self.used = PANEL

    cdef void aim(self, const double* first, const double* second) noexcept nogil:
        """Take products with these two vectors, in x's coordinates, from now on."""
        cdef Py_ssize_t d = self.directions.shape[1], j
        for j in range(d):
            self.directions[0, j], self.directions[1, j] = first[j], second[j]
        self.rows.design.kernels.multiply(
            &self.rows.to_coefficients[0, 0, 0], padded(d), d,
            &self.directions[0, 0], 2, NULL, &self.ends[0, 0],
        )
        for j in range(d):
            self.directions[0, j] = self.ends[0, j]
            self.directions[1, j] = self.ends[1, j]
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
        self.rows.design.kernels.multiply(
            self.block.panels, PANEL, self.directions.shape[1],
            &self.rows.anchors[0, 0], 2, NULL, self.along,
        )
        memcpy(self.block.eta, self.along, PANEL * sizeof(double))
        memcpy(self.at_origin, self.along + PANEL, PANEL * sizeof(double))
        self.rows.design.likelihood.slopes(
            self.block.eta, self.block.y, PANEL, self.block.slope, self.block.curvature
        )
        self.project()

    cdef void project(self) noexcept nogil:
        self.rows.design.kernels.multiply(
            self.block.panels, PANEL, self.directions.shape[1],
            &self.directions[0, 0], 2, NULL, self.along,
        )
