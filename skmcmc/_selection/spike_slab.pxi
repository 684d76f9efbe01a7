# The spike and slab: a coefficient is 0, or with these odds N(0, slab^2).


cdef class SpikeSlabChain(SweepChain):
    cdef double odds

    def __init__(self, Directions target, generators, stop, setting):
        super().__init__(target, generators, stop, setting)
        self.odds = setting.odds
        cdef Py_ssize_t j
        for j in range(self.first, self.m):
            self.precision[j] = self.slab_precision[j]

    cdef bint is_large(self, Py_ssize_t j) noexcept nogil:
        return self.beta[j] != 0

    cdef double trade_scales(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        cdef int gained = (self.beta[k] != 0) - (self.beta[j] != 0)
        return gained * log(self.precision[j] / self.precision[k]) / 2

    cdef inline double chance(self, Py_ssize_t j, Normal law) noexcept nogil:
        """Of proposing that j be in the model."""
        if self.blind:
            return 0.5
        cdef double odds = self.odds * sqrt(self.precision[j] / law.precision)
        return SUREST * odds / (odds + exp(-law.mean * law.mean * law.precision / 2))

    cdef inline double log_weight(
        self, Py_ssize_t j, Normal law, double chance, double value
    ) noexcept nogil:
        """The log of the prior's density over the proposal's."""
        if value == 0:
            return -log1p(-chance)
        return log(self.odds * sqrt(self.precision[j] / law.precision) / chance) + (
            (value - law.mean) ** 2 * law.precision - value * value * self.precision[j]
        ) / 2

    cdef bint jump(self, Py_ssize_t j, Local here) noexcept nogil:
        cdef double old = self.beta[j], new = 0
        cdef Normal out = self.conditional(here, old, self.precision[j])
        cdef double chance = self.chance(j, out)
        if self.uniform() < chance:
            new = out.mean + self.normal() / sqrt(out.precision)
        if new == old:
            return True
        cdef Local there = self.attempt(new - old)
        cdef Normal home = self.conditional(there, new, self.precision[j])
        cdef double gain = self.log_weight(j, out, chance, new)
        gain -= self.log_weight(j, home, self.chance(j, home), old)
        if not there.rise - gain < self.exponential():
            return False
        self.move(new - old)
        self.beta[j] = new
        return True

    cdef void update(self) noexcept nogil:
        self.sweep()
