"""Light rows that are in memory, and are drawn from there."""

from libc.stdint cimport int64_t

from .._kernels.base cimport PANEL, prefetch
from .design cimport Design
from .light cimport LightRows, LightStream

import numpy as np

cdef enum:
    ROWS_PER_SIGNPOST = 4


cdef class HeldRows(LightRows):
    """The rows of a design that are not `heavy`, of which there must be some.

    `norm` is at least the length of each predictor's row. `bounds` is consumed.
    """

    def __init__(self, Design design, rule, bounds, norm, heavy):
        # A row's bound is read back as a step of the running sum, so it is exactly
        # its chance of being drawn. The floor outweighs the rounding of that sum, and
        # leaves the heavy rows as the only steps of zero.
        bounds[heavy] = 0
        bounds += 1e-15 * bounds.sum() + 1e-300
        bounds[heavy] = 0
        cumulative = np.zeros(len(bounds) + 1)
        np.cumsum(bounds, out=cumulative[1:])
        self.cumulative, self.norm = cumulative, norm
        super().__init__(
            design, rule, len(bounds) - len(heavy), cumulative[len(bounds)]
        )

        cdef Py_ssize_t n_signposts = len(bounds) // ROWS_PER_SIGNPOST + 1, k, row = 0
        cdef int64_t[::1] signposts = np.empty(n_signposts, np.int64)
        cdef double spacing = self.total / n_signposts * (1 - 1e-15)
        with nogil:
            for k in range(n_signposts):
                while self.cumulative[row + 1] <= k * spacing:
                    row += 1
                signposts[k] = row
        self.signposts = signposts

    def stream(self, generator, fail):
        return HeldStream(self, generator)

    def draw(self, Py_ssize_t n, generator):
        """n rows as a stream would draw them, with their bounds and norms."""
        cdef HeldStream stream = HeldStream(self, generator)
        rows = np.empty(n, np.int64)
        cdef int64_t[::1] out = rows
        cdef Py_ssize_t i
        with nogil:
            for i in range(n):
                if i % PANEL == 0:
                    stream.draw_ahead()
                out[i] = stream.picks[PANEL + i % PANEL]
        cumulative = np.asarray(self.cumulative)
        bounds = cumulative[rows + 1] - cumulative[rows]
        return self.design.take(rows), bounds, np.asarray(self.norm)[:, rows]

    def total_change(self, const double[:, ::1] ends):
        cdef HeldStream stream = self.stream(np.random.SFC64(0), None)  # it draws none
        cdef double total
        with nogil:
            total = stream.total_change(&ends[0, 0], &ends[1, 0])
        return total


cdef class HeldStream(LightStream):
    def __init__(self, HeldRows rows, generator):
        super().__init__(rows, generator)
        self.held, self.norm = rows, rows.norm

    cdef void draw_ahead(self) noexcept nogil:
        """Draw the next panel's rows. Each stage prefetches what the next one reads."""
        cdef const double* cumulative = &self.held.cumulative[0]
        cdef const int64_t* signposts = &self.held.signposts[0]
        cdef int64_t* picks = self.picks + PANEL
        cdef Py_ssize_t n_signposts = self.held.signposts.shape[0], i
        cdef double level[PANEL]
        for i in range(PANEL):
            level[i] = self.rng.next_double(self.rng.state)
            picks[i] = <int64_t>(level[i] * n_signposts)
            prefetch(signposts + picks[i])
        for i in range(PANEL):
            picks[i] = signposts[picks[i]]
            prefetch(cumulative + picks[i] + 1)
            prefetch(self.design.outcomes + picks[i])
        for i in range(PANEL):
            while cumulative[picks[i] + 1] <= level[i] * self.rows.total:
                picks[i] += 1

    cdef void refill(self) noexcept nogil:
        cdef const double* cumulative = &self.held.cumulative[0]
        cdef Py_ssize_t i, row
        if not self.started:
            self.draw_ahead()
            self.started = True
        for i in range(PANEL):
            row = self.picks[i] = self.picks[PANEL + i]
            self.bound[i] = cumulative[row + 1] - cumulative[row]
        self.draw_ahead()
        self.design.load_panel(self.picks, self.block, 0)
        self.used = 0
        self.expand()

    cdef double total_change(self, const double* first,
                             const double* second) noexcept nogil:
        cdef const double* cumulative = &self.held.cumulative[0]
        cdef double change[PANEL]
        cdef double total = 0
        cdef Py_ssize_t start, n, i
        self.used = PANEL
        self.aim(first, second)
        for start from 0 <= start < self.design.n_rows by PANEL:
            n = min(PANEL, self.design.n_rows - start)
            self.design.load(start, n, self.block)
            for i in range(n):
                if cumulative[start + i + 1] == cumulative[start + i]:
                    self.block.weight[i] = 0
            self.expand()
            self.changes(change)
            for i in range(PANEL):
                total += change[i]
        return total
