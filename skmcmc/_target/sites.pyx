"""One sweep of expectation propagation over a chunk of rows."""

from .._kernels.base cimport BLOCK, PANEL, Batch, Kernels, Likelihood
from .design cimport Block, Design

import numpy as np

# A row's marginal is integrated on an even grid over +-5 of its sds.
cdef enum:
    N_NODES = 16
cdef double SPAN = 5


cdef void tilt(
    Kernels kernels, Likelihood likelihood, const double* terms, Py_ssize_t stride,
    const double* site, const double* mean, const double* sd, double* shift,
    double* ratio
) noexcept nogil:
    """For a panel: how the mean, in sds, and the variance change when each row's
    true remainder takes the place of its site."""
    cdef double density[N_NODES][PANEL]
    cdef double peak[PANEL]
    cdef double mass[PANEL]
    cdef double node, t
    cdef Py_ssize_t k, i
    for i in range(PANEL):
        peak[i], mass[i], shift[i], ratio[i] = -1e300, 0, 0, 0
    for k in range(N_NODES):
        node = SPAN * (2.0 * k / (N_NODES - 1) - 1)
        for i in range(PANEL):
            density[k][i] = terms[i] + mean[i] + node * sd[i]
        likelihood.losses(
            Batch(PANEL, &density[k][0], terms + stride, NULL, NULL), density[k]
        )
        for i in range(PANEL):
            t = mean[i] + node * sd[i]
            density[k][i] = t * (
                terms[3 * stride + i] + site[i]
                + 0.5 * t * (terms[4 * stride + i] + site[stride + i])
            ) - terms[2 * stride + i] * density[k][i] - 0.5 * node * node
            peak[i] = max(peak[i], density[k][i])
    for k in range(N_NODES):
        node = SPAN * (2.0 * k / (N_NODES - 1) - 1)
        for i in range(PANEL):
            density[k][i] -= peak[i]
        kernels.exponentiate(density[k], PANEL)
        for i in range(PANEL):
            mass[i] += density[k][i]
            shift[i] += density[k][i] * node
            ratio[i] += density[k][i] * node * node
    for i in range(PANEL):
        shift[i] /= mass[i]
        ratio[i] = max(ratio[i] / mass[i] - shift[i] * shift[i], 0.1)


def sweep(Design design, const double[:, :, ::1] panels,
          const double[:, ::1] terms, const double[:, ::1] sites,
          const double[::1] centre, const double[:, ::1] whitener,
          double[:, ::1] change, chunk):
    """Write the change that each site asks for, under N(centre, whitener' whitener).

    `terms` has rows eta, y, weight, and the weighted slope and curvature at eta.
    Returns the changes' summed gradient, then their Hessian's lower triangle.
    """
    cdef Py_ssize_t d = len(centre), start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t stride = terms.shape[1], first, n, i, j
    cdef Kernels kernels = design.kernels
    cdef Block block = Block(d, stop - start)
    cdef double* mean = block.eta
    cdef double* sd = block.y
    cdef double* shift = block.slope
    cdef double* ratio = block.curvature
    cdef const double* rows
    cdef double extra
    sums = np.zeros(d + d * d)
    cdef double[::1] out = sums
    with nogil:
        for first from start <= first < stop by BLOCK:
            n = min(BLOCK, stride - first)
            rows = &panels[first // PANEL, 0, 0]
            kernels.multiply(rows, n, d, &centre[0], 1, NULL, mean)
            kernels.transform(rows, n, d, &whitener[0, 0], True, block.spare)
            kernels.norms(block.spare, n, d, sd)
            for i from 0 <= i < n by PANEL:
                tilt(kernels, design.likelihood, &terms[0, first + i], stride,
                     &sites[0, first + i], mean + i, sd + i, shift + i, ratio + i)
            for i in range(n):
                change[0, first + i] = change[1, first + i] = 0
                if sd[i] > 1e-100:
                    extra = (1 / ratio[i] - 1) / (sd[i] * sd[i])
                    change[0, first + i] = (
                        -shift[i] / (ratio[i] * sd[i]) - extra * mean[i]
                    )
                    change[1, first + i] = extra
            for j in range(d):
                out[j] += kernels.column_dot(rows + j * PANEL, n, d, &change[0, first])
            kernels.add_gram(rows, n, d, &change[1, first], block.spare, &out[d])
    return sums
