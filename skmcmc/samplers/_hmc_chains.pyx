"""Split HMC's trajectories, for several chains in lockstep."""

from libc.math cimport M_PI, cos, sin
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._target.target cimport Target
from ._integrator cimport dot, kick, rotate
from ._metropolis cimport MetropolisChains

# A quarter turn gives an independent draw from N(0, I). A little more makes up for
# rejections and for skew, which both leave a draw near the last.
cdef double TURN = 1.15 * M_PI / 2
cdef double JITTER = 0.1
cdef double SHORT_SHARE = 0.02  # of trajectories are short, to free a chain that sticks
cdef double WALL = 2.5  # an inward kick larger than this is a bounce instead


cdef inline void push(
    const double* x, double* v, const double* force, Py_ssize_t d, double time
) noexcept nogil:
    cdef double strength = dot(force, force, d)
    if strength * time * time > WALL * WALL and dot(force, x, d) < 0:
        time = -2 * dot(v, force, d) / strength
    kick(v, force, d, time)


cdef class HMCChains(MetropolisChains):
    """Each step is half a rotation, a kick, and half a rotation.

    With no steps, the proposal is one rotation. A kick too large for the step, as at
    the steep wall that a separated row makes, would only be rejected; the velocity is
    reflected there instead. That choice depends on position alone, so the trajectory
    stays reversible and keeps volume.
    """

    cdef public Py_ssize_t n_steps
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
            if u < SHORT_SHARE:
                u = (u / SHORT_SHARE) ** 3
            else:
                u = 1 + JITTER * (2 * u - 1)
            self.angle[k] = TURN * u / max(self.n_steps, 1)
            u = self.angle[k] / 2 if self.n_steps else self.angle[k]
            self.cosine[k], self.sine[k] = cos(u), sin(u)
            rotate(x + k * d, v + k * d, d, self.cosine[k], self.sine[k])

        for step in range(self.n_steps):
            if self.halted():
                break
            self.target.force(x, n_chains, self.work, self.force)
            for k in range(n_chains):
                push(x + k * d, v + k * d, self.force + k * d, d, self.angle[k])
                c, s = self.cosine[k], self.sine[k]
                if step + 1 < self.n_steps:
                    c, s = c * c - s * s, 2 * c * s
                rotate(x + k * d, v + k * d, d, c, s)

        for k in range(n_chains):
            self.log_ratio[k] -= 0.5 * dot(v + k * d, v + k * d, d)
            self.count[k].n_gradients += self.n_steps
            self.count[k].rows_touched += self.n_steps * self.target.guide.n_rows
