"""The proposals of the Metropolis random walk and of MALA."""

from libc.math cimport sqrt
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport add_scaled, dot
from ._metropolis cimport MetropolisChains


cdef class WalkChains(MetropolisChains):
    """x' ~ N(x, h I)."""

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, k
        memcpy(self.proposal, self.x, self.n_chains * d * sizeof(double))
        for k in range(self.n_chains):
            random_standard_normal_fill(self.rng[k], d, self.work)
            add_scaled(self.proposal + k * d, self.work, d, sqrt(self.step_size))


cdef class MALAChains(MetropolisChains):
    """x' ~ N(x - h grad U(x), 2 h I), with the Target's rough gradient."""

    cdef double* mean  # of the proposal from x,
    cdef double* mean_back  # and of that from x'

    def __init__(self, *settings):
        super().__init__(*settings)
        self.mean = self.allocate(self.n_chains * self.d)
        self.mean_back = self.allocate(self.n_chains * self.d)

    cdef void descend(self, const double* x, double* out) noexcept nogil:
        cdef Py_ssize_t k
        self.target.force(x, self.n_chains, self.work, out)
        for k in range(self.n_chains * self.d):
            out[k] = x[k] + self.step_size * (out[k] - x[k])
        self.count_forces(1)

    cdef void prepare(self) noexcept nogil:
        MetropolisChains.prepare(self)
        self.descend(self.x, self.mean)

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, k, j
        cdef double* gap = self.work
        memcpy(self.proposal, self.mean, self.n_chains * d * sizeof(double))
        for k in range(self.n_chains):
            random_standard_normal_fill(self.rng[k], d, gap)
            add_scaled(self.proposal + k * d, gap, d, sqrt(2 * self.step_size))
            self.log_ratio[k] = 0.5 * dot(gap, gap, d)
        self.descend(self.proposal, self.mean_back)
        for k in range(self.n_chains):
            for j in range(d):
                gap[j] = self.x[k * d + j] - self.mean_back[k * d + j]
            self.log_ratio[k] -= dot(gap, gap, d) / (4 * self.step_size)

    cdef void accepted(self, Py_ssize_t k) noexcept nogil:
        memcpy(self.mean + k * self.d, self.mean_back + k * self.d,
               self.d * sizeof(double))
