"""What every sampler's compiled side has in common."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport sqrt
from libc.string cimport memcpy
from numpy.random cimport bitgen_t
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport add_scaled, dot
from .._target.target cimport Target

from .._kernels.base import aligned_zeros

cnp.import_array()

COUNTS = (
    "n_gradients", "n_events", "rows_touched", "n_proposals", "n_accepted",
    "divergences",
)


cdef extern from *:
    ctypedef unsigned char flag "volatile unsigned char"


cdef class Chains:
    """Chains that one thread advances together, a NumPy bit generator for each.

    A subclass writes `transition`, and `prepare` if it keeps anything that depends
    on `position`. Every chain's draws must not depend on which others are with it.
    """

    def __init__(self, Target target, generators, stop):
        self.target, self.generators, self.stop = target, generators, stop
        self.n_chains, self.d = len(generators), target.n_dimensions
        self.storage = []
        self.work = self.allocate(target.work_size(self.n_chains))
        self.position = aligned_zeros((self.n_chains, self.d))
        self.x = <double*>cnp.PyArray_DATA(self.position)
        self.counts = aligned_zeros((self.n_chains, len(COUNTS)))
        self.count = <Counts*>cnp.PyArray_DATA(self.counts)
        self.rng = <bitgen_t**>self.allocate(self.n_chains)
        cdef double* force = self.allocate(self.d)
        cdef Py_ssize_t k
        for k in range(self.n_chains):
            self.rng[k] = <bitgen_t*>PyCapsule_GetPointer(
                generators[k].capsule, "BitGenerator"
            )
            if target.starts is None:
                scatter(target, self.rng[k], self.work, force, self.x + k * self.d)

    cdef double* allocate(self, Py_ssize_t size) except NULL:
        """Zeroed memory that lives as long as the chains do."""
        array = aligned_zeros((size,))
        self.storage.append(array)
        return <double*>cnp.PyArray_DATA(array)

    cdef bint halted(self) noexcept nogil:
        return self.bound_broken or self.target.failed or (<flag*>&self.stop[0])[0]

    cdef double uniform(self, Py_ssize_t k=0) noexcept nogil:
        return self.rng[k].next_double(self.rng[k].state)

    cdef void count_forces(self, Py_ssize_t n_forces) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_chains):
            self.count[k].n_gradients += n_forces
            self.count[k].rows_touched += n_forces * self.target.n_guide_rows

    cdef void prepare(self) noexcept nogil:
        """Bring what is kept up to date with `position`."""

    cdef void transition(self) noexcept nogil:
        """Move every chain on by one draw."""

    def run(self, double[:, :, ::1] out, Py_ssize_t spacing):
        """Fill out[chain, draw] with every `spacing`-th state."""
        cdef Py_ssize_t draw, k, _
        with nogil:
            self.prepare()
            for draw in range(out.shape[1]):
                for _ in range(spacing):
                    if self.halted():
                        break
                    self.transition()
                self.n_states += 1
                for k in range(self.n_chains):
                    memcpy(&out[k, draw, 0], self.x + k * self.d,
                           self.d * sizeof(double))
        if self.bound_broken:
            self.target.fail(self.target.broken_bound())
        if self.target.failed:
            raise self.target.error


cdef class ProbedChain(Chains):
    """One chain with a velocity, and exact derivatives from its own Probe."""

    def __init__(self, Target target, generators, stop):
        super().__init__(target, generators, stop)
        self.velocity = aligned_zeros((self.d,))
        self.v = <double*>cnp.PyArray_DATA(self.velocity)
        self.probe = target.probe()
        self.probe.x, self.probe.v = self.x, self.v

    cdef void tally(self) noexcept nogil:
        """Move the probe's counts to the chain's."""
        self.count.rows_touched += self.probe.rows_touched
        self.count.n_gradients += self.probe.n_gradients
        self.probe.rows_touched = self.probe.n_gradients = 0


cdef void scatter(Target target, bitgen_t* rng, double* work, double* force,
                  double* x) noexcept:
    """Start from N(0, I), but not behind steep walls, off which HMC would only bounce.

    Polyak's step along the force leaves them. Failing that, x is drawn to the anchor.
    """
    cdef Py_ssize_t d = target.n_dimensions, attempt, j
    cdef double at_origin, here, excess, strength
    target.potential(&target.origin[0], 1, work, &at_origin)
    random_standard_normal_fill(rng, d, x)
    for attempt in range(130):
        target.potential(x, 1, work, &here)
        excess = here - at_origin - d / 2.0
        if excess < 5 + min(d / 2.0, 2 * sqrt(d)):
            return
        target.force(x, 1, work, force)
        strength = dot(force, force, d)
        if attempt < 30 and excess < strength < 1e6 * d:
            add_scaled(x, force, d, excess / strength)
        else:
            for j in range(d):
                x[j] += 0.2 * (target.origin[j] - x[j])
