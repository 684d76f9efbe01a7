"""Light rows that are not in memory, and come in batches from a Feed."""

from libc.math cimport NAN

from .._kernels.base cimport PANEL
from .design cimport Design
from .light cimport LightRows, LightStream

import numpy as np


cdef class FedRows(LightRows):
    cdef object feed

    def __init__(self, Design empty, rule, feed):
        super().__init__(empty, rule, feed.n_rows, feed.total)
        self.feed, self.most_drawn = feed, max(feed.n_rows, feed.largest_batch)

    def stream(self, generator, fail):
        return FedStream(self, generator, fail)


cdef class FedStream(LightStream):
    """Its design is the present batch, which it reads in order."""

    cdef object feed, generator, fail
    cdef const double[::1] bounds
    cdef Py_ssize_t position

    def __init__(self, FedRows rows, generator, fail):
        super().__init__(rows, generator)
        self.feed, self.generator, self.fail = rows.feed, generator, fail
        self.norm = np.ones((rows.design.n_predictors, 1))

    cdef bint fetch(self) noexcept with gil:
        try:
            self.design, self.bounds, self.norm = self.feed.take(self.generator)
        except BaseException as error:
            self.fail(error)
            self.feed = None
            return False
        self.position = 0
        return True

    cdef void refill(self) noexcept nogil:
        cdef Py_ssize_t i
        self.used = 0
        while self.position + PANEL > self.design.n_rows:
            if self.feed is None or not self.fetch():
                return
        for i in range(PANEL):
            self.picks[i] = self.position + i
            self.bound[i] = self.bounds[self.position + i]
        self.design.load(self.position, PANEL, self.block)
        self.position += PANEL
        self.expand()

    cdef double total_change(self, const double* first,
                             const double* second) noexcept nogil:
        cdef Py_ssize_t d = self.design.n_parameters
        with gil:
            try:
                return self.feed.total_change(np.array(
                    [[first[j] for j in range(d)], [second[j] for j in range(d)]]
                ))
            except BaseException as error:
                self.fail(error)
                return NAN
