"""Means over every draw. A block of draws stays in the cache while the rows pass it."""

from cython cimport floating

from .._kernels.base cimport BLOCK, STRIP, Draws, Entries, Kernels, Link

import numpy as np

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros

cdef Kernels kernels = KERNELS
cdef Py_ssize_t CACHED = 2**15  # bytes
cdef Py_ssize_t WIDE = 40  # nonzero entries in a row, from which BLAS is faster


cdef inline Py_ssize_t n_strips(Py_ssize_t n_draws) noexcept:
    return (n_draws + STRIP - 1) // STRIP


def room_for_draws(shape, dtype=np.float64):
    """Zeros with the last axis padded. An odd number of strips keeps rows from
    competing for the same lines of the cache."""
    *outer, n = shape
    return aligned_zeros((*outer, (n_strips(n) | 1) * STRIP), dtype)


cdef class Average:
    """`weights` is shaped (column, predictor, draw), as `room_for_draws` pads it. Its
    type is that of the arithmetic."""

    cdef readonly Link link
    cdef readonly object weights
    cdef readonly Py_ssize_t n_draws
    cdef object counts

    def __init__(self, Link link, weights, Py_ssize_t n_draws):
        self.link, self.weights, self.n_draws = link, weights, n_draws
        self.counts = aligned_zeros((n_strips(n_draws) * STRIP,), weights.dtype)
        self.counts[:n_draws] = 1

    def __call__(self, rows, centres=None):
        """For an array or a CSR matrix. `centres` are added to its predictors."""
        out = np.zeros((rows.shape[0], self.link.n_means))
        m, is_plain = self.weights.shape[1], isinstance(rows, np.ndarray)
        if centres is None and is_plain and np.count_nonzero(rows) >= WIDE * len(out):
            self.add_wide(rows, out)
        else:
            starts, columns, values = _entries(rows)
            _add_entries(
                values.astype(self.weights.dtype), columns, starts, self.weights,
                self.counts, self.link,
                np.zeros((len(out), m)) if centres is None else centres, out,
            )
        if self.link.n_means == 1:
            return out[:, 0] / self.n_draws
        return out / out.sum(axis=1, keepdims=True)

    cdef add_wide(self, rows, double[:, ::1] out):
        cdef const double[::1] counts = self.counts
        cdef double[:, :, ::1] eta
        cdef Draws draws = Draws(0, 0, 0, False, NULL, NULL)
        cdef Py_ssize_t first, i
        weights = self.weights[:, :, :len(counts)].swapaxes(0, 1)
        for first in range(0, len(counts), BLOCK):
            eta = rows @ weights[:, :, first : first + BLOCK]
            draws.first, draws.weight = first, &counts[first]
            draws.n, draws.stride = eta.shape[2], eta.shape[1] * eta.shape[2]
            with nogil:
                for i in range(out.shape[0]):
                    draws.eta = &eta[0, i, 0]
                    self.link.add(draws, &out[i, 0])


cdef tuple _entries(rows):
    """Where each row's nonzero entries start, their columns, and their values."""
    if not isinstance(rows, np.ndarray):
        return rows.indptr.astype(np.intp), rows.indices.astype(np.intp), rows.data
    places, d = np.flatnonzero(rows != 0), rows.shape[1]
    starts = places.searchsorted(np.arange(0, rows.size + 1, d))
    return starts, places % d, rows.take(places)


def _add_entries(const floating[::1] values, const Py_ssize_t[::1] columns,
                 const Py_ssize_t[::1] starts, const floating[:, :, ::1] weights,
                 const floating[::1] counts, Link link,
                 const double[:, :] centres, double[:, ::1] out):
    cdef Py_ssize_t d = weights.shape[0], m = weights.shape[1], first, i, k
    cdef Py_ssize_t n = counts.shape[0]
    # If not even a strip fits in the cache, long runs of memory are best.
    cdef Py_ssize_t n_cached = CACHED // (sizeof(floating) * m * d * STRIP)
    cdef Py_ssize_t size = min(n_cached * STRIP, BLOCK) or BLOCK
    cdef floating[:, ::1] eta = aligned_zeros((m, BLOCK), values.base.dtype)
    cdef Draws draws = Draws(0, 0, BLOCK, floating is float, NULL, NULL)
    cdef Entries row = Entries(0, NULL, NULL)
    with nogil:
        for first from 0 <= first < n by size:
            draws.first, draws.n = first, min(size, n - first)
            draws.weight = &counts[first]
            for i in range(out.shape[0]):
                row.n = starts[i + 1] - starts[i]
                if row.n:
                    row.columns, row.values = &columns[starts[i]], &values[starts[i]]
                for k in reversed(range(m)):  # to end at the first plane
                    draws.eta = &eta[k, 0]
                    kernels.combine(row, &weights[0, k, first],
                                    weights.strides[0] // sizeof(floating),
                                    centres[i, k], draws)
                link.add(draws, &out[i, 0])
