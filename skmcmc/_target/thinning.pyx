"""Weighted subsets of rows that stand in for all of them.

A subset only ever steers: it finds a starting point or shapes a proposal.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np


def thresholds(const double[::1] importance):
    """Rising powers of two; for each, how many rows `thin` would keep at it, and the
    summed importance of the rows below it."""
    table = np.zeros((2048, 2))
    cdef double[:, ::1] totals = table
    cdef uint64_t bits = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(importance.shape[0]):
            memcpy(&bits, &importance[i], sizeof(double))
            totals[bits >> 52 & 2047, 0] += 1
            totals[bits >> 52 & 2047, 1] += importance[i]
    # From the least value's octave to that of the sum of them all.
    least = np.argmax(table[:, 0] > 0)
    used = np.arange(least, max(np.frexp(table[:, 1].sum())[1] + 1023, least + 1))
    edges, (counts, sums) = np.ldexp(1.0, used - 1023), table[used].T
    # Not a difference of sums: one enormous value would wipe out all those below it.
    below = np.cumsum(np.append(0, sums))[:len(sums)]
    return edges, np.cumsum(counts[::-1])[::-1] + below / edges, below


def thin(const double[::1] importance, double threshold):
    """A systematic sample, and each row's chance, min(1, importance / threshold)."""
    rows = np.empty(importance.shape[0], np.int64)
    cdef int64_t[::1] kept = rows
    cdef Py_ssize_t count = 0, i
    cdef double owed = threshold / 2
    with nogil:
        for i in range(importance.shape[0]):
            if importance[i] < threshold:
                owed += importance[i]
                if owed < threshold:
                    continue
                owed -= threshold
            kept[count] = i
            count += 1
    rows = rows[:count].copy()
    return rows, np.minimum(np.asarray(importance)[rows], threshold) / threshold
