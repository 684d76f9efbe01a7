"""Sweeps over one chunk of a design's rows."""

from libc.math cimport INFINITY, isnan
from libc.string cimport memset

from ..._kernels.base cimport BLOCK, PANEL, Jet, Likelihood, Region
from ..design cimport Block, Design

import numpy as np


def bound(Design design, rule, const double[::1] eta, const double[::1] norm,
          double[::1] out, chunk):
    """Write each row's weighted bound on its loss's third derivatives."""
    cdef const double[::1] centre = rule.centre, spread = rule.spread
    cdef Region region = Region(0, &spread[0], rule.radius)
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, i
    cdef Likelihood likelihood = design.likelihood
    with nogil:
        for i in range(start, stop):
            region.norm = norm[i]
            out[i] = likelihood.jet_bound(
                eta[i], design.outcomes[i], &centre[0], region
            )
            if design.weights:
                out[i] *= design.weights[i]
            if isnan(out[i]):
                out[i] = INFINITY


def add_up(Design design, rule, const double[::1] bounds, chunk):
    """The sum of the jets of the rows with finite bounds: a row for the gradient, then
    the Hessian's lower triangle, then one that begins with the logarithm's multiple.
    The coefficients are in the rule's basis."""
    cdef Py_ssize_t d = design.n_columns, size = d + design.likelihood.n_extras
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, first, n, i, j
    cdef const double[:, ::1] basis = np.ascontiguousarray(rule.basis)
    cdef const double[::1] anchor = rule.anchor, centre = rule.centre
    cdef double[:, ::1] out = np.zeros((2 + size, size)), gram = np.zeros((d, d))
    cdef Block block = Block(d, stop - start)
    cdef Likelihood likelihood = design.likelihood
    cdef Jet jet
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            design.load(first, n, block)
            design.predict(block, &anchor[0], block.eta)
            design.kernels.transform(
                block.panels, block.n, d, &basis[0, 0], False, block.spare
            )
            for i in range(block.n):
                block.slope[i] = block.curvature[i] = 0
                if i < n and bounds[first + i] < INFINITY:
                    memset(&jet, 0, sizeof(Jet))
                    likelihood.jet(block.eta[i], block.y[i], &centre[0], &jet)
                    block.slope[i] = block.weight[i] * jet.slope[0]
                    block.curvature[i] = block.weight[i] * jet.curvature[0][0]
                    out[1 + size, 0] += block.weight[i] * jet.logarithm
                    add_extras(
                        &jet, block.weight[i],
                        block.spare + i // PANEL * d * PANEL + i % PANEL, d, size,
                        &out[0, 0],
                    )
            for j in range(d):
                out[0, j] += design.kernels.column_dot(
                    block.spare + j * PANEL, block.n, d, block.slope
                )
            design.kernels.add_gram(
                block.spare, block.n, d, block.curvature, block.panels, &gram[0, 0]
            )
    out[1:1 + d, :d] = gram
    return np.asarray(out)


cdef inline void add_extras(const Jet* jet, double weight, const double* row,
                            Py_ssize_t d, Py_ssize_t size, double* out) noexcept nogil:
    """The terms of one row, in its panel, that involve the extra parameters."""
    cdef Py_ssize_t j, k, other
    cdef double* own
    cdef double cross
    for k in range(jet.n_own):
        own, cross = out + (1 + d + jet.first + k) * size, jet.curvature[1 + k][0]
        out[d + jet.first + k] += weight * jet.slope[1 + k]
        for j in range(d):
            own[j] += weight * cross * row[j * PANEL]
        for other in range(k + 1):
            own[d + jet.first + other] += weight * jet.curvature[1 + k][1 + other]
