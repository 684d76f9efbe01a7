"""The proposals of the Metropolis random walk and of MALA."""

from libc.math cimport sqrt
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport add_scaled, dot
from .._target.target cimport Target
from ._metropolis cimport MetropolisChains


cdef inline double guess(double log_ratio, Target target) noexcept nogil:
    """Guess only where that saves reading rows, and never enough to trap a chain."""
    return min(max(log_ratio, -3), 3) if target.n_exact_rows else 0


cdef class WalkChains(MetropolisChains):
    """x' ~ N(x, h I). The guess is N(0, I)'s own ratio."""

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, k
        cdef double* x
        cdef double* new
        memcpy(self.proposal, self.x, self.n_chains * d * sizeof(double))
        for k in range(self.n_chains):
            x, new = self.x + k * d, self.proposal + k * d
            random_standard_normal_fill(self.rng[k], d, self.work)
            add_scaled(new, self.work, d, sqrt(self.step_size))
            self.guess[k] = guess((dot(x, x, d) - dot(new, new, d)) / 2, self.target)


cdef class MALAChains(MetropolisChains):
    """x' ~ N(x - h grad U(x), 2 h I), with the Target's rough gradient.

    On a whitened target the force beyond N(0, I)'s is capped. At a steep wall it would
    throw the proposal so far that the chain could neither leave nor return.
    """

    cdef double* mean  # of the proposal from x,
    cdef double* mean_back  # and of that from x'

    def __init__(self, *settings):
        super().__init__(*settings)
        self.mean = self.allocate(self.n_chains * self.d)
        self.mean_back = self.allocate(self.n_chains * self.d)

    cdef void descend(self, const double* x, double* out) noexcept nogil:
        cdef Py_ssize_t d = self.d, k, j
        cdef double h = self.step_size, size, share = 1
        cdef double most = (1.2 + 0.3 * sqrt(d)) / sqrt(h)
        self.target.force(x, self.n_chains, self.work, out)
        for k from 0 <= k < self.n_chains * d by d:
            if self.target.whitened:
                size = sqrt(dot(out + k, out + k, d))
                share = most / size if size > most else 1
            for j in range(k, k + d):
                out[j] = x[j] + h * (share * out[j] - x[j])
        self.count_forces(1)

    cdef void prepare(self) noexcept nogil:
        MetropolisChains.prepare(self)
        self.descend(self.x, self.mean)

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, k, j
        cdef double* noise = self.work
        cdef double back, rise
        memcpy(self.proposal, self.mean, self.n_chains * d * sizeof(double))
        for k in range(self.n_chains):
            random_standard_normal_fill(self.rng[k], d, noise)
            add_scaled(self.proposal + k * d, noise, d, sqrt(2 * self.step_size))
            self.log_ratio[k] = 0.5 * dot(noise, noise, d)
        self.descend(self.proposal, self.mean_back)
        for k in range(self.n_chains):
            back = rise = 0
            for j in range(k * d, k * d + d):
                back += (self.x[j] - self.mean_back[j]) ** 2
                # The trapezium rule for U(x') - U(x), times 2 h.
                rise += (self.proposal[j] - self.x[j]) * (
                    self.x[j] - self.mean[j] + self.proposal[j] - self.mean_back[j]
                )
            self.log_ratio[k] -= back / (4 * self.step_size)
            self.guess[k] = guess(
                self.log_ratio[k] - rise / (2 * self.step_size), self.target
            )

    cdef void accepted(self, Py_ssize_t k) noexcept nogil:
        memcpy(self.mean + k * self.d, self.mean_back + k * self.d,
               self.d * sizeof(double))
