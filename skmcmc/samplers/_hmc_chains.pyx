"""HMC's trajectories, for several chains in lockstep."""

from libc.math cimport M_PI
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport dot
from .._target.target cimport Target
from ._integrator cimport Drift, drift, drift_for, kick, twice
from ._metropolis cimport MetropolisChains

# A quarter turn gives an independent draw from N(0, I). A little more makes up for
# rejections and for skew, which both leave a draw near the last.
cdef double TURN = 1.15 * M_PI / 2
cdef double JITTER = 0.1
# Some trajectories are short, to free a chain that sticks in a tail.
cdef double SHORT_SHARE = 0.02
# Independent proposals alone would stick there, so every few draws one is guided.
cdef Py_ssize_t GUIDED_EVERY = 6, GUIDED_STEPS = 3
# Rows with this many entries outgrow the cache, and a pass waits for memory. So each
# chain's independent proposals share one, and few are guided.
MANY_ENTRIES = 2e6
cdef Py_ssize_t N_QUEUED = 16, QUEUED_RUN = 48


cdef class HMCChains(MetropolisChains):
    """With no `step_size`, the steps share out one turn. With no steps, the proposal
    is that turn alone."""

    cdef public Py_ssize_t n_steps
    cdef readonly bint has_queue
    cdef Py_ssize_t n_proposed, n_queued
    cdef double* queue
    cdef double* queued_potential
    cdef double* queue_work
    cdef double* velocity
    cdef double* force
    cdef double* time
    cdef Drift* half

    def __init__(self, Target target, generators, stop):
        super().__init__(target, generators, stop)
        self.velocity = self.allocate(self.n_chains * self.d)
        self.force = self.allocate(self.n_chains * self.d)
        self.time = self.allocate(self.n_chains)
        self.half = <Drift*>self.allocate(self.n_chains * sizeof(Drift))
        self.has_queue = (
            target.whitened and target.light is None
            and target.n_exact_rows * target.row_length > MANY_ENTRIES
            and target.n_exact_rows >= 100 * self.d
        )
        if self.has_queue:
            self.queue = self.allocate(N_QUEUED * self.n_chains * self.d)
            self.queued_potential = self.allocate(N_QUEUED * self.n_chains)
            self.queue_work = self.allocate(target.work_size(N_QUEUED * self.n_chains))

    cdef void transition(self) noexcept nogil:
        self.n_proposed += 1
        if self.has_queue and not self.n_steps and self.n_proposed % QUEUED_RUN:
            self.take_queued()
        else:
            MetropolisChains.transition(self)

    cdef void take_queued(self) noexcept nogil:
        """Propose draws from N(0, I), whose potentials can be found ahead of time."""
        cdef Py_ssize_t d = self.d, n_chains = self.n_chains, i, k
        cdef double* x
        cdef double* new
        if not self.n_queued:
            self.n_queued = N_QUEUED
            for i in range(N_QUEUED * n_chains):
                new = self.queue + i * d
                random_standard_normal_fill(self.rng[i % n_chains], d, new)
            self.target.potential(
                self.queue, N_QUEUED * n_chains, self.queue_work, self.queued_potential
            )
        self.n_queued -= 1
        i = self.n_queued * n_chains
        memcpy(self.proposal, self.queue + i * d, n_chains * d * sizeof(double))
        for k in range(n_chains):
            x, new = self.x + k * d, self.proposal + k * d
            self.log_ratio[k] = (dot(new, new, d) - dot(x, x, d)) / 2
            self.count[k].n_proposals += 1
            self.decide(k, self.queued_potential[i + k])

    cdef void propose(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, n_chains = self.n_chains, n_steps = self.n_steps
        cdef Py_ssize_t k, step
        cdef bint split = self.target.whitened
        cdef double* x = self.proposal
        cdef double* v = self.velocity
        cdef double u
        if n_steps == 0 and self.n_proposed % GUIDED_EVERY == 0:
            n_steps = GUIDED_STEPS
        memcpy(x, self.x, n_chains * d * sizeof(double))
        for k in range(n_chains):
            random_standard_normal_fill(self.rng[k], d, v + k * d)
            self.log_ratio[k] = 0.5 * dot(v + k * d, v + k * d, d)
            u = self.uniform(k)
            u = (u / SHORT_SHARE) ** 2 if u < SHORT_SHARE else 1 + JITTER * (2 * u - 1)
            self.time[k] = u * (self.step_size or TURN / max(n_steps, 1))
            self.half[k] = drift_for(self.time[k] / (2 if n_steps else 1), split)
            drift(x + k * d, v + k * d, d, self.half[k])

        for step in range(n_steps):
            if self.halted():
                break
            self.target.force(x, n_chains, self.work, self.force)
            for k in range(n_chains):
                kick(x + k * d, v + k * d, self.force + k * d, d, self.time[k], split)
                drift(x + k * d, v + k * d, d,
                      twice(self.half[k]) if step + 1 < n_steps else self.half[k])

        self.count_forces(n_steps)
        for k in range(n_chains):
            self.log_ratio[k] -= 0.5 * dot(v + k * d, v + k * d, d)
