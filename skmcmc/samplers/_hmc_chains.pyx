"""Split HMC's trajectories, for several chains in lockstep."""

from libc.math cimport M_PI, cos, sin
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._target.target cimport Target
from ._integrator cimport dot, kick, rotate
from ._metropolis cimport MetropolisChains


cdef class HMCChains(MetropolisChains):
    """Each step is half a rotation, a kick, and half a rotation.

    A quarter turn in all gives an independent draw from N(0, I). With no steps that
    is the whole proposal.
    """

    cdef public Py_ssize_t n_steps
    cdef public double turn, jitter, short_share
    cdef double* velocity
    cdef double* force
    cdef double* angle
    cdef double* cosine
    cdef double* sine

    def __init__(self, Target target, generators, stop):
        super().__init__(target, generators, stop)
        self.velocity = self.allocate(self.n_chains * self.d)
        self.force = self.allocate(self.n_chains * self.d)
        self.angle = self.allocate(self.n_chains)
        self.cosine = self.allocate(self.n_chains)
        self.sine = self.allocate(self.n_chains)

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, n_chains = self.n_chains, k, step
        cdef double* x = self.proposal
        cdef double* v = self.velocity
        cdef double u, c, s
        memcpy(x, self.x, n_chains * d * sizeof(double))
        for k in range(n_chains):
            random_standard_normal_fill(self.rng[k], d, v + k * d)
            self.log_ratio[k] = 0.5 * dot(v + k * d, v + k * d, d)
            u = self.rng[k].next_double(self.rng[k].state)
            if u < self.short_share:
                u = (u / self.short_share) ** 2
            else:
                u = 1 + self.jitter * (2 * u - 1)
            self.angle[k] = self.turn * u * M_PI / 2 / max(self.n_steps, 1)
            u = self.angle[k] / 2 if self.n_steps else self.angle[k]
            self.cosine[k], self.sine[k] = cos(u), sin(u)
            rotate(x + k * d, v + k * d, d, self.cosine[k], self.sine[k])

        for step in range(self.n_steps):
            if self.halted():
                break
            self.target.force(x, n_chains, self.work, self.force)
            for k in range(n_chains):
                kick(v + k * d, self.force + k * d, d, self.angle[k])
                c, s = self.cosine[k], self.sine[k]
                if step + 1 < self.n_steps:
                    c, s = c * c - s * s, 2 * c * s
                rotate(x + k * d, v + k * d, d, c, s)

        for k in range(n_chains):
            self.log_ratio[k] -= 0.5 * dot(v + k * d, v + k * d, d)
            self.count[k].n_gradients += self.n_steps
            self.count[k].rows_touched += self.n_steps * self.target.guide.n_rows
