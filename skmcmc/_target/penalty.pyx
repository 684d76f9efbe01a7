"""The part of a prior that a Regression's quadratic leaves out."""

cimport numpy as cnp
from libc.math cimport copysign, exp, fabs, log, log1p, sqrt
from libc.string cimport memcpy, memset

from .._kernels.short cimport add_scaled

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

    Each has the Gaussian with its `precision`, centred `at`, taken away. If one is
    `learned`, its scale is multiplied by that entry of the rest, counting from 1.
    With no `forms`, they are on x itself.
    """

    def __init__(self, table, forms, start):
        self.table, self.forms, self.start = np.ascontiguousarray(table), forms, start
        self.factors = <Factor*>cnp.PyArray_DATA(self.table)
        self.size, self.n_forms = len(table), len(start)
        self.direct, self.d = forms is None, len(start)
        if forms is not None:
            self.matrix, self.d = Matrix(forms), forms.shape[1]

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
        `size` doubles for each chain, and for two more."""
        cdef Py_ssize_t n_rest = self.size - self.n_forms, stride = self.d + n_rest
        cdef Py_ssize_t j, k
        cdef const Factor* factor
        cdef const double* rest
        cdef double* values
        cdef double scale, u, gap, slope = 0, total
        cdef double* counts = work + n_chains * self.size
        cdef double* stretch = counts + n_rest
        for k in range(n_chains):
            values = work + k * self.size
            if self.n_forms:
                memcpy(values, x + k * stride if self.direct else &self.start[0],
                       self.n_forms * sizeof(double))
            memcpy(values + self.n_forms, x + k * stride + self.d,
                   n_rest * sizeof(double))
        if not self.direct:
            self.matrix.add_image(x, stride, n_chains, work, self.size)

        for k in range(n_chains):
            values, rest, total = work + k * self.size, x + k * stride + self.d, 0
            memset(counts, 0, 2 * n_rest * sizeof(double))
            for j in range(self.size):
                factor = self.factors + j
                scale = factor.scale
                if factor.learned:
                    scale *= rest[factor.learned - 1]
                scale = 1 / scale
                u, gap = (values[j] - factor.loc) * scale, values[j] - factor.at
                total += standard(factor, u, &slope, potential != NULL)
                total -= factor.precision * gap * gap / 2
                values[j] = factor.precision * gap - slope * scale
                if factor.learned:
                    stretch[factor.learned - 1] += slope * u
                    counts[factor.learned - 1] += 1
            for j in range(n_rest):
                if counts[j]:
                    total += counts[j] * log(rest[j])
                    values[self.n_forms + j] += (stretch[j] - counts[j]) / rest[j]
            if potential:
                potential[k] += total
            elif self.direct:
                add_scaled(force + k * stride, values, stride, 1)
            else:
                values += self.n_forms
                add_scaled(force + k * stride + self.d, values, n_rest, 1)
        if force and not self.direct:
            self.matrix.add_back(work, self.size, n_chains, force, stride)
