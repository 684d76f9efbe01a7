# What the priors share: moves of one coefficient, of the intercept and of sigma.

cdef enum:
    MAX_SHRINKS = 200
    RESET_EVERY = 8  # transitions; it keeps rounding from building up in the predictor

# What a slice move changes.
cdef enum Line:
    COEFFICIENT, LOG_SIGMA, LOG_GLOBAL_SCALE, LOG_STRETCH

# No proposal is surer than this of a large coefficient. Otherwise a poor quadratic
# could make the way back so unlikely that no jump from 0 were accepted.
cdef double SUREST = 0.9
# The share of proposals that ignore the quadratic, where it is not exact. They reach
# the plateau of a column that separates the outcomes, far beyond its quadratic.
cdef double BLIND = 0.2
cdef double SLIDES = 0.25  # the share of large coefficients that get a slice move too


cdef struct Normal:
    double mean, precision


cdef class Factor:
    """One record of a prior's table, with its bounds."""

    cdef Penalty penalty
    cdef double lower, upper
    cdef double work[3]

    def __init__(self, table):
        self.penalty = Penalty(table, None, np.zeros(1))
        self.lower, self.upper = table["lower"][0], table["upper"][0]

    cdef double potential(self, double value) noexcept nogil:
        cdef double total = 0
        if not self.lower <= value <= self.upper:
            return INFINITY
        self.penalty.add(&value, 1, self.work, &total, NULL)
        return total

    cdef double slope(self, double value) noexcept nogil:
        cdef double force = 0
        self.penalty.add(&value, 1, self.work, NULL, &force)
        return -force


cdef class SweepChain(Chains):
    """One chain, at `beta` along the directions, of which the `first` are intercepts.

    The intercept's prior is on `level`, which is lean @ beta. A subclass says how a
    coefficient's prior variance is proposed. `position` is only written.
    """

    cdef Predictor predictor
    cdef Factor level_prior, sigma_prior
    cdef Py_ssize_t first, m, j, n_transitions
    cdef bint linear, blind
    cdef public bint shuffled
    cdef public Py_ssize_t stride  # the columns between interludes
    cdef public Py_ssize_t[::1] favourites
    cdef Py_ssize_t[::1] order
    cdef const double[::1] lean, slab_precision, squares
    cdef const Py_ssize_t[:, ::1] pairs
    cdef const double[::1] pair_signs
    cdef double* beta
    cdef double* precision  # of each coefficient's prior, given its scale
    cdef double* combination
    cdef double level, level_curvature, sigma, typical_curvature, n_observations
    cdef double sum_of_squares
    cdef Local start  # along the selected line
    cdef double start_lean

    def __init__(self, Directions target, generators, stop, setting):
        super().__init__(target, generators, stop)
        arrays = target.arrays
        self.predictor, self.linear = target.predictor(), arrays.likelihood is None
        self.lean, self.squares = arrays.lean, arrays.squares
        self.slab_precision = setting.slab ** -2
        self.first, self.m = len(setting.intercept), len(arrays.lean)
        self.order = np.arange(self.first, self.m)
        self.stride, self.favourites = self.m + 1, np.empty(0, np.intp)
        self.beta, self.precision = self.allocate(self.m), self.allocate(self.m)
        self.combination = self.predictor.allocate()
        self.n_observations = setting.n_observations
        self.typical_curvature = setting.typical_curvature
        self.level_curvature, self.sigma = setting.level_curvature, 1
        self.pair_with(np.empty((0, 2), np.intp), np.empty(0))
        if self.first:
            self.level_prior, self.beta[0] = Factor(setting.intercept), setting.start
        if self.linear:
            self.sigma_prior, self.sigma = Factor(setting.sigma), setting.sigma["at"][0]
            self.predictor.precision = self.sigma ** -2
        self.level = self.beta[0]

    def pair_with(self, pairs, signs):
        """Let these columns trade places; `signs` are those of their correlations."""
        self.pairs, self.pair_signs = pairs, signs

    cdef double normal(self) noexcept nogil:
        return random_standard_normal(self.rng[0])

    cdef double exponential(self) noexcept nogil:
        return random_standard_exponential(self.rng[0])

    cdef double information(self, Py_ssize_t j) noexcept nogil:
        """A guess at the data's precision for j that depends on no coefficient."""
        return self.squares[j] * self.typical_curvature * self.predictor.precision

    cdef Local look(self, double lean) noexcept nogil:
        """Start on the selected line, and give the derivatives there of the loss plus
        the intercept's potential."""
        self.start, self.start_lean = self.predictor.here(), lean
        return self.with_level(self.start, 0)

    cdef Local attempt(self, double step) noexcept nogil:
        cdef Local found = self.start
        if self.linear:
            found.rise = step * (found.slope + step * found.curvature / 2)
            found.slope += step * found.curvature
        else:
            found = self.predictor.attempt(step)
        return self.with_level(found, step)

    cdef Local with_level(self, Local found, double step) noexcept nogil:
        cdef double lean = self.start_lean, level = self.level + lean * step
        if lean:
            if step:
                found.rise += self.level_prior.potential(level)
                found.rise -= self.level_prior.potential(self.level)
            found.slope += lean * self.level_prior.slope(level)
            found.curvature += lean * lean * self.level_curvature
        return found

    cdef void move(self, double step) noexcept nogil:
        """Take the step last attempted."""
        self.predictor.move(step)
        self.level += self.start_lean * step

    cdef double energy(self, Line line, double t) noexcept nogil:
        """Minus the log density, t along a line from the present state."""
        cdef double value
        if line == COEFFICIENT:
            value = self.beta[self.j] + t
            value *= value * self.precision[self.j] / 2
            return value + (self.attempt(t).rise if t else 0)
        value = self.sigma * exp(t)
        return (
            self.sigma_prior.potential(value) + (self.n_observations - 1) * t
            + self.sum_of_squares / (2 * value * value)
        )

    cdef double slice(self, Line line, double width) noexcept nogil:
        """A step by slice sampling; unless it is 0, it was the last one attempted.

        The interval only shrinks. Its width has a heavy tail, to cross any distance.
        """
        cdef double height = self.energy(line, 0) + self.exponential(), low, high, t
        cdef Py_ssize_t _
        width /= (1 - self.uniform()) ** 2
        low = -width * self.uniform()
        high = low + width
        for _ in range(MAX_SHRINKS):
            t = low + (high - low) * self.uniform()
            if self.energy(line, t) < height:
                return t
            if t < 0:
                low = t
            else:
                high = t
        return 0

    cdef void slide(self, Py_ssize_t j) noexcept nogil:
        """Move a coefficient with its scale held, leaning on no quadratic."""
        cdef double lean = self.lean[j]
        self.j = j
        self.predictor.select(j)
        self.look(lean)
        cdef double step = self.slice(COEFFICIENT, 4 / sqrt(
            self.information(j) + self.precision[j] + lean * lean * self.level_curvature
        ))
        if step:
            self.move(step)
            self.beta[j] += step

    cdef Normal conditional(
        self, Local at, double value, double prior_precision
    ) noexcept nogil:
        """A coefficient's law, were the loss the quadratic found at `value`."""
        cdef double precision = at.curvature + prior_precision
        if self.blind:
            return Normal(0, prior_precision)
        return Normal((at.curvature * value - at.slope) / precision, precision)

    cdef bint is_large(self, Py_ssize_t j) noexcept nogil:
        """Whether the data say more than the prior does, by j's scale alone."""

    cdef bint jump(self, Py_ssize_t j, Local here) noexcept nogil:
        """Propose a scale and a value for j, and say whether they were accepted."""

    cdef double trade_scales(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        """Exchange two scales, and return the log of the prior's normalisers' ratio."""

    cdef void trade(self, Py_ssize_t j, Py_ssize_t k, double sign) noexcept nogil:
        """Propose that two similar columns exchange coefficients and scales."""
        cdef double step = sign * self.beta[k] - self.beta[j]
        if step == 0:
            return
        memset(self.combination, 0, self.predictor.data.n * sizeof(double))
        self.predictor.select(j)
        self.predictor.add(1, self.combination)
        self.predictor.select(k)
        self.predictor.add(-sign, self.combination)
        self.predictor.aim(self.combination)
        self.look(self.lean[j] - sign * self.lean[k])
        cdef double own = self.beta[j] ** 2 / 2, other = self.beta[k] ** 2 / 2
        cdef double gain = own * self.precision[j] + other * self.precision[k]
        gain += self.trade_scales(j, k)
        gain -= other * self.precision[j] + own * self.precision[k]
        if self.attempt(step).rise - gain < self.exponential():
            self.move(step)
            self.beta[j], self.beta[k] = sign * self.beta[k], sign * self.beta[j]
        else:
            self.trade_scales(j, k)

    cdef void visit(self, Py_ssize_t j) noexcept nogil:
        self.blind = not self.linear and self.uniform() < BLIND
        self.predictor.select(j)
        self.count.n_proposals += 1
        self.count.n_accepted += self.jump(j, self.look(self.lean[j]))
        if not self.linear and self.is_large(j) and self.uniform() < SLIDES:
            self.slide(j)

    cdef void interlude(self) noexcept nogil:
        """The few columns that matter mix slowest, and cost little to visit again."""
        cdef Py_ssize_t i
        for i in range(self.favourites.shape[0]):
            self.visit(self.favourites[i])

    cdef void sweep(self) noexcept nogil:
        cdef Py_ssize_t n = self.m - self.first, i, j
        for i in range(n):
            if self.halted():
                return
            if self.shuffled:
                j = i + <Py_ssize_t>(self.uniform() * (n - i))
                self.order[i], self.order[j] = self.order[j], self.order[i]
            self.visit(self.order[i] if self.shuffled else self.first + i)
            if (i + 1) % self.stride == 0:
                self.interlude()
        for i in range(self.pairs.shape[0]):
            # Always taken, an exchange of equal columns would be periodic.
            if self.uniform() < 0.5:
                self.trade(self.pairs[i, 0], self.pairs[i, 1], self.pair_signs[i])
        if self.first:
            self.slide(0)

    cdef void draw_sigma(self) noexcept nogil:
        if self.linear and self.sigma_prior.lower < self.sigma_prior.upper:
            self.predictor.aim(self.predictor.eta)
            self.sum_of_squares = self.predictor.squares
            self.sigma *= exp(self.slice(LOG_SIGMA, 3 / sqrt(self.n_observations + 1)))
            self.predictor.precision = self.sigma ** -2

    cdef void update(self) noexcept nogil:
        """The prior's own moves."""

    cdef void transition(self) noexcept nogil:
        if self.n_transitions % RESET_EVERY:
            self.predictor.refresh()
        else:
            self.predictor.reset(self.beta, self.m)
        self.n_transitions += 1
        self.update()
        self.draw_sigma()
        memcpy(self.x, self.beta, self.m * sizeof(double))
        if self.first:
            self.x[0] = self.level
        if self.linear:
            self.x[self.m] = self.sigma
        self.count.rows_touched = self.predictor.n_entries / self.d
