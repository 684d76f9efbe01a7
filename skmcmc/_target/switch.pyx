"""The step of a Warp that carries the Gaussian from one mode to others.

A switch is one more N(0, 1) coordinate, whose range is cut into a piece for each of its
modes. Those share every point's density by their claims on it, so none is counted
twice. docs/methods.md has the formulas.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, exp, fabs, log, log1p

from .._kernels.short cimport add_scaled, dot

import numpy as np
from scipy.special import ndtri

cnp.import_array()


cdef class Switches:
    """Each of `groups` lists a switch's Rivals, the warp's own mode among them, and has
    their `chances`. A `state` has two numbers for each switch."""

    def __init__(self, groups, chances):
        rivals = [rival for group in groups for rival in group]
        self.firsts = np.cumsum([0, *map(len, groups)], dtype=np.intp)
        self.d, self.n_switches = len(rivals[0].step), len(groups)
        self.steps, self.shears, self.before, self.after = np.stack(
            [(each.step, each.shear, each.before, each.after) for each in rivals], 1
        ).copy()
        self.shifts = np.array([each.shift for each in rivals])
        edges = np.concatenate([ndtri(own.cumsum()) for own in chances])
        self.table = np.empty((len(rivals), 6))
        for row, edge, chance, each in zip(
            self.table, edges, np.concatenate(chances), rivals
        ):
            gain = np.log(abs(1 + each.shear @ each.step) / chance)
            bias = -gain - each.tilt * each.middle
            row[:] = edge, gain, each.length, bias, each.after @ each.place, each.tilt
        self.options = <Option*>cnp.PyArray_DATA(self.table)

    cdef void choose(self, const double* y, double* hypers,
                     double* state) noexcept nogil:
        """Read the switches, and shift the hyperparameters on the real line."""
        cdef Py_ssize_t i, k
        for i in range(self.n_switches):
            k = self.firsts[i]
            while k + 1 < self.firsts[i + 1] and y[i] > self.options[k].edge:
                k += 1
            state[2 * i], state[2 * i + 1] = k, y[i]
            add_scaled(hypers, &self.shifts[k, 0], self.shifts.shape[1], 1)

    cdef double forward(self, double* z, const double* state) noexcept nogil:
        """Move the coefficients, which sigma follows, and return the log of what the
        density is multiplied by."""
        cdef double total = 0, length, claims, claim
        cdef Py_ssize_t d = self.d, i, k
        for i in range(self.n_switches):
            k = <Py_ssize_t>state[2 * i]
            length = self.options[k].length + dot(&self.shears[k, 0], z, d)
            add_scaled(z, &self.steps[k, 0], d, length)
            total += self.options[k].gain - state[2 * i + 1] ** 2 / 2
        for i in range(self.n_switches):
            claims = -INFINITY
            for k in range(self.firsts[i], self.firsts[i + 1]):
                claim = self.claim(k, z)
                claims = max(claims, claim) + log1p(exp(-fabs(claims - claim)))
                if k == state[2 * i]:
                    total += claim
            total -= claims
        return total

    cdef double claim(self, Py_ssize_t k, const double* z) noexcept nogil:
        """The log of a mode's Gaussian, over that of the warp's own."""
        cdef const Option* option = self.options + k
        cdef double own = dot(&self.before[k, 0], z, self.d)
        cdef double other = dot(&self.after[k, 0], z, self.d) - option.centre
        cdef double by_sigma = option.tilt * log(z[self.d])
        return option.bias + by_sigma + (own * own - other * other) / 2

    cdef void backward(self, double* descent, const double* state,
                       double* out) noexcept nogil:
        """The claims are left out: they only change where the density is low."""
        cdef Py_ssize_t d = self.d, i, k
        for i in range(self.n_switches - 1, -1, -1):
            k, out[i] = <Py_ssize_t>state[2 * i], -state[2 * i + 1]
            add_scaled(
                descent, &self.shears[k, 0], d, dot(&self.steps[k, 0], descent, d)
            )
