"""What a sampler sees."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from .._kernels.short cimport dot

import numpy as np


cdef class Target:
    """A density exp(-U), with U = U0 + the remainders of the `light` rows, if any.

    whitened: whether it is near N(0, I), so that samplers may lean on that.
    skewed: whether to expect it to be far from Gaussian all the same.
    warped: whether it is seen through a nonlinear map, and so has heavier tails.
    frame: the map from x to the user's parameters.
    starts: a point for each chain, or None to start from N(0, I).
    n_exact_rows, n_guide_rows: what `potential` and `force` read.
    row_length: the entries of a dense row that would cost as much as one of those.
    """

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        """U0 at each chain's x, exactly, up to a constant."""

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        """Roughly x - grad U, the force that N(0, I) leaves out, at each chain's x.

        It is a fixed function of x, which is all that an exact accept step needs.
        """

    cdef void gradient(self, const double* x, double* work, double* out) noexcept nogil:
        """grad U0 at one x, exactly."""

    cdef void displacement(self, const double* x, double* work,
                           double* out) noexcept nogil:
        """Where x is from the anchor, in the coordinates of the light rows."""

    cpdef Py_ssize_t work_size(self, Py_ssize_t n_chains):
        """Doubles of `work` that the methods above need."""
        return 2 * self.n_dimensions

    def evaluate(self, const double[:, ::1] points, bint gradients):
        """U0, or the gradient that `force` stands for, at each point."""
        cdef Py_ssize_t n = len(points), d = self.n_dimensions
        cdef double[::1] work = np.empty(self.work_size(n)), out = np.empty(n * d)
        with nogil:
            if gradients:
                self.force(&points[0, 0], n, &work[0], &out[0])
            else:
                self.potential(&points[0, 0], n, &work[0], &out[0])
        if self.failed:
            raise self.error
        return points - np.reshape(out, (n, d)) if gradients else np.asarray(out[:n])

    def probe(self):
        """A Probe for one chain."""
        return GradientProbe(self)

    def hessian_bounds(self):
        """Symmetric matrices with floor <= Hessian of U0 <= floor + growth * excess."""
        raise NotImplementedError

    def stiffness(self):
        """How many times shorter than on N(0, I) an uncorrected step must be."""
        raise NotImplementedError

    def costs(self):
        """The predicted cost of a draw with its accept test, and of one force."""
        return 1.0, 1.0

    def queries(self):
        """Counts that the target keeps for itself."""
        return {}

    def broken_bound(self):
        """The error for a rate found above its bound."""
        return RuntimeError(
            "A rate passed its proved bound, so the draws would not be exact. "
            "This is a bug in skmcmc: please report it."
        )

    def fail(self, error):
        """Stop every chain on this target; the first error is the one raised."""
        if not self.failed:
            self.error, self.failed = error, True


cdef class Probe:
    """Exact derivatives of U0 at one chain's position x and velocity v.

    The chain points `x` and `v` at its own arrays, and reports each change to them,
    so that a probe can update what it keeps instead of starting again.
    """

    cdef void moved(self) noexcept nogil:
        """x is new."""

    cdef void turned(self) noexcept nogil:
        """v is new."""

    cdef void flipped(self, Py_ssize_t j) noexcept nogil:
        """v[j] has changed sign."""

    cdef void advanced(self, double time) noexcept nogil:
        """x has moved by time * v."""
        self.moved()

    cdef void rotated(self, double cosine, double sine) noexcept nogil:
        """(x, v) has turned through an angle."""
        self.moved()

    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        """dU0/dx[j]."""

    cdef double slope(self) noexcept nogil:
        """v . grad U0."""

    cdef void gradient(self, double* out) noexcept nogil:
        """grad U0."""

    cdef double excess_within(self, double time, bint curved) noexcept nogil:
        """A bound on v' (Hessian - floor) v over the next `time` of the flow."""
        return INFINITY

    cdef double growth(self, double* window, bint curved) noexcept nogil:
        """At least 1: the excess's multiple, for as long as `window` is set to."""
        window[0] = INFINITY
        return 1


cdef class GradientProbe(Probe):
    """Asks for the whole gradient, once for each position."""

    def __init__(self, Target target):
        self.target, self.d = target, target.n_dimensions
        self.known, self.work = np.zeros(self.d), np.zeros(target.work_size(1))

    cdef void moved(self) noexcept nogil:
        self.fresh = False

    cdef const double* current(self) noexcept nogil:
        if not self.fresh:
            self.target.gradient(self.x, &self.work[0], &self.known[0])
            self.rows_touched += self.target.n_exact_rows
            self.n_gradients += 1
            self.fresh = True
        return &self.known[0]

    cdef double partial(self, Py_ssize_t j) noexcept nogil:
        return self.current()[j]

    cdef double slope(self) noexcept nogil:
        return dot(self.v, self.current(), self.d)

    cdef void gradient(self, double* out) noexcept nogil:
        memcpy(out, self.current(), self.d * sizeof(double))
