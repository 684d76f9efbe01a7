"""A sparse triangular solve, as a list of steps."""

import numpy as np


cdef class Shears:
    """The map that does x[rows[k]] += weights[k] * x[columns[k]] for each k in turn."""

    def __init__(self, rows, columns, weights):
        self.rows, self.columns = rows, columns
        # Steps that share no coordinate commute; side by side, none waits for the last.
        cdef Py_ssize_t k, i, j, d = np.max([rows, columns], initial=0) + 1
        cdef Py_ssize_t[::1] last = np.zeros(d, np.intp), wave = np.empty_like(rows)
        for k in range(len(wave)):
            i, j = self.rows[k], self.columns[k]
            wave[k] = last[i] = last[j] = max(last[i], last[j]) + 1
        order = np.argsort(wave, kind="stable")
        self.rows, self.columns = rows[order], columns[order]
        self.weights = weights[order]

    cdef void forward(self, double* x) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.weights.shape[0]):
            x[self.rows[k]] += self.weights[k] * x[self.columns[k]]

    cdef void backward(self, double* gradient) noexcept nogil:
        """The transpose."""
        cdef Py_ssize_t k
        for k in reversed(range(self.weights.shape[0])):
            gradient[self.columns[k]] += self.weights[k] * gradient[self.rows[k]]

    def inverse(self):
        rows, columns = np.flip([self.rows, self.columns], axis=1).copy()
        return Shears(rows, columns, np.negative(self.weights[::-1]))

    def image(self, vectors):
        """Map vectors, held along the last axis."""
        out = np.array(vectors, np.float64, order="C")
        cdef double[:, ::1] each = out.reshape(-1, out.shape[out.ndim - 1])
        cdef Py_ssize_t i
        with nogil:
            for i in range(each.shape[0]):
                self.forward(&each[i, 0])
        return out
