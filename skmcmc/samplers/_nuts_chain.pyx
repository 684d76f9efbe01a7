"""The multinomial No-U-Turn sampler, on HMC's steps."""

from libc.math cimport exp, fabs, log1p
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport add_scaled, dot
from .._target.target cimport Target
from ._chains cimport Chains
from ._integrator cimport Drift, drift, drift_for, kick

cdef double DIVERGENT_ENERGY = 1000

# A stretch of trajectory. `pick` is the position that it offers.
cdef struct Tree:
    double* first_velocity
    double* last_velocity
    double* velocity_sum
    double* pick
    double potential, log_weight


cdef class NUTSChain(Chains):
    """One chain. A state is position and velocity, side by side."""

    cdef Drift half
    cdef int max_depth
    cdef Tree* trees
    cdef double* ends[2]
    cdef double* force
    cdef double start_energy, time, accepted
    cdef Py_ssize_t n_leaves

    def __init__(self, Target target, generators, stop, int max_depth):
        super().__init__(target, generators, stop)
        cdef int k
        self.max_depth = max_depth
        self.ends[0] = self.allocate(2 * self.d)
        self.ends[1] = self.allocate(2 * self.d)
        self.force = self.allocate(self.d)
        # trees[0] is the whole trajectory, and trees[1] its newest doubling.
        self.trees = <Tree*>self.allocate((max_depth + 1) * sizeof(Tree))
        for k in range(max_depth + 1):
            self.trees[k].first_velocity = self.allocate(4 * self.d)
            self.trees[k].last_velocity = self.trees[k].first_velocity + self.d
            self.trees[k].velocity_sum = self.trees[k].first_velocity + 2 * self.d
            self.trees[k].pick = self.trees[k].first_velocity + 3 * self.d

    cdef void prepare(self) noexcept nogil:
        cdef Tree* whole = self.trees
        memcpy(whole.pick, self.x, self.d * sizeof(double))
        self.target.potential(self.x, 1, self.work, &whole.potential)

    cdef void transition(self) noexcept nogil:
        cdef Py_ssize_t d = self.d
        cdef Tree* whole = self.trees
        cdef double* state = self.ends[0]
        cdef double step = self.step_size * (0.85 + 0.3 * self.uniform())
        cdef int depth, forward, was_forward = 1
        memcpy(state, whole.pick, d * sizeof(double))
        random_standard_normal_fill(self.rng[0], d, state + d)
        memcpy(self.ends[1], state, 2 * d * sizeof(double))
        self.start_energy = whole.potential + 0.5 * dot(state + d, state + d, d)
        self.plant(whole, state, 0)
        self.n_leaves, self.accepted = 0, 0

        for depth in range(self.max_depth):
            forward = self.uniform() < 0.5
            self.time = step if forward else -step
            self.half = drift_for(self.time / 2, self.target.whitened)
            if forward != was_forward:
                whole.first_velocity, whole.last_velocity = (
                    whole.last_velocity, whole.first_velocity
                )
                was_forward = forward
            if not self.grow(self.trees + 1, self.ends[forward], depth):
                break
            if not self.join(whole, self.trees + 1, True):
                break

        memcpy(self.x, whole.pick, d * sizeof(double))
        self.count.n_proposals += 1
        self.count.n_accepted += self.accepted / max(self.n_leaves, 1)
        self.count_forces(self.n_leaves)
        self.count.rows_touched += self.n_leaves * self.target.n_exact_rows

    cdef void plant(self, Tree* tree, const double* state,
                    double log_weight) noexcept nogil:
        """Make a tree of one state."""
        cdef Py_ssize_t size = self.d * sizeof(double)
        memcpy(tree.pick, state, size)
        memcpy(tree.first_velocity, state + self.d, size)
        memcpy(tree.last_velocity, state + self.d, size)
        memcpy(tree.velocity_sum, state + self.d, size)
        tree.log_weight = log_weight

    cdef bint leaf(self, Tree* tree, double* state) noexcept nogil:
        """Take one step. False if it diverges."""
        cdef Py_ssize_t d = self.d
        cdef double* v = state + d
        drift(state, v, d, self.half)
        self.target.force(state, 1, self.work, self.force)
        kick(state, v, self.force, d, self.time, self.half.split)
        drift(state, v, d, self.half)
        self.target.potential(state, 1, self.work, &tree.potential)
        self.n_leaves += 1
        cdef double error = tree.potential + 0.5 * dot(v, v, d) - self.start_energy
        if not error < DIVERGENT_ENERGY:
            self.count.divergences += 1
            return False
        self.accepted += exp(-max(error, 0))
        self.plant(tree, state, -error)
        return not self.halted()

    cdef bint grow(self, Tree* tree, double* state, int depth) noexcept nogil:
        """Take 2^depth steps. False if any part of them turns back or diverges."""
        if depth == 0:
            return self.leaf(tree, state)
        return (
            self.grow(tree, state, depth - 1)
            and self.grow(tree + 1, state, depth - 1)
            and self.join(tree, tree + 1, False)
        )

    cdef bint join(self, Tree* old, Tree* new, bint favour_new) noexcept nogil:
        """Append `new` to `old`, choosing between their picks. False on a U-turn."""
        cdef Py_ssize_t d = self.d
        cdef double joint = max(old.log_weight, new.log_weight) + log1p(
            exp(-fabs(old.log_weight - new.log_weight))
        )
        cdef double rival = old.log_weight if favour_new else joint
        if self.uniform() < exp(new.log_weight - rival):
            memcpy(old.pick, new.pick, d * sizeof(double))
            old.potential = new.potential
        old.log_weight = joint

        # The whole, and each half with the first state of the other.
        cdef bint onward = (
            heads_on(old.first_velocity, new.last_velocity, old.velocity_sum,
                     new.velocity_sum, d)
            and heads_on(old.first_velocity, new.first_velocity, old.velocity_sum,
                         new.first_velocity, d)
            and heads_on(old.last_velocity, new.last_velocity, old.last_velocity,
                         new.velocity_sum, d)
        )
        add_scaled(old.velocity_sum, new.velocity_sum, d, 1)
        memcpy(old.last_velocity, new.last_velocity, d * sizeof(double))
        return onward


cdef inline bint heads_on(
    const double* first, const double* last, const double* a, const double* b,
    Py_ssize_t d
) noexcept nogil:
    """Whether both end velocities still point along the summed velocity a + b."""
    return (
        dot(first, a, d) + dot(first, b, d) > 0
        and dot(last, a, d) + dot(last, b, d) > 0
    )
