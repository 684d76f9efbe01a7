"""The step of a Warp that keeps linear forms within their bounds."""

cimport numpy as cnp
from libc.math cimport exp, fabs, log1p
from libc.string cimport memset

import numpy as np

cnp.import_array()


cdef inline double softplus(double t, double* share) noexcept nogil:
    cdef double small = exp(-fabs(t))
    share[0] = (1 if t > 0 else small) / (1 + small)
    return max(t, 0) + log1p(small)


cdef inline double squash(
    const Bound* bound, double t, double* log_slope, double* bend
) noexcept nogil:
    """t + softplus(lower - t) - softplus(t - upper), the logarithm of its slope up to
    a constant, and that logarithm's own slope."""
    cdef double below = 0, above = 0
    cdef double lift = softplus(bound.lower - t, &below)
    cdef double drop = softplus(t - bound.upper, &above)
    log_slope[0], bend[0] = -lift - drop, below - above
    return t + lift - drop


cdef class Squash:
    """`forms` are rows. Each keeps its value, if that is inside, and its scale at the
    centre. A `state` has three numbers for each."""

    def __init__(self, forms, lower, upper):
        width = np.linalg.norm(forms, axis=1)
        forms, lower, upper = forms / width[:, None], lower / width, upper / width
        self.forms, self.moves = Matrix(forms), Matrix(np.linalg.pinv(forms))
        self.n_bounds = len(forms)
        margin = np.minimum(0.5, (upper - lower) / 3)
        value = np.clip(0, lower + margin, upper - margin)
        gaps = np.maximum([value - lower, upper - value], margin)  # despite rounding
        below, above = -np.expm1(-gaps)
        span = -np.expm1(lower - upper)
        self.limits = np.column_stack([
            value + np.log(below / above), span / (below * above), np.log(span), lower,
            upper,
        ])
        self.bounds = <Bound*>cnp.PyArray_DATA(self.limits)

    cdef double forward(self, double* z, double* state) noexcept nogil:
        cdef Py_ssize_t n = self.n_bounds, j
        cdef const Bound* bound
        cdef double total = 0, log_slope = 0, bend = 0, value
        memset(state, 0, n * sizeof(double))
        self.forms.add_image(z, 0, 1, state, 0)
        for j in range(n):
            bound = self.bounds + j
            value = bound.pivot + bound.gain * state[j]
            value = squash(bound, value, &log_slope, &bend)
            state[j] = value - state[j]
            state[n + j] = bound.gain * exp(log_slope + bound.log_span) - 1
            state[2 * n + j] = bound.gain * bend
            total += log_slope
        self.moves.add_image(state, 0, 1, z, 0)
        return total

    cdef void backward(self, double* descent, double* state) noexcept nogil:
        cdef Py_ssize_t n = self.n_bounds, j
        memset(state, 0, n * sizeof(double))
        self.moves.add_back(descent, 0, 1, state, 0)
        for j in range(n):
            state[j] = state[j] * state[n + j] + state[2 * n + j]
        self.forms.add_back(state, 0, 1, descent, 0)
