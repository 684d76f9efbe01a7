"""Means over every draw. The draws are held as panels, as a design's rows are, so that
a block of them stays in the cache while the new rows pass it."""

from libc.string cimport memset

from .._kernels.base cimport BLOCK, PANEL, Draws, Kernels, Link, padded

import numpy as np

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros

cdef Kernels kernels = KERNELS
cdef Py_ssize_t CACHED = 4096  # entries of the panels
cdef Py_ssize_t WIDE = 2000  # columns, from which even one panel overflows the cache


cdef class Average:
    """`intercept` is shaped (draw, predictor), and `coef` has the columns last."""

    cdef Link link
    cdef double[:, :, :, ::1] panels
    cdef double[::1] weight
    cdef Py_ssize_t n, m, d

    def __init__(self, Link link, const double[:, :] intercept,
                 const double[:, :, :] coef):
        cdef Py_ssize_t n_draws = coef.shape[0], first, j, k, s
        self.link, self.n = link, padded(n_draws)
        self.m, self.d = coef.shape[1], 1 + coef.shape[2]
        self.weight = aligned_zeros((self.n,))
        self.weight[:n_draws] = 1.0 / n_draws
        self.panels = aligned_zeros((self.m, self.n // PANEL, self.d, PANEL))
        for k in range(self.m):
            for first from 0 <= first < n_draws by PANEL:
                for j in range(self.d):
                    for s in range(first, min(first + PANEL, n_draws)):
                        self.panels[k, first // PANEL, j, s - first] = (
                            coef[s, k, j - 1] if j else intercept[s, k]
                        )

    def __call__(self, rows):
        """For an array or a CSR matrix, whose first column is the intercept's."""
        out = np.zeros((rows.shape[0], self.link.n_means))
        cdef double[::1] eta = aligned_zeros((2 * self.m * BLOCK,))
        if not isinstance(rows, np.ndarray):
            starts, columns = rows.indptr.astype(np.intp), rows.indices.astype(np.intp)
            self.add_sparse(starts, columns, rows.data.astype(float), &eta[0], out)
        elif self.d < WIDE:
            self.add_dense(rows, &eta[0], out)
        else:
            self.add_wide(rows, out)
        return out / out.sum(axis=1, keepdims=True) if out.shape[1] > 1 else out[:, 0]

    cdef inline Draws block(self, Py_ssize_t first, Py_ssize_t size,
                            double* eta) noexcept nogil:
        cdef Py_ssize_t n = min(size, self.n - first)
        return Draws(first, n, 2 * BLOCK, eta, &self.weight[first])

    cdef void add_dense(self, const double[:, ::1] rows, double* eta,
                        double[:, ::1] out) noexcept:
        cdef Py_ssize_t size = min(padded(CACHED // (self.m * self.d) + 1), BLOCK)
        cdef Py_ssize_t first, count, i, k
        cdef Draws draws
        with nogil:
            for first from 0 <= first < self.n by size:
                draws = self.block(first, size, eta)
                for i from 0 <= i < rows.shape[0] by 2:
                    count = min(2, rows.shape[0] - i)
                    for k in range(self.m):
                        kernels.multiply(
                            &self.panels[k, first // PANEL, 0, 0], draws.n, self.d,
                            &rows[i, 0], count, NULL, eta + k * draws.stride,
                        )
                    for k in range(count):
                        draws.eta = eta + k * draws.n
                        self.link.add(draws, &out[i + k, 0])

    cdef add_wide(self, rows, double[:, ::1] out):
        cdef double[:, :, ::1] eta
        cdef Py_ssize_t stride = out.shape[0] * PANEL, first, i
        cdef Draws draws
        panels = np.asarray(self.panels)
        for first from 0 <= first < self.n by PANEL:
            eta = rows @ panels[:, first // PANEL]
            for i in range(out.shape[0]):
                draws = Draws(first, PANEL, stride, &eta[0, i, 0], &self.weight[first])
                self.link.add(draws, &out[i, 0])

    cdef void add_sparse(self, const Py_ssize_t[::1] starts,
                         const Py_ssize_t[::1] columns, const double[::1] values,
                         double* eta, double[:, ::1] out) noexcept:
        cdef Py_ssize_t first, entry, i, k
        cdef Draws draws
        with nogil:
            for first from 0 <= first < self.n by BLOCK:
                draws = self.block(first, BLOCK, eta)
                for i in range(out.shape[0]):
                    for k in range(self.m):
                        memset(eta + k * draws.stride, 0, draws.n * sizeof(double))
                        for entry in range(starts[i], starts[i + 1]):
                            kernels.add_column(
                                &self.panels[k, first // PANEL, columns[entry], 0],
                                draws.n, self.d, values[entry], eta + k * draws.stride,
                            )
                    self.link.add(draws, &out[i, 0])
