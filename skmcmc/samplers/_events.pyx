"""The event loop of every piecewise deterministic sampler."""

from libc.math cimport INFINITY, cos, fabs, sin, sqrt
from numpy.random.c_distributions cimport random_standard_exponential

from .._kernels.base cimport PANEL
from .._kernels.short cimport add_scaled, dot, rotate
from .._target.target cimport Target
from ._chains cimport ProbedChain

import numpy as np

cdef enum Clock:
    DRAW, WINDOW, CANDIDATE, SIDE, LIGHT

cdef size_t MAX_PATH_VALUES = 2**26


cdef class EventChain(ProbedChain):
    """One chain, read every `interval`. It flows along lines, or if `curved`, ellipses.

    Three clocks are superposed. U0's gives candidates to thin. A side clock ticks at a
    constant rate, to refresh or for an excess rate. The light rows' clock proposes one
    row at a time, whose rate is at most bound * reach * speed / 2. Bounds that hold
    only for a `window` of time are renewed when it ends.
    """

    def __init__(self, Target target, generators, stop, hessian_bounds,
                 double interval, double side_rate):
        super().__init__(target, generators, stop)
        self.floor, self.excess = hessian_bounds
        self.interval, self.side_rate = interval, side_rate
        self.window = INFINITY
        self.subsampled = target.light is not None
        if self.subsampled:
            self.stream = target.light.stream(generators[0], target.fail)
            self.light_row = self.allocate(self.d)
            self.t, self.along, self.slope = (
                self.allocate(self.d), self.allocate(self.d), self.allocate(self.d)
            )

    cdef void flow(self, double time) noexcept nogil:
        cdef double cosine, sine
        if self.curved:
            cosine, sine = cos(time), sin(time)
            rotate(self.x, self.v, self.d, cosine, sine)
            self.probe.rotated(cosine, sine)
        else:
            add_scaled(self.x, self.v, self.d, time)
            self.probe.advanced(time)

    cdef void settle(self) noexcept nogil:
        """Bring x up to date, if `flow` is lazy."""

    cdef double next_candidate(self) noexcept nogil:
        """The time until U0's next candidate."""

    cdef bint try_candidate(self) noexcept nogil:
        """Thin the candidate that is due; true if the velocity jumped."""

    cdef void open_window(self) noexcept nogil:
        """Take new bounds, and set `window`."""

    cdef bint side_event(self) noexcept nogil:
        """Answer the side clock; true if the velocity jumped."""

    cdef double light_reach(self, double horizon) noexcept nogil:
        """The most that the squared distance from the origin is until `horizon`."""
        cdef double near = 0, far = 0, gap
        cdef Py_ssize_t j
        # It is convex along a line, so largest at an end.
        for j in range(self.d):
            gap = self.x[j] - self.target.origin[j]
            near += gap * gap
            far += (gap + horizon * self.v[j]) ** 2
        return max(near, far)

    cdef double light_speed(self) noexcept nogil:
        """The most that |v| is until the next jump."""
        return sqrt(dot(self.v, self.v, self.d))

    cdef double row_speed(self, double along, double norm) noexcept nogil:
        """A bound on a row's rate, over |r'|; `along` is row . v."""
        return fabs(along)

    cdef bint try_row(self, double rate, double hurdle) noexcept nogil:
        """Whether the rate of `light_row`, whose product with v is `rate`, passes
        `hurdle`."""
        return rate > hurdle

    cdef void light_jump(self) noexcept nogil:
        """Make the jump that `try_row` accepted."""

    cdef void transition(self) noexcept nogil:
        cdef double left = self.interval, time, wait
        cdef Clock due
        cdef bint jumped
        # Form afresh what events only update, so that rounding cannot build up.
        if self.target.n_exact_rows:
            self.probe.moved()
            self.probe.turned()
        self.aimed = False
        while not self.halted():
            time, due = left, DRAW
            if self.window < time:
                time, due = self.window, WINDOW
            wait = self.next_candidate()
            if wait < time:
                time, due = wait, CANDIDATE
            if self.side_rate > 0:
                wait = random_standard_exponential(self.rng[0]) / self.side_rate
                if wait < time:
                    time, due = wait, SIDE
            if self.subsampled and self.light_event(&time):
                due = LIGHT
            self.clock += time
            self.flow(time)
            left -= time
            self.window -= time

            if due == DRAW:
                break
            elif due == WINDOW:
                self.open_window()
                jumped = False
            elif due == CANDIDATE:
                jumped = self.try_candidate()
            elif due == SIDE:
                jumped = self.side_event()
            else:
                self.light_jump()
                jumped = True
            if jumped:
                self.count.n_events += 1
                self.aimed = False
                if self.recording:
                    self.record()
        self.settle()
        self.tally()

    cdef double first_event(self, double level, double rise) noexcept nogil:
        """Draw the first time from the rate max(0, level + rise t), for rise > 0."""
        cdef double start = max(level, 0)
        cdef double area = 2 * random_standard_exponential(self.rng[0])
        if not (fabs(level) < INFINITY and rise < INFINITY):
            self.bound_broken = True
        return (sqrt(start * start + rise * area) - level) / rise

    cdef bint accepts(self, double rate, double bound) noexcept nogil:
        """Thin a candidate, and check its bound."""
        if not rate - bound <= 1e-6 * (1 + fabs(bound)):
            self.bound_broken = True
        cdef bint accepted = self.uniform() * bound < rate
        self.count.n_proposals += 1
        self.count.n_accepted += accepted
        return accepted

    cdef bint light_event(self, double* time) noexcept nogil:
        """Whether a light row fires before `time`, which then becomes its time."""
        cdef double reach = self.light_reach(time[0])
        cdef double growth = self.stream.rows.growth(sqrt(reach))
        cdef double ceiling = 0.5 * reach * growth * self.light_speed()
        cdef double mean_wait = 1 / (ceiling * self.stream.rows.total)
        cdef double now = 0, age, cosine = 1, sine, hurdle, norm
        cdef Py_ssize_t m = self.stream.rows.design.n_predictors, i, k
        while True:
            now += mean_wait * random_standard_exponential(self.rng[0])
            if not now < time[0] or self.halted():
                return False
            if not self.aimed:
                self.stream.aim(self.x, self.v)
                self.aimed, self.aimed_at = True, self.clock
            if self.stream.used == PANEL:
                self.stream.refill()
            i = self.stream.used
            self.stream.used += 1
            self.count.rows_touched += 1
            self.count.n_proposals += 1

            sine = age = self.clock - self.aimed_at + now
            if self.curved:
                cosine, sine = cos(age), sin(age)
            for k in range(m):
                self.t[k] = self.stream.along[k, i]
                self.along[k] = self.stream.along[m + k, i]
                if self.curved:
                    rotate(self.t + k, self.along + k, 1, cosine, sine)
                else:
                    self.t[k] += age * self.along[k]
                self.t[k] -= self.stream.at_origin[k, i]
            hurdle = self.uniform() * ceiling
            # |r'| <= bound t^2 / (2 norm^3) settles most rows without the likelihood.
            norm = self.stream.norm[0, self.stream.picks[i]]
            if m == 1 and hurdle * norm * norm * norm >= (
                0.5 * growth * self.t[0] * self.t[0]
                * self.row_speed(self.along[0], norm)
            ):
                continue
            if self.test_row(i, hurdle * self.stream.bound[i], 0.5 * reach * growth):
                self.count.n_accepted += 1
                time[0] = now
                return True

    cdef bint test_row(self, Py_ssize_t i, double hurdle,
                       double steepest) noexcept nogil:
        """The row's gradient is at most `steepest` times its bound."""
        cdef double most = 0, rate = 0, norm
        cdef Py_ssize_t k
        self.stream.slopes(i, self.t, self.slope)
        for k in range(self.stream.rows.design.n_predictors):
            norm = self.stream.norm[k, self.stream.picks[i]]
            most += fabs(self.slope[k]) * self.row_speed(self.along[k], norm)
            rate += self.slope[k] * self.along[k]
        if most <= hurdle:
            return False
        self.stream.gradient(i, self.slope, self.light_row)
        if sqrt(dot(self.light_row, self.light_row, self.d)) > (
            steepest * self.stream.bound[i] + (1 + norm) * self.stream.rounding(i)
        ):
            self.bound_broken = True
        return self.try_row(rate, hurdle)

    cdef void record(self) noexcept nogil:
        if self.skeleton.size() > MAX_PATH_VALUES:
            with gil:
                self.target.fail(ValueError(
                    "A chain's path has passed the limit of 512 MiB. Lower n_draws, or "
                    "turn keep_path off."
                ))
        self.settle()
        self.skeleton.push_back(self.clock)
        self.skeleton.insert(self.skeleton.end(), self.x, self.x + self.d)
        self.skeleton.insert(self.skeleton.end(), self.v, self.v + self.d)

    def start_path(self):
        self.recording = True
        self.record()

    def path(self):
        """Times, positions and velocities: at the start, after each jump, and now."""
        self.record()
        cdef double[::1] values = <double[:self.skeleton.size()]>self.skeleton.data()
        table = np.array(values).reshape(-1, 1 + 2 * self.d)
        return table[:, 0] - table[0, 0], *np.hsplit(table[:, 1:], 2)
