# The regularised horseshoe: coefficient j has precision scale[j]^-2 + slab[j]^-2, and
# each scale is half-Cauchy about tau.

cdef enum:
    N_GLOBAL_MOVES = 4  # for each sweep, which costs about twenty of them


# A proposal for a scale: its prior or, with this chance, a half-Cauchy this wide.
cdef struct Mixture:
    double chance, width


cdef class HorseshoeChain(SweepChain):
    cdef double* scale
    cdef double* held  # the squares of the scales that stay while tau moves
    cdef Py_ssize_t n_held
    cdef unsigned char[::1] follows
    cdef double tau, tau_scale, stiffness

    def __init__(self, Directions target, generators, stop, setting):
        super().__init__(target, generators, stop, setting)
        self.scale, self.held = self.allocate(self.m), self.allocate(self.m)
        self.follows = np.zeros(self.m, np.uint8)
        self.tau_scale = setting.global_scale
        self.tau = self.tau_scale * self.sigma * exp(self.normal())
        cdef Py_ssize_t j
        for j in range(self.first, self.m):
            self.set_scale(j, self.tau)

    cdef inline double precision_at(self, Py_ssize_t j, double scale) noexcept nogil:
        return 1 / (scale * scale) + self.slab_precision[j]

    cdef inline void set_scale(self, Py_ssize_t j, double scale) noexcept nogil:
        self.scale[j], self.precision[j] = scale, self.precision_at(j, scale)

    cdef bint is_large(self, Py_ssize_t j) noexcept nogil:
        return self.information(j) * self.scale[j] ** 2 > 1

    cdef double trade_scales(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        cdef double scale = self.scale[j]
        cdef double before = self.precision[j] * self.precision[k]
        self.set_scale(j, self.scale[k])
        self.set_scale(k, scale)
        return log(self.precision[j] * self.precision[k] / before) / 2

    cdef inline Mixture mixture(
        self, Py_ssize_t j, Local at, double value
    ) noexcept nogil:
        cdef Normal wide = self.conditional(at, value, self.slab_precision[j])
        cdef double width = sqrt(wide.mean**2 + 1 / wide.precision + self.tau**2)
        if self.blind:
            return Mixture(0.5, width)
        cdef double against = width * exp(-wide.mean * wide.mean * wide.precision / 2)
        return Mixture(SUREST * self.tau / (self.tau + against), width)

    cdef inline double excess(self, Mixture law, double scale) noexcept nogil:
        """The proposal's density over the prior's."""
        cdef double square = scale * scale
        return 1 - law.chance + law.chance * (
            law.width * (self.tau * self.tau + square)
            / (self.tau * (law.width * law.width + square))
        )

    cdef bint jump(self, Py_ssize_t j, Local here) noexcept nogil:
        cdef double old = self.beta[j], old_precision = self.precision[j]
        cdef Mixture forth = self.mixture(j, here, old)
        cdef double scale = forth.width if self.uniform() < forth.chance else self.tau
        cdef double across = self.normal()
        scale *= fabs(across / self.normal())
        cdef double precision = self.precision_at(j, scale), noise = self.normal()
        cdef Normal out = self.conditional(here, old, precision)
        cdef double new = out.mean + noise / sqrt(out.precision)

        cdef Local there = self.attempt(new - old)
        cdef Mixture back = forth if self.linear and not self.start_lean else (
            self.mixture(j, there, new)
        )
        cdef Normal home = self.conditional(there, new, old_precision)
        cdef double ratio = exp(-there.rise + (
            old * old * old_precision - new * new * precision
            + noise * noise - (old - home.mean) ** 2 * home.precision
        ) / 2)
        ratio *= sqrt(precision / out.precision * home.precision / old_precision)
        ratio *= self.excess(back, self.scale[j]) / self.excess(forth, scale)
        if not self.uniform() < ratio:
            return False
        self.move(new - old)
        self.beta[j], self.scale[j], self.precision[j] = new, scale, precision
        return True

    cdef double energy(self, Line line, double t) noexcept nogil:
        cdef double tau = self.tau, total
        cdef Py_ssize_t i
        if line == COEFFICIENT:
            return SweepChain.energy(self, line, t)
        if line == LOG_SIGMA:
            total = SweepChain.energy(self, line, t) + t
            return total + log1p((tau / (self.tau_scale * self.sigma * exp(t))) ** 2)
        tau *= exp(t)
        total = log1p((tau / (self.tau_scale * self.sigma)) ** 2)
        if line == LOG_STRETCH:
            total -= t + self.log_slab_ratios(exp(2 * t)) / 2
        else:
            total -= (self.n_held + 1) * t
            for i in range(self.n_held):
                total += log(tau * tau + self.held[i])
        total += self.stiffness * exp(2 * t)
        return total + (self.attempt(expm1(t)).rise if t else 0)

    cdef double log_slab_ratios(self, double square) noexcept nogil:
        """The sum of log(1 + square * scale^2 / slab^2)."""
        cdef double total = 0, product = 1
        cdef Py_ssize_t j
        for j in range(self.first, self.m):
            product *= 1 + square * self.scale[j] ** 2 * self.slab_precision[j]
            if product > 1e100:
                total, product = total + log(product), 1
        return min(total + log(product), 1e10)  # an overflow must not lower the energy

    cdef inline bint passes(self, double pull, double ratio) noexcept nogil:
        """True with chance exp(-pull) / sqrt(1 + ratio), mostly with no logarithm."""
        cdef double room = 2 * (self.exponential() - pull)
        return room > ratio or room > log1p(ratio)

    cdef void draw_tau(self) noexcept nogil:
        """Small coefficients and their scales stretch with tau, and large ones stay.

        Which are small is drawn, with a chance that leaves their share of tau's
        potential a multiple of tau^2.
        """
        cdef double square, pull, slab
        cdef Py_ssize_t j
        self.n_held, self.stiffness = 0, 0
        for j in range(self.first, self.m):
            square, slab = self.scale[j] ** 2, self.slab_precision[j]
            pull = square * self.information(j) / 2
            self.follows[j] = self.passes(pull, square * slab)
            if self.follows[j]:
                self.stiffness += pull
            else:
                self.held[self.n_held] = square
                self.n_held += 1
        self.stretch(LOG_GLOBAL_SCALE, 2 / sqrt(self.n_held + 1))

    cdef void stretch_all(self) noexcept nogil:
        """Where the outcomes are nearly separated, the size of the whole predictor is
        loose, and no one column can change it."""
        cdef Py_ssize_t j
        self.stiffness = 0
        for j in range(self.first, self.m):
            self.follows[j] = True
        self.stretch(LOG_STRETCH, 0.5)

    cdef void stretch(self, Line line, double width) noexcept nogil:
        """Multiply tau, and each coefficient that follows and its scale, by a draw."""
        cdef double lean = 0, t, stretch
        cdef Py_ssize_t j
        # Their part of the predictor is what the few others leave of it.
        for j in range(self.predictor.data.n):
            self.combination[j] = self.predictor.eta[j] - self.predictor.data.offset[j]
        for j in range(self.m):
            if self.follows[j]:
                self.stiffness += self.beta[j] ** 2 * self.slab_precision[j] / 2
                lean += self.lean[j] * self.beta[j]
            else:
                self.predictor.select(j)
                self.predictor.add(-self.beta[j], self.combination)
        self.predictor.aim(self.combination)
        self.look(lean)
        t = self.slice(line, width)
        if t == 0:
            return
        self.move(expm1(t))
        stretch = exp(t)
        self.tau *= stretch
        for j in range(self.first, self.m):
            if self.follows[j]:
                self.beta[j] *= stretch
                self.set_scale(j, self.scale[j] * stretch)

    cdef void move_globals(self, Py_ssize_t n_moves) noexcept nogil:
        cdef Py_ssize_t _
        for _ in range(n_moves):
            self.draw_tau()
            self.draw_sigma()
        if not self.linear:
            self.stretch_all()

    cdef void interlude(self) noexcept nogil:
        SweepChain.interlude(self)
        self.move_globals(1 if self.linear else N_GLOBAL_MOVES)

    cdef void update(self) noexcept nogil:
        self.sweep()
        self.move_globals(N_GLOBAL_MOVES)
        self.x[self.d - 1] = self.tau
