# The sticky Zig-Zag process, for the spike and slab.

cdef double ROUNDING = 1e-7  # what a bound allows for it, as a share
cdef double MAX_HASTE = 1e4


# A coordinate that is not frozen. Its signed rate of reversal is at most `bound`, which
# grows by at most reach * pace + own in a unit of time.
cdef struct Mover:
    Py_ssize_t j
    double velocity, bound, reach, own


cdef class StickyChain(SpikeSlabChain):
    """Flows for `interval` in each transition, after a sweep if it `jumps`.

    The predictor is eta + time * drift, so an event reads one column's rows alone.
    With Q the bound on the Hessian, `pace` is the root of velocity' Q velocity.
    """

    cdef public bint jumps
    cdef public const double[::1] least_speed
    cdef public double interval
    cdef double max_curvature
    cdef Mover* movers
    cdef Py_ssize_t n_movers
    cdef unsigned char[::1] moving
    cdef double* velocity
    cdef double* thaw_rates  # cumulative
    cdef double* drift
    cdef double time, level_drift, drift_squares, most_drift_squares

    def __init__(self, Directions target, generators, stop, setting):
        super().__init__(target, generators, stop, setting)
        self.interval, self.max_curvature = 0, setting.max_curvature
        self.jumps, self.least_speed = True, np.zeros(self.m)
        self.movers = <Mover*>self.allocate(self.m * sizeof(Mover) // sizeof(double))
        self.moving = np.zeros(self.m, np.uint8)
        self.velocity, self.thaw_rates = self.allocate(self.m), self.allocate(self.m)
        self.drift = self.predictor.allocate()
        cdef Py_ssize_t j
        for j in range(self.m):
            self.velocity[j] = 1 if self.uniform() < 0.5 else -1

    cdef double stiffness(self, double squares, double lean) noexcept nogil:
        """u' Q u, for a direction with this weighted sum of squares and this lean."""
        return (
            squares * self.max_curvature * self.predictor.precision
            + lean * lean * self.level_curvature
        )

    cdef double rate(self, Py_ssize_t j) noexcept nogil:
        """The signed rate of reversal. It selects j."""
        self.predictor.select(j)
        cdef double slope = self.predictor.slope_at(self.drift, self.time)
        if self.lean[j]:
            slope += self.lean[j] * self.level_prior.slope(self.level)
        return self.velocity[j] * (slope + self.beta[j] * self.precision[j])

    cdef void accelerate(self, Py_ssize_t j, double change) noexcept nogil:
        """Add to the velocity of j, which is selected."""
        self.drift_squares += change * (
            2 * self.predictor.overlap(self.drift) + change * self.squares[j]
        )
        self.most_drift_squares = max(self.most_drift_squares, self.drift_squares)
        self.predictor.add(change, self.drift)
        if self.time:
            self.predictor.add(-change * self.time, self.predictor.eta)
        self.level_drift += change * self.lean[j]

    cdef void thaw(self, Py_ssize_t j) noexcept nogil:
        cdef double velocity = self.velocity[j]
        self.movers[self.n_movers] = Mover(
            j, velocity, self.rate(j),
            fabs(velocity) * sqrt(self.stiffness(self.squares[j], self.lean[j])),
            velocity * velocity * self.precision[j],
        )
        self.n_movers += 1
        self.moving[j] = True
        self.accelerate(j, velocity)

    cdef void freeze(self, Mover* mover) noexcept nogil:
        cdef Py_ssize_t j = mover.j
        self.predictor.select(j)
        self.accelerate(j, -mover.velocity)
        self.beta[j], self.moving[j] = 0, False
        self.n_movers -= 1
        mover[0] = self.movers[self.n_movers]

    cdef void test(self, Mover* mover, double threshold) noexcept nogil:
        """Reverse a coordinate if its rate is above the threshold."""
        cdef double rate = self.rate(mover.j)
        if not rate <= mover.bound + ROUNDING * (fabs(rate) + mover.reach):
            self.bound_broken = True
        mover.bound = rate
        self.count.n_gradients += 1.0 / self.m
        if threshold < rate:
            self.accelerate(mover.j, -2 * mover.velocity)
            mover.velocity = self.velocity[mover.j] = -mover.velocity
            mover.bound = -rate
            self.count.n_events += 1

    cdef void set_out(self) noexcept nogil:
        """Speeds depend on sigma, which the flow holds, and on nothing else."""
        cdef double speed, total = 0
        cdef Py_ssize_t j
        self.n_movers = 0
        self.time = self.level_drift = self.drift_squares = self.most_drift_squares = 0
        memset(self.drift, 0, self.predictor.data.n * sizeof(double))
        for j in range(self.m):
            speed = 1 / sqrt(
                self.information(j) + self.precision[j]
                + self.lean[j] ** 2 * self.level_curvature
            )
            speed = min(max(speed, self.least_speed[j]), MAX_HASTE * speed)
            self.velocity[j] = speed if self.velocity[j] > 0 else -speed
            total += speed * self.odds * sqrt(self.precision[j] / (2 * M_PI))
            self.thaw_rates[j], self.moving[j] = total, False
            if j < self.first or self.beta[j]:
                self.thaw(j)

    cdef Py_ssize_t pick_to_thaw(self) noexcept nogil:
        cdef Py_ssize_t low = 0, high = self.m - 1, middle
        cdef double share = self.uniform() * self.thaw_rates[high]
        while low < high:
            middle = (low + high) // 2
            if share < self.thaw_rates[middle]:
                high = middle
            else:
                low = middle + 1
        return low

    cdef void flow(self) noexcept nogil:
        cdef double squares, pace, rate, growth, mark, share, e
        cdef double to_zero, to_test, to_thaw, step
        cdef Mover* mover
        cdef Mover* arriving = NULL
        cdef Mover* chosen
        cdef Py_ssize_t i, j
        self.set_out()
        while not self.halted():
            squares = self.drift_squares + ROUNDING * self.most_drift_squares
            pace = sqrt(self.stiffness(squares, self.level_drift))
            rate, growth, to_zero = 0, 0, INFINITY
            for i in range(self.n_movers):
                mover = self.movers + i
                rate += max(mover.bound, 0)
                growth += mover.reach * pace + mover.own
                step = -self.beta[mover.j] / mover.velocity
                if 0 < step < to_zero and mover.j >= self.first:
                    to_zero, arriving = step, mover
            e, to_test = self.exponential(), INFINITY
            if growth:
                to_test = 2 * e / (rate + sqrt(rate * rate + 2 * growth * e))
            to_thaw = self.exponential() / self.thaw_rates[self.m - 1]
            step = min(to_zero, to_test, to_thaw, self.interval - self.time)

            # Each mover has a stretch of the total rate; `mark` falls in one of them.
            mark = self.uniform() * (rate + growth * step)
            chosen = NULL
            for i in range(self.n_movers):
                mover = self.movers + i
                growth = (mover.reach * pace + mover.own) * step
                share = max(mover.bound, 0) + growth
                mover.bound += growth
                self.beta[mover.j] += mover.velocity * step
                if not chosen and mark < share:
                    chosen = mover
                elif not chosen:
                    mark -= share
            self.predictor.n_entries += 16 * self.n_movers
            self.time += step
            self.level += self.level_drift * step

            if step == to_zero:
                self.freeze(arriving)
            elif step == to_thaw:
                j = self.pick_to_thaw()
                if not self.moving[j]:
                    self.thaw(j)
            elif step != to_test:
                break
            elif chosen and mark < chosen.bound:
                self.test(chosen, mark)
        self.predictor.aim(self.drift)
        self.predictor.add(self.time, self.predictor.eta)

    cdef void update(self) noexcept nogil:
        """The flow comes last, as it leaves the predictor fit only for sigma's move."""
        if self.jumps:
            self.sweep()
        self.flow()
