"""Sweeps over one chunk of a design's rows. Callers map them over `design.chunks()`.

A `basis` is a square matrix that every row is multiplied by first; None leaves rows
as they are. Arrays with an entry for each row are padded to a whole panel.
"""

from libc.string cimport memcpy

from .._kernels.base cimport BLOCK, PANEL, padded
from .design cimport Block, Design

import numpy as np


cdef inline const double* address(const double[:, ::1] basis) noexcept:
    if basis is None:
        return NULL
    return &basis[0, 0]


cdef inline double* in_basis(
    Design design, Block block, const double* basis, bint lower
) noexcept nogil:
    if basis == NULL:
        return block.panels
    design.kernels.transform(
        block.panels, block.n, design.n_columns, basis, lower, block.spare
    )
    return block.spare


def expand(Design design, const double[::1] point, const double[:, ::1] basis,
           bint with_hessian, chunk):
    """The loss at `point`, its gradient and its Hessian's lower triangle, in a row.

    The basis is lower triangular.
    """
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t first, n, j
    cdef const double* matrix = address(basis)
    cdef Block block = Block(d, stop - start)
    cdef double* panels
    sums = np.zeros(1 + d + with_hessian * d * d)
    cdef double[::1] out = sums
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            design.load(first, n, block)
            design.kernels.multiply(
                block.panels, block.n, d, &point[0], 1, NULL, block.eta
            )
            out[0] += design.likelihood.total_loss(
                block.eta, block.y,
                block.weight if design.weights or n < block.n else NULL, block.n,
            )
            design.likelihood.slopes(
                block.eta, block.y, block.n, block.slope, block.curvature
            )
            for j in range(block.n):
                block.slope[j] *= block.weight[j]
                block.curvature[j] *= block.weight[j]
            panels = in_basis(design, block, matrix, True)
            for j in range(d):
                out[1 + j] += design.kernels.column_dot(
                    panels + j * PANEL, block.n, d, block.slope
                )
            if with_hessian:
                design.kernels.add_gram(
                    panels, block.n, d, block.curvature,
                    block.panels if matrix else block.spare, &out[1 + d],
                )
    return sums


def measure(Design design, const double[::1] point, const double[:, ::1] basis,
            double[::1] eta, double[::1] norm, chunk):
    """Write each row's linear predictor at `point`, and its length in the basis.

    The basis is lower triangular. `point` and `eta` may be None.
    """
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop, first
    cdef const double* matrix = address(basis)
    cdef bint with_eta = point is not None
    cdef Block block = Block(d, stop - start)
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            if with_eta:
                design.kernels.multiply(
                    block.panels, block.n, d, &point[0], 1, NULL, &eta[first]
                )
            design.kernels.norms(
                in_basis(design, block, matrix, True), block.n, d, &norm[first]
            )


def bound(Design design, const double[::1] eta, const double[::1] norm,
          double radius, double[::1] out, chunk):
    """Write each row's w K |a|^3, with K good for points up to `radius` away."""
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, first, n, i
    cdef double scratch[BLOCK]
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            for i in range(padded(n)):
                scratch[i] = radius * norm[first + i]
            design.likelihood.third_bounds(&eta[first], scratch, padded(n), scratch)
            for i in range(first, first + n):
                out[i] = scratch[i - first] * norm[i] * norm[i] * norm[i]
            if design.weights:
                for i in range(first, first + n):
                    out[i] *= design.weights[i]


def gather(Design design, const double[:, ::1] basis, double[:, :, ::1] panels, chunk):
    """Write the rows, in the basis, as panels."""
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop, first
    cdef Block block = Block(d, stop - start)
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            design.kernels.transform(block.panels, block.n, d, &basis[0, 0], False,
                                     &panels[first // PANEL, 0, 0])


def sum_outcomes(Design design, const double[:, ::1] points, double[:, ::1] out, chunk):
    """Write each row's expected outcome, and one minus it, summed over `points`."""
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t n_points = points.shape[0], first, n, at, count, k
    cdef Block block = Block(d, stop - start)
    cdef double eta[8 * PANEL]
    cdef double mean[PANEL]
    cdef double complement[PANEL]
    with nogil:
        for first from start <= first < stop by PANEL:
            n = min(PANEL, stop - first)
            design.load(first, n, block)
            for k in range(PANEL):
                mean[k] = complement[k] = 0
            for at in range(0, n_points, 8):
                count = min(8, n_points - at)
                design.kernels.multiply(
                    block.panels, PANEL, d, &points[at, 0], count, NULL, eta
                )
                for k in range(count):
                    design.likelihood.add_means(
                        eta + k * PANEL, PANEL, mean, complement
                    )
            memcpy(&out[0, first], mean, n * sizeof(double))
            memcpy(&out[1, first], complement, n * sizeof(double))
