"""The part of a prior that a Regression's quadratic leaves out."""

cimport numpy as cnp
from libc.math cimport copysign, exp, fabs, log, log1p, sqrt
from libc.string cimport memcpy

import numpy as np

cnp.import_array()

# The density of u = (value - loc) / scale. ROOT is Exponential(1) on u^(-1/2).
cpdef enum Kind:
    NORMAL, STUDENT, LAPLACE, LOGISTIC, GAMMA, ROOT, FLAT


cdef inline double standard(
    const Factor* factor, double u, double* slope, bint with_value
) noexcept nogil:
    """Minus the log density, and its slope."""
    cdef double shape = factor.shape, small
    if factor.kind == NORMAL:
        slope[0] = u
        return u * u / 2
    if factor.kind == STUDENT:
        slope[0] = (shape + 1) * u / (shape + u * u)
        return (shape + 1) / 2 * log1p(u * u / shape) if with_value else 0
    if factor.kind == LAPLACE:
        slope[0] = copysign(u != 0, u)
        return fabs(u)
    if factor.kind == LOGISTIC:
        small = exp(-fabs(u))
        slope[0] = copysign((1 - small) / (1 + small), u)
        return fabs(u) + 2 * log1p(small)
    if factor.kind == GAMMA:
        slope[0] = 1 - (shape - 1) / u
        return u - (shape - 1) * log(u)
    if factor.kind == ROOT:
        small = 1 / sqrt(u)
        slope[0] = (1.5 - small / 2) / u
        return small + 1.5 * log(u)
    slope[0] = 0
    return 0


def potentials(table, const double[:, ::1] values):
    """Minus each factor's log density at its row of values, bounds aside."""
    table = np.ascontiguousarray(table)
    cdef const Factor* factors = <Factor*>cnp.PyArray_DATA(table)
    cdef double[:, ::1] out = np.empty_like(values)
    cdef double slope = 0
    cdef Py_ssize_t j, k
    for j in range(values.shape[0]):
        for k in range(values.shape[1]):
            out[j, k] = standard(
                factors + j, (values[j, k] - factors[j].loc) / factors[j].scale, &slope,
                True,
            )
    return np.asarray(out)


cdef class Penalty:
    """Independent factors: first on start + forms @ x[:d], then on the rest of x.

    Each has the Gaussian with its `precision`, centred `at`, taken away. The scale of
    a `learned` one is multiplied by the last entry of x.
    """

    def __init__(self, table, forms, start):
        self.table, self.forms, self.start = np.ascontiguousarray(table), forms, start
        self.factors = <Factor*>cnp.PyArray_DATA(self.table)
        self.size, self.matrix = len(table), Matrix(forms)
        self.n_forms, self.d = forms.shape

    def hessian_bounds(self):
        """Its floor and excess, for normal, Student-t and flat factors."""
        table = self.table
        most = np.where(table["kind"] == FLAT, 0, table["scale"] ** -2)
        student = table["kind"] == STUDENT
        most[student] *= 1 + 1 / table["shape"][student]
        least = np.where(student, -most / 8, most)
        return [
            (self.forms.T * values) @ self.forms
            for values in (least - table["precision"], most - least)
        ]

    cdef void add(self, const double* x, Py_ssize_t n_chains, double* work,
                  double* potential, double* force) noexcept nogil:
        """Add to the potential or to the force, whichever is not NULL. `work` holds
        `size` doubles for each chain."""
        cdef Py_ssize_t n_rest = self.size - self.n_forms, stride = self.d + n_rest
        cdef Py_ssize_t n_learned, j, k
        cdef const Factor* factor
        cdef double* values
        cdef double learned, scale, u, gap, slope = 0, total, stretch
        for k in range(n_chains):
            values = work + k * self.size
            if self.n_forms:
                memcpy(values, &self.start[0], self.n_forms * sizeof(double))
            memcpy(values + self.n_forms, x + k * stride + self.d,
                   n_rest * sizeof(double))
        self.matrix.add_image(x, stride, n_chains, work, self.size)

        for k in range(n_chains):
            values, learned = work + k * self.size, x[(k + 1) * stride - 1]
            total = stretch = n_learned = 0
            for j in range(self.size):
                factor = self.factors + j
                scale = factor.scale * learned if factor.learned else factor.scale
                u, gap = (values[j] - factor.loc) / scale, values[j] - factor.at
                total += standard(factor, u, &slope, potential != NULL)
                total -= factor.precision * gap * gap / 2
                values[j] = factor.precision * gap - slope / scale
                if factor.learned:
                    stretch += slope * u - 1
                    n_learned += 1
            if potential:
                potential[k] += total + (n_learned * log(learned) if n_learned else 0)
                continue
            for j in range(n_rest):
                force[k * stride + self.d + j] += values[self.n_forms + j]
            if n_learned:
                force[(k + 1) * stride - 1] += stretch / learned
        if force:
            self.matrix.add_back(work, self.size, n_chains, force, stride)
