"""The multinomial No-U-Turn sampler, on HMC's steps."""

from libc.math cimport exp, fabs, log1p
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport dot
from .._target.target cimport Target
from ._chains cimport Chains
from ._integrator cimport Drift, drift, drift_for, kick

cdef double DIVERGENT_ENERGY = 1000

# A stretch of trajectory, with the states at its ends. `pick` is the position that it
# offers.
cdef struct Tree:
    double* first
    double* last
    double* pick
    double potential, log_weight


cdef class NUTSChain(Chains):
    """One chain. A state is position and velocity, side by side.

    The trajectory's states are 2^stride steps apart, and only they need the potential.
    """

    cdef public int stride
    cdef Drift half
    cdef int max_depth
    cdef Tree* trees
    cdef double* ends[2]
    cdef double* force
    cdef double* gap
    cdef double start_energy, time, accepted
    cdef Py_ssize_t n_leaves

    def __init__(self, Target target, generators, stop, int max_depth):
        super().__init__(target, generators, stop)
        cdef int k
        self.max_depth = max_depth
        self.ends[0] = self.allocate(2 * self.d)
        self.ends[1] = self.allocate(2 * self.d)
        self.force, self.gap = self.allocate(self.d), self.allocate(self.d)
        # trees[0] is the whole trajectory, and trees[1] its newest doubling.
        self.trees = <Tree*>self.allocate((max_depth + 1) * sizeof(Tree))
        for k in range(max_depth + 1):
            self.trees[k].first = self.allocate(2 * self.d)
            self.trees[k].last = self.allocate(2 * self.d)
            self.trees[k].pick = self.allocate(self.d)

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

        for depth in range(self.max_depth - self.stride):
            forward = self.uniform() < 0.5
            self.time = step if forward else -step
            self.half = drift_for(self.time / 2, self.target.whitened)
            if forward != was_forward:
                whole.first, whole.last = whole.last, whole.first
                was_forward = forward
            if not self.grow(self.trees + 1, self.ends[forward], depth):
                break
            if not self.join(whole, self.trees + 1, True):
                break

        memcpy(self.x, whole.pick, d * sizeof(double))
        self.count.n_proposals += 1
        self.count.n_accepted += self.accepted / max(self.n_leaves, 1)

    cdef void plant(self, Tree* tree, const double* state,
                    double log_weight) noexcept nogil:
        """Make a tree of one state."""
        cdef Py_ssize_t size = self.d * sizeof(double)
        memcpy(tree.pick, state, size)
        memcpy(tree.first, state, 2 * size)
        memcpy(tree.last, state, 2 * size)
        tree.log_weight = log_weight

    cdef bint leaf(self, Tree* tree, double* state) noexcept nogil:
        """Go on to the next state. False if it diverges."""
        cdef Py_ssize_t d = self.d, n_left
        cdef double* v = state + d
        cdef double kinetic, error = 0
        self.n_leaves += 1
        for n_left in reversed(range(1 << self.stride)):
            drift(state, v, d, self.half)
            self.target.force(state, 1, self.work, self.force)
            kick(state, v, self.force, d, self.time, self.half.split)
            drift(state, v, d, self.half)
            self.count_forces(1)
            kinetic = 0.5 * dot(v, v, d)
            # One that may be diverging is looked at, before it flies any further.
            if n_left and kinetic < DIVERGENT_ENERGY + d:
                continue
            self.target.potential(state, 1, self.work, &tree.potential)
            self.count.rows_touched += self.target.n_exact_rows
            error = tree.potential + kinetic - self.start_energy
            if not error < DIVERGENT_ENERGY:
                self.count.divergences += 1
                return False
        self.accepted += exp(-max(error, 0))
        self.plant(tree, state, -error)
        return not self.halted()

    cdef bint grow(self, Tree* tree, double* state, int depth) noexcept nogil:
        """Add 2^depth states. False if any part of them turns back or diverges."""
        if depth == 0:
            return self.leaf(tree, state)
        return (
            self.grow(tree, state, depth - 1)
            and self.grow(tree + 1, state, depth - 1)
            and self.join(tree, tree + 1, False)
        )

    cdef bint join(self, Tree* old, Tree* new, bint favour_new) noexcept nogil:
        """Append `new` to `old`, choosing between their picks. False on a U-turn."""
        cdef double joint = max(old.log_weight, new.log_weight) + log1p(
            exp(-fabs(old.log_weight - new.log_weight))
        )
        cdef double rival = old.log_weight if favour_new else joint
        if self.uniform() < exp(new.log_weight - rival):
            old.pick, new.pick = new.pick, old.pick
            old.potential = new.potential
        old.log_weight = joint

        # The whole, and each half with the first state of the other.
        cdef bint onward = (
            self.heads_on(old.first, new.last)
            and self.heads_on(old.first, new.first)
            and self.heads_on(old.last, new.last)
        )
        old.last, new.last = new.last, old.last
        return onward

    cdef bint heads_on(self, const double* first, const double* last) noexcept nogil:
        """Whether both states' velocities still point from the one to the other."""
        cdef Py_ssize_t d = self.d, j
        for j in range(d):
            self.gap[j] = (last[j] - first[j]) * self.time
        return dot(first + d, self.gap, d) > 0 and dot(last + d, self.gap, d) > 0
