"""Rows copied into the samplers' coordinates, for passes over all of them."""

cimport numpy as cnp

from .._kernels.base cimport PANEL, padded
from .design cimport Design

from functools import partial

import numpy as np

from .._kernels.base import aligned_zeros
from . import passes

cnp.import_array()


def gather_panels(Design design, basis, workers):
    """basis @ row for every row, as panels padded with zeros."""
    panels = aligned_zeros((padded(design.n_rows) // PANEL, design.n_columns, PANEL))
    workers.map(partial(passes.gather, design, basis, panels), design.chunks())
    if design.n_rows % PANEL:
        panels[len(panels) - 1, :, design.n_rows % PANEL:] = 0
    return panels


def unpack(panels):
    """The plain matrix that panels hold, padding included."""
    return panels.transpose(0, 2, 1).reshape(-1, panels.shape[1])


cdef class Rows:
    """The remainders of a design's rows, laid out as the kernels' RowSet."""

    def __init__(self, Design design, approximation, dtype, workers):
        cdef Py_ssize_t n = design.n_rows
        panels = gather_panels(design, approximation.basis, workers)
        table = aligned_zeros((5, padded(n)), dtype)
        self.n_rows = n
        self.offset, self.y, self.weight, self.linear, self.quadratic = table

        eta = np.empty(padded(n))
        workers.map(
            partial(passes.measure, design, approximation.anchor, None, eta,
                    np.empty_like(eta)),
            design.chunks(),
        )
        eta = eta[:n]
        weight = 1.0 if design.weight is None else design.weight
        slope, curvature = design.likelihood.slopes_at(eta, design.y) * weight
        self.offset[:n] = eta - (approximation.origin @ panels).ravel()[:n]
        self.y[:n] = design.y
        self.weight[:n] = weight
        self.linear[:n] = slope - curvature * eta
        self.quadratic[:n] = curvature
        self.panels = panels
        if dtype != np.float64:
            self.panels = aligned_zeros(panels.shape, dtype)
            self.panels[...] = panels

        # A padded row is all zeros, so at unit weight it adds only a constant.
        self.set = RowSet(
            padded(n), design.n_columns, design.weight is None,
            cnp.PyArray_DATA(self.panels), cnp.PyArray_DATA(self.offset),
            cnp.PyArray_DATA(self.y), cnp.PyArray_DATA(self.weight),
            cnp.PyArray_DATA(self.linear), cnp.PyArray_DATA(self.quadratic),
        )
