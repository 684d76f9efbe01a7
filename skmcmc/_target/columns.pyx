"""Each column's range, mean and spread, from one pass."""

from .._kernels.base cimport BLOCK, PANEL, Moments
from .design cimport Block, Design

import numpy as np

MOMENTS = np.dtype(
    [(name, np.float64) for name in ("low", "high", "mean", "squares")]
    + [("many_valued", np.intc)],
    align=True,
)


cdef void merge(
    Moments* into, double weight, Moments other, double other_weight
) noexcept nogil:
    """Pool two sets of rows, by the update of Chan, Golub and LeVeque."""
    if weight == 0:
        into[0] = other
        return
    cdef double low = min(into.low, other.low), high = max(into.high, other.high)
    cdef double gap = other.mean - into.mean
    cdef double share = other_weight / (weight + other_weight)
    into.many_valued = (
        into.many_valued or other.many_valued
        or low < into.low < high or low < into.high < high
        or low < other.low < high or low < other.high < high
    )
    into.low, into.high = low, high
    into.mean += gap * share
    into.squares += other.squares + gap * gap * weight * share


def _scan_chunk(Design design, chunk):
    cdef Py_ssize_t d = design.n_columns, start = chunk.start, stop = chunk.stop
    cdef Py_ssize_t first, i, j
    cdef Block block = Block(d, stop - start)
    cdef unsigned char[::1] room = np.zeros(d * sizeof(Moments), np.uint8)
    cdef Moments* found = <Moments*>&room[0]
    cdef double total = 0, weight
    with nogil:
        for first from start <= first < stop by BLOCK:
            design.load(first, min(BLOCK, stop - first), block)
            weight = 0
            for i in range(block.n):
                weight += block.weight[i]
            for j in range(d):
                merge(found + j, total, design.kernels.moments(
                    block.panels + j * PANEL, block.n, d, block.weight, weight
                ), weight)
            total += weight
    return room, total


class Columns:
    """Weighted statistics of a design's columns. NaN or infinity makes a mean NaN.

    `spread` is the standard deviation, or the range of a column with two values.
    """

    def __init__(self, moments, total):
        self.moments, self.total = moments, total
        self.low, self.high = moments["low"], moments["high"]
        self.mean = moments["mean"].copy()
        with np.errstate(invalid="ignore", over="ignore"):
            self.sd = np.sqrt(moments["squares"] / total)
            span = self.high - self.low
        self.spread = np.where(moments["many_valued"], self.sd, span)


def scan(Design design, workers):
    """With no `workers`, X is CSR, and the time follows its stored entries."""
    if workers is not None:
        return _pool(workers.sweep(_scan_chunk, design))
    moments = np.zeros(design.n_columns, MOMENTS)
    return Columns(moments, _scan_sparse(design, moments.view(np.uint8)))


def pool(parts):
    """The statistics of all the rows, from those of some sets of them."""
    return _pool([(part.moments.view(np.uint8), part.total) for part in parts])


def _pool(parts):
    moments = np.zeros_like(parts[0][0]).view(MOMENTS)
    cdef unsigned char[::1] into = moments.view(np.uint8)
    cdef const unsigned char[::1] room
    cdef double total = 0, weight
    cdef Py_ssize_t j
    for room, weight in parts:
        for j in range(len(moments)):
            merge(<Moments*>&into[0] + j, total, (<Moments*>&room[0])[j], weight)
        total += weight
    return Columns(moments, total)


cdef inline void add(double* total, double term) noexcept nogil:
    """To a sum in two parts, whose second has what rounding took from the first."""
    cdef double after = total[0] + term, taken = after - total[0]
    total[1] += (total[0] - (after - taken)) + (term - taken)
    total[0] = after


def _scan_sparse(Design design, unsigned char[::1] into):
    """Pool each stored entry in turn, and then each column's zeros together.

    Their weight is a difference of two sums, and may be tiny beside those.
    """
    cdef Moments* found = <Moments*>&into[0]
    cdef const double* values = <const double*>design.entries
    cdef double[:, ::1] seen = np.zeros((design.n_columns, 2))
    cdef Py_ssize_t[::1] counts = np.zeros(design.n_columns, np.intp)
    cdef double[2] total = [0, 0]
    cdef double weight, value
    cdef Py_ssize_t i, j, k, row
    with nogil:
        for i in range(design.n_rows):
            row = design.sources[i] if design.sources else i
            weight = design.weights[i] if design.weights else 1
            add(total, weight)
            for k in range(design.row_starts[row], design.row_starts[row + 1]):
                j, value = design.columns[k], values[k]
                merge(found + j, seen[j, 0], Moments(value, value, value, 0, 0), weight)
                add(&seen[j, 0], weight)
                counts[j] += 1
        for j in range(design.n_columns):
            if counts[j] < design.n_rows:
                weight = (total[0] - seen[j, 0]) + (total[1] - seen[j, 1])
                merge(found + j, seen[j, 0], Moments(0, 0, 0, 0, False), max(weight, 0))
    return total[0]
