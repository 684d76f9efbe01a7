"""Linear maps that are cheap in many dimensions, as lists of steps."""

from .._kernels.short cimport add_scaled, dot

import numpy as np


cdef class Steps:
    """A subclass also writes `inverse`."""

    cdef void forward(self, double* x) noexcept nogil:
        """In place."""

    cdef void backward(self, double* gradient) noexcept nogil:
        """The transpose."""

    def image(self, vectors):
        """Map vectors, held along the last axis."""
        out = np.array(vectors, np.float64, order="C")
        cdef double[:, ::1] each = out.reshape(-1, out.shape[out.ndim - 1])
        cdef Py_ssize_t i
        with nogil:
            for i in range(each.shape[0]):
                self.forward(&each[i, 0])
        return out


cdef class Shears(Steps):
    """The map that does x[rows[k]] += weights[k] * x[columns[k]] for each k in turn."""

    cdef const Py_ssize_t[::1] rows, columns
    cdef const double[::1] weights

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
        cdef Py_ssize_t k
        for k in reversed(range(self.weights.shape[0])):
            gradient[self.columns[k]] += self.weights[k] * gradient[self.rows[k]]

    def inverse(self):
        rows, columns = np.flip([self.rows, self.columns], axis=1).copy()
        return Shears(rows, columns, np.negative(self.weights[::-1]))


cdef class Squeezes(Steps):
    """The map that multiplies x's part along each axis by a factor. The forms measure
    those parts, so forms @ axes.T is the identity."""

    cdef const double[:, ::1] axes, forms
    cdef const double[::1] factors

    def __init__(self, axes, forms, factors):
        self.axes, self.forms, self.factors = axes, forms, factors

    cdef void along(self, const double* axes, const double* forms,
                    double* x) noexcept nogil:
        cdef Py_ssize_t d = self.axes.shape[1], k
        for k in range(self.factors.shape[0]):
            add_scaled(
                x, axes + k * d, d, (self.factors[k] - 1) * dot(forms + k * d, x, d)
            )

    cdef void forward(self, double* x) noexcept nogil:
        self.along(&self.axes[0, 0], &self.forms[0, 0], x)

    cdef void backward(self, double* gradient) noexcept nogil:
        self.along(&self.forms[0, 0], &self.axes[0, 0], gradient)

    def inverse(self):
        return Squeezes(self.axes, self.forms, np.reciprocal(self.factors))
