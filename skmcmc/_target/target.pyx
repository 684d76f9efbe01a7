"""What a sampler sees."""

from libc.math cimport INFINITY


cdef class Target:
    """A density exp(-U), with U = U0 + the remainders of the `light` rows, if any.

    whitened: whether it is near N(0, I), so that samplers may lean on that.
    skewed: whether to expect it to be far from Gaussian all the same.
    frame: the map from x to the user's parameters.
    starts: a point for each chain, or None to start from N(0, I).
    n_exact_rows, n_guide_rows: what `potential` and `force` read.
    """

    cdef void potential(self, const double* x, Py_ssize_t n_chains, double* work,
                        double* out) noexcept nogil:
        """U0 at each chain's x, exactly, up to a constant."""

    cdef void force(self, const double* x, Py_ssize_t n_chains, double* work,
                    double* out) noexcept nogil:
        """Roughly x - grad U, the force that N(0, I) leaves out, at each chain's x.

        It is a fixed function of x, which is all that an exact accept step needs.
        """

    def probe(self):
        """A Probe for one chain."""
        raise NotImplementedError

    def hessian_bounds(self):
        """Symmetric matrices with floor <= Hessian of U0 <= floor + excess."""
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
