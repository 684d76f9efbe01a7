"""A sparse matrix that multiplies two vectors at once.

SLICE rows are stored together, entry by entry, and padded to the longest. Their sums
then fill vector lanes, and none waits for its last addition. The time goes on fetching
each entry's pair of values, so a wider instruction set would gain nothing.
"""

cimport numpy as cnp
from libc.string cimport memcpy

from ..._kernels.base cimport MAX_LANES, padded

import numpy as np

include "../../_kernels/simd.pxi"

cnp.import_array()

cdef extern from "xsimd/xsimd.hpp" namespace "xsimd" nogil:
    batch[T] zip_lo[T](batch[T], batch[T])
    batch[T] zip_hi[T](batch[T], batch[T])
    batch[float] as_pairs "xsimd::bitwise_cast<float>"(batch[double])


cdef inline batch[floating] pick(
    const floating* pairs, const int32_t* columns
) noexcept nogil:
    """A vector of the pairs that these columns name."""
    cdef double found[MAX_LANES]
    cdef Py_ssize_t size = sizeof(floating) // 4, k  # doubles in a pair
    for k in range(LANES):
        memcpy(&found[k], pairs + 2 * <Py_ssize_t>columns[k // size] + k % size,
               sizeof(double))
    if floating is float:
        return as_pairs(load(&found[0]))
    else:
        return load(&found[0])


cdef inline void multiply_slice(
    const floating* values, const int32_t* columns, Py_ssize_t size,
    const floating* pairs, double* out, double* other
) noexcept nogil:
    cdef Py_ssize_t lanes = lanes_of(values), k, i, at
    cdef batch[floating] total[SLICE]
    cdef batch[floating] entry
    cdef floating sums[2 * SLICE]
    for i in range(2 * SLICE // lanes):
        total[i] = batch[floating](0)
    for k from 0 <= k < size by SLICE:
        for i in range(SLICE // lanes):
            at = k + i * lanes
            entry = load(values + at)
            total[2 * i] = fma(
                zip_lo(entry, entry), pick(pairs, columns + at), total[2 * i]
            )
            total[2 * i + 1] = fma(
                zip_hi(entry, entry), pick(pairs, columns + at + lanes // 2),
                total[2 * i + 1],
            )
    for i in range(2 * SLICE // lanes):
        total[i].store_unaligned(&sums[i * lanes])
    for i in range(SLICE):
        out[i], other[i] = sums[2 * i], sums[2 * i + 1]


def from_runs(matrix, const int64_t[::1] firsts, const int64_t[::1] lengths):
    """Each row is a run of a CSR or CSC matrix's entries. Empty rows fill a panel."""
    cdef const double[::1] data = matrix.data
    cdef const int32_t[::1] indices = matrix.indices.astype(np.int32, copy=False)
    cdef Py_ssize_t n = len(lengths), i, k, at
    longest = np.pad(lengths, (0, padded(n) - n)).reshape(-1, SLICE).max(axis=1)
    cdef int64_t[::1] starts = np.append(0, SLICE * longest.cumsum())
    cdef double[::1] values = np.zeros(starts[len(longest)] + 1)
    cdef int32_t[::1] columns = np.zeros(len(values), np.int32)
    with nogil:
        for i in range(n):
            for k in range(lengths[i]):
                at = starts[i // SLICE] + k * SLICE + i % SLICE
                values[at], columns[at] = data[firsts[i] + k], indices[firsts[i] + k]
    return Slices(np.asarray(values), columns, starts)


cdef class Slices:
    def __init__(self, values, columns, starts):
        self.values, self.columns, self.starts = values, columns, starts
        self.entries, self.single = cnp.PyArray_DATA(values), values.itemsize == 4

    def astype(self, dtype):
        return Slices(self.values.astype(dtype), self.columns, self.starts)

    cdef void multiply(self, Py_ssize_t first, Py_ssize_t n, const void* pairs,
                       double* out, double* other) noexcept nogil:
        """n rows from `first`, times two vectors of this matrix's type whose entries
        alternate in `pairs`."""
        cdef Py_ssize_t i, start, size
        for i from 0 <= i < n by SLICE:
            start = self.starts[(first + i) // SLICE]
            size = self.starts[(first + i) // SLICE + 1] - start
            if self.single:
                multiply_slice(<const float*>self.entries + start, &self.columns[start],
                               size, <const float*>pairs, out + i, other + i)
            else:
                multiply_slice(<const double*>self.entries + start,
                               &self.columns[start], size, <const double*>pairs,
                               out + i, other + i)
