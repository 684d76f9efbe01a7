"""Split HMC's trajectories, for several chains in lockstep."""

from libc.math cimport M_PI, cos, sin
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._target.target cimport Target
from ._integrator cimport dot, push, rotate
from ._metropolis cimport MetropolisChains

# A quarter turn gives an independent draw from N(0, I). A little more makes up for
# rejections and for skew, which both leave a draw near the last.
cdef double TURN = 1.15 * M_PI / 2
cdef double JITTER = 0.1
# Some trajectories are short, to free a chain that sticks in a tail.
cdef double SHORT_SHARE = 0.02
# Independent proposals alone would stick there, so every few draws one is guided.
cdef Py_ssize_t GUIDED_EVERY = 6, GUIDED_STEPS = 3


cdef class HMCChains(MetropolisChains):
    """Each step is half a rotation, a kick, and half a rotation.

    With no steps, the proposal is one rotation.
    """

    cdef public Py_ssize_t n_steps
    cdef Py_ssize_t n_proposed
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
        cdef Py_ssize_t n_steps = self.n_steps
        cdef double u, c, s
        self.n_proposed += 1
        if n_steps == 0 and self.n_proposed % GUIDED_EVERY == 0:
            n_steps = GUIDED_STEPS
        memcpy(x, self.x, n_chains * d * sizeof(double))
        for k in range(n_chains):
            random_standard_normal_fill(self.rng[k], d, v + k * d)
            self.log_ratio[k] = 0.5 * dot(v + k * d, v + k * d, d)
            u = self.rng[k].next_double(self.rng[k].state)
            if u < SHORT_SHARE:
                u = (u / SHORT_SHARE) ** 2
            else:
                u = 1 + JITTER * (2 * u - 1)
            self.angle[k] = TURN * u / max(n_steps, 1)
            u = self.angle[k] / 2 if n_steps else self.angle[k]
            self.cosine[k], self.sine[k] = cos(u), sin(u)
            rotate(x + k * d, v + k * d, d, self.cosine[k], self.sine[k])

        for step in range(n_steps):
            if self.halted():
                break
            self.target.force(x, n_chains, self.work, self.force)
            for k in range(n_chains):
                push(x + k * d, v + k * d, self.force + k * d, d, self.angle[k])
                c, s = self.cosine[k], self.sine[k]
                if step + 1 < n_steps:
                    c, s = c * c - s * s, 2 * c * s
                rotate(x + k * d, v + k * d, d, c, s)

        for k in range(n_chains):
            self.log_ratio[k] -= 0.5 * dot(v + k * d, v + k * d, d)
            self.count[k].n_gradients += n_steps
            self.count[k].rows_touched += n_steps * self.target.guide.n_rows
