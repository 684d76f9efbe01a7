"""The Metropolis filter, exact with or without subsampling.

The subsampled form is that of Prado, Nemeth and Sherlock (2024), with second-order
control variates. docs/methods.md has the mathematics.
"""

from libc.math cimport exp, fabs, isfinite, log, sqrt
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_poisson

from .._kernels.base cimport PANEL
from .._kernels.short cimport dot
from .._target.light cimport LightStream
from .._target.target cimport Target
from ._chains cimport Chains

cdef double HOPELESS = 6


cdef inline double change_bound(
    double a, double b, double cross, double gap
) noexcept nogil:
    """M with |change| <= c M for every row, from the two points' squared lengths,
    their product, and the squared distance between them."""
    # By way of the origin. A row cannot lie along both points at once: the sum of its
    # squared products is at most the larger eigenvalue of their Gram matrix.
    cdef double eigenvalue = (a + b) / 2 + sqrt((a - b) ** 2 / 4 + cross * cross)
    cdef double around = min(a * sqrt(a) + b * sqrt(b), sqrt(max(a, b)) * eigenvalue)
    # Along the straight line, which is shorter for a small move.
    return min(around, sqrt(gap) * (a + b + cross)) / 6


cdef class MetropolisChains(Chains):
    """Chains whose subclass writes `propose`."""

    def __init__(self, Target target, generators, stop):
        super().__init__(target, generators, stop)
        cdef Py_ssize_t k
        cdef LightStream stream
        self.proposal = self.allocate(self.n_chains * self.d)
        self.log_ratio = self.allocate(self.n_chains)
        self.guess = self.allocate(self.n_chains)
        self.screened = self.allocate(self.n_chains * self.d)
        self.passed = <bint*>self.allocate(self.n_chains)
        self.potential = self.allocate(self.n_chains)
        self.proposed_potential = self.allocate(self.n_chains)
        self.ends = self.allocate(2 * self.d)
        self.stream = <void**>self.allocate(self.n_chains)
        self.streams = []
        if target.light is not None:
            for k in range(self.n_chains):
                stream = target.light.stream(generators[k], target.fail)
                self.streams.append(stream)
                self.stream[k] = <void*>stream

    cdef void propose(self) noexcept nogil:
        """Fill `proposal`, and `log_ratio` with log q(x | x') - log q(x' | x).

        `guess` may get a cheap part of the whole log ratio, which must change sign if
        x and x' are swapped. It is tested first, and most rejections then read no rows.
        """

    cdef void accepted(self, Py_ssize_t k) noexcept nogil:
        """Chain k has moved to its proposal."""

    cdef void prepare(self) noexcept nogil:
        self.target.potential(self.x, self.n_chains, self.work, self.potential)

    cdef bint passes(self, Py_ssize_t k, double log_ratio) noexcept nogil:
        """An early stage of delayed acceptance."""
        return log_ratio >= 0 or self.uniform(k) < exp(log_ratio)

    cdef void transition(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, n_passed = 0, k
        self.propose()
        for k in range(self.n_chains):
            self.count[k].n_proposals += 1
            self.passed[k] = self.passes(k, self.guess[k])
            if self.passed[k]:
                memcpy(self.screened + n_passed * d, self.proposal + k * d,
                       d * sizeof(double))
                n_passed += 1
        if n_passed:
            self.target.potential(
                self.screened, n_passed, self.work, self.proposed_potential
            )
        for k in range(self.n_chains - 1, -1, -1):
            if self.passed[k]:
                n_passed -= 1
                self.decide(k, self.proposed_potential[n_passed])

    cdef void decide(self, Py_ssize_t k, double potential) noexcept nogil:
        cdef double log_ratio = (
            self.log_ratio[k] + self.potential[k] - potential - self.guess[k]
        )
        cdef double chance, within
        self.count[k].rows_touched += self.target.n_exact_rows
        if not isfinite(log_ratio):
            return
        if self.stream[k]:
            # The part beyond +-HOPELESS first, so that a stray proposal draws no rows.
            within = min(max(log_ratio, -HOPELESS), HOPELESS)
            if not self.passes(k, log_ratio - within):
                return
            log_ratio = within + self.light_log_ratio(k, <LightStream>self.stream[k])
        chance = 1 if log_ratio >= 0 else exp(log_ratio)
        if chance > 0:
            self.count[k].n_accepted += chance
        if self.uniform(k) < chance:
            memcpy(self.x + k * self.d, self.proposal + k * self.d,
                   self.d * sizeof(double))
            self.potential[k] = potential
            self.accepted(k)

    cdef double light_log_ratio(self, Py_ssize_t k, LightStream stream) noexcept nogil:
        """The light rows' term. Every choice here is symmetric in the two points."""
        cdef Py_ssize_t d = stream.rows.size, j, n
        cdef double* here = self.ends
        cdef double* there = self.ends + d
        cdef double gap = 0
        self.target.displacement(self.x + k * self.d, self.work, here)
        self.target.displacement(self.proposal + k * self.d, self.work, there)
        for j in range(d):
            gap += (there[j] - here[j]) ** 2
        cdef double a = dot(here, here, d), b = dot(there, there, d)
        cdef double reach = change_bound(a, b, dot(here, there, d), gap)
        cdef double expected = reach * stream.rows.total
        if max(a, b) <= stream.rows.radius ** 2 and expected <= stream.rows.most_drawn:
            n = random_poisson(self.rng[k], expected)
            if n == 0:
                return 0
            self.count[k].rows_touched += n
            stream.aim(here, there)
            return self.sampled(stream, n, reach)

        self.count[k].rows_touched += stream.rows.n_rows
        return -stream.total_change(here, there)

    cdef double sampled(self, LightStream stream, Py_ssize_t n,
                        double reach) noexcept nogil:
        """The log of the product, over n drawn rows, of the kept rows' ratios."""
        cdef double change[PANEL]
        cdef double total = 0, product, limit, share
        cdef Py_ssize_t i, stop
        while n > 0:
            if stream.used == PANEL:
                stream.refill()
            stream.changes(change)
            stop = min(PANEL, stream.used + n)
            product = 1
            for i in range(stream.used, stop):
                limit = stream.bound[i] * reach
                share = fabs(change[i]) / limit
                if share > 1:
                    share = 1
                    if fabs(change[i]) - limit > stream.rounding(i):
                        self.bound_broken = True
                # A rise is always kept; a fall is kept with chance 1 - share.
                if change[i] >= 0:
                    product *= 1 - share
                elif stream.rng.next_double(stream.rng.state) >= share:
                    product /= 1 - share
            total += log(product)
            n -= stop - stream.used
            stream.used = stop
        return total
