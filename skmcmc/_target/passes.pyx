"""Sweeps over one chunk of a design's rows. Callers map them over `design.chunks()`.

A `basis` is a square matrix that every row is multiplied by first; None leaves rows
as they are. Arrays with an entry for each row are padded to a whole panel.
"""

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport dtpqrt

from .._kernels.base cimport BLOCK, PANEL, Batch, padded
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


cdef void add_grams(Design design, Block block, const double* panels, double* spare,
                    double* out) noexcept nogil:
    """With several predictors, a Gram matrix for each pair of them. Their weights are
    products, not differences, and so keep their digits when one class dominates."""
    cdef Py_ssize_t d = design.n_columns, n = block.n, i, k, other
    cdef double values[BLOCK]
    for k in range(design.n_predictors):
        for other in range(k if design.n_predictors > 1 else 1):
            for i in range(n):
                values[i] = block.weight[i] * block.curvature[k * n + i]
            if k:
                for i in range(n):
                    values[i] *= block.curvature[other * n + i]
            design.kernels.add_gram(panels, n, d, values, spare, out)
            out += d * d


def expand(Design design, const double[::1] point, const double[:, ::1] basis,
           bint with_hessian, chunk):
    """The loss at `point`, its gradient, and the lower triangles of the Gram matrices
    that make its Hessian, all in a row. The basis is lower triangular."""
    cdef Py_ssize_t d = design.n_columns, m = design.n_predictors
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, first, n, j, k
    cdef const double* matrix = address(basis)
    cdef Block block = Block(d, stop - start, m)
    cdef Batch rows
    cdef double* panels
    cdef double* slope
    sums = np.zeros(1 + m * d + with_hessian * max(m * (m - 1) // 2, 1) * d * d)
    cdef double[::1] out = sums
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            design.load(first, n, block)
            design.predict(block, &point[0], block.eta)
            rows = design.batch(block)
            design.likelihood.slopes(rows, block.slope, block.curvature, NULL)
            if not design.weights and n == block.n:
                rows.weight = NULL
            out[0] += design.likelihood.total_loss(rows)
            panels = in_basis(design, block, matrix, True)
            for k in range(m):
                slope = block.slope + k * block.n
                for j in range(block.n):
                    slope[j] *= block.weight[j]
                for j in range(d):
                    out[1 + k * d + j] += design.kernels.column_dot(
                        panels + j * PANEL, block.n, d, slope
                    )
            if with_hessian:
                add_grams(design, block, panels,
                          block.panels if matrix else block.spare, &out[1 + m * d])
    return sums


cdef void centred_norms(Design design, Block block, const double* basis,
                        double* products, double* out) noexcept nogil:
    """The length of each predictor's row, less their mean under the curvatures."""
    cdef Py_ssize_t m = design.n_predictors, n = block.n, size = design.n_parameters, j
    design.likelihood.slopes(design.batch(block), products, block.curvature, NULL)
    memset(out, 0, m * n * sizeof(double))
    for j in range(size):
        design.kernels.multiply(
            block.panels, n, design.n_columns, basis + j * size, m, NULL, products
        )
        design.kernels.add_deviations(products, block.curvature, n, m, out)
    for j in range(m * n):
        out[j] = sqrt(out[j])


def predict(Design design, const double[::1] point, double[:, ::1] eta, chunk):
    """Write each row's linear predictors at `point`."""
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, first
    cdef Block block = Block(design.n_columns, stop - start, design.n_predictors)
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            design.predict(block, &point[0], block.eta)
            store_planes(block.eta, block.n, eta, first)


cdef inline void store_planes(const double* planes, Py_ssize_t n, double[:, ::1] out,
                              Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(out.shape[0]):
        memcpy(&out[k, first], planes + k * n, n * sizeof(double))


def measure(Design design, const double[::1] point, const double[:, ::1] basis,
            double[:, ::1] eta, double[:, ::1] norm, chunk):
    """Write each row's linear predictors at `point`, and their lengths in the basis.

    The basis is lower triangular, with a row and a column for each parameter. With
    no `point` or `eta`, and no basis, this gives the plain length of each row.
    """
    cdef Py_ssize_t d = design.n_columns, m = len(norm)
    cdef Py_ssize_t start = chunk.start, stop = chunk.stop, first
    cdef const double* matrix = address(basis)
    cdef bint with_eta = point is not None
    cdef Block block = Block(d, stop - start, m)
    cdef double[::1] products = np.empty(m * BLOCK)
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            if with_eta:
                design.predict(block, &point[0], block.eta)
                store_planes(block.eta, block.n, eta, first)
            if m == 1:
                design.kernels.norms(
                    in_basis(design, block, matrix, True), block.n, d, &norm[0, first]
                )
            else:
                centred_norms(design, block, matrix, &products[0], block.slope)
                store_planes(block.slope, block.n, norm, first)


def bound(Design design, const double[:, ::1] eta, const double[:, ::1] norm,
          double radius, double[::1] out, chunk):
    """Write each row's w K |a|^3, with K good for points up to `radius` away."""
    cdef Py_ssize_t m = design.n_predictors, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t first, n, size, i, k
    cdef Block block = Block(0, stop - start, m)
    cdef const double* length
    cdef double* reach = block.slope
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            size = block.n = padded(n)
            memcpy(block.y, design.outcomes + first, n * sizeof(double))
            for k in range(m):
                memcpy(block.eta + k * size, &eta[k, first], size * sizeof(double))
                for i in range(size):
                    reach[k * size + i] = radius * norm[k, first + i]
            design.likelihood.third_bounds(design.batch(block), reach)
            memset(&out[first], 0, n * sizeof(double))
            for k in range(m):
                length = &norm[k, first]
                for i in range(n):
                    out[first + i] += (
                        reach[k * size + i] * length[i] * length[i] * length[i]
                    )
            if design.weights:
                for i in range(first, first + n):
                    out[i] *= design.weights[i]


def surprise(Design design, const double[::1] levels, double[::1] out, chunk):
    """Write the size of each row's slope and curvature, with each predictor at its
    level plus the offset. X is not read."""
    cdef Py_ssize_t m = design.n_predictors, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t first, n, i, k
    cdef Block block = Block(0, stop - start, m)
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stop - first)
            block.n = padded(n)
            memcpy(block.y, design.outcomes + first, n * sizeof(double))
            if design.offsets:
                memcpy(block.offset, design.offsets + first, n * sizeof(double))
            for k in range(m):
                for i in range(block.n):
                    block.eta[k * block.n + i] = levels[k] + block.offset[i]
            design.likelihood.slopes(
                design.batch(block), block.slope, block.curvature, NULL
            )
            memset(&out[first], 0, n * sizeof(double))
            for k from 0 <= k < m * block.n by block.n:
                for i in range(n):
                    out[first + i] += fabs(block.slope[k + i]) + block.curvature[k + i]


def gather(Design design, const double[:, ::1] basis, double[:, :, ::1] panels, chunk):
    """Write the rows, in the basis, as panels."""
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop, first
    cdef Block block = Block(d, stop - start)
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            design.kernels.transform(block.panels, block.n, d, &basis[0, 0], False,
                                     &panels[first // PANEL, 0, 0])


def triangulate(Design design, chunk):
    """An upper triangle with the same sums of products as the weighted rows, each
    followed by its outcome. Householder's method never squares the condition number."""
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t first, at, i, j
    cdef int width = d + 1, height, lead = BLOCK, step = min(4 + width // 16, width)
    cdef int zero = 0, failed = 0
    cdef Block block = Block(d, stop - start)
    cdef double[:, ::1] columns = np.empty((width, BLOCK))
    cdef double[:, ::1] work = np.empty((2, step * width))
    triangle = np.zeros((width, width), order="F")
    cdef double[::1, :] out = triangle
    with nogil:
        for first from start <= first < stop by BLOCK:
            height = min(BLOCK, stop - first)
            design.load(first, height, block)
            for at from 0 <= at < height by PANEL:
                for j in range(d):
                    memcpy(&columns[j, at], block.panels + at * d + j * PANEL,
                           PANEL * sizeof(double))
            memcpy(&columns[d, 0], block.y, height * sizeof(double))
            if design.weights:
                for i in range(height):
                    block.weight[i] = sqrt(block.weight[i])
                for j in range(width):
                    for i in range(height):
                        columns[j, i] *= block.weight[i]
            dtpqrt(&height, &width, &zero, &step, &out[0, 0], &width, &columns[0, 0],
                   &lead, &work[0, 0], &step, &work[1, 0], &failed)
    return triangle
