"""The Zig-Zag process's event loop. docs/methods.md derives its bounds."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy, memset
from numpy.random.c_distributions cimport (
    random_interval,
    random_standard_exponential,
)

from .._kernels.base cimport BLOCK, PANEL
from .._target.light cimport LightStream
from .._target.target cimport Target
from ._chains cimport Chains
from ._integrator cimport dot, kick


cdef class ZigZagChain(Chains):
    """One chain, at unit speed in every coordinate.

    U0 is written as linear @ x + x @ floor @ x / 2 + the heavy rows' losses, whose
    Hessian lies between 0 and `excess`. Three clocks are superposed: U0's, by
    thinning a rising line for each coordinate; the excess rate's; the light rows'.
    """

    cdef const double[::1] linear
    cdef const double[:, ::1] floor, excess
    cdef double excess_rate, interval, since_aim
    cdef LightStream stream
    cdef bint subsampled, aimed
    cdef Py_ssize_t n_heavy
    cdef const double* panels
    cdef double* v
    cdef double* pull  # linear + floor @ x
    cdef double* floor_v
    cdef double* excess_v
    cdef double* eta  # of the heavy rows
    cdef double* eta_speed
    cdef double* level  # an upper bound on v[j] dU0/dx[j] now,
    cdef double* rise  # on its growth until the next flip,
    cdef double* wait  # and the time to coordinate j's next candidate
    cdef double* scratch

    def __init__(self, Target target, generators, stop, linear, floor, excess,
                 double excess_rate, double interval):
        super().__init__(target, generators, stop)
        cdef Py_ssize_t d = self.d, j
        self.linear, self.floor, self.excess = linear, floor, excess
        self.excess_rate, self.interval = excess_rate, interval
        self.n_heavy = target.heavy.set.n_rows
        self.panels = <double*>target.heavy.set.panels
        self.v, self.pull = self.allocate(d), self.allocate(d)
        self.floor_v, self.excess_v = self.allocate(d), self.allocate(d)
        self.level, self.rise = self.allocate(d), self.allocate(d)
        self.wait, self.scratch = self.allocate(d), self.allocate(d)
        self.eta = self.allocate(self.n_heavy)
        self.eta_speed = self.allocate(self.n_heavy)
        self.subsampled = target.light is not None
        if self.subsampled:
            self.stream = LightStream(target.light)
            self.stream.rng = self.rng[0]
        for j in range(d):
            self.v[j] = 1 if self.uniform() < 0.5 else -1

    cdef inline double uniform(self) noexcept nogil:
        return self.rng[0].next_double(self.rng[0].state)

    cdef void prepare(self) noexcept nogil:
        cdef Py_ssize_t j
        self.recompute()
        for j in range(self.d):
            self.level[j] = self.rate(j)
        self.set_clocks()

    cdef void recompute(self) noexcept nogil:
        """Form afresh what events only update, so that rounding cannot build up."""
        cdef Py_ssize_t d = self.d, j
        memcpy(self.pull, &self.linear[0], d * sizeof(double))
        memset(self.floor_v, 0, d * sizeof(double))
        memset(self.excess_v, 0, d * sizeof(double))
        for j in range(d):
            kick(self.pull, &self.floor[j, 0], d, self.x[j])
            kick(self.floor_v, &self.floor[j, 0], d, self.v[j])
            kick(self.excess_v, &self.excess[j, 0], d, self.v[j])
        self.target.kernels.multiply(self.panels, self.n_heavy, d, self.x, 1,
                                     <double*>self.target.heavy.set.offset, self.eta)
        self.target.kernels.multiply(self.panels, self.n_heavy, d, self.v, 1, NULL,
                                     self.eta_speed)
        self.aimed = False

    cdef void transition(self) noexcept nogil:
        cdef double left = self.interval, time, excess_wait, rate
        cdef Py_ssize_t j, due, light
        self.recompute()
        while not self.halted():
            time, due = left, -1
            for j in range(self.d):
                if self.wait[j] < time:
                    time, due = self.wait[j], j
            excess_wait = INFINITY
            if self.excess_rate > 0:
                excess_wait = random_standard_exponential(self.rng[0]) / (
                    self.excess_rate * self.d
                )
                time = min(time, excess_wait)
            light = self.light_event(&time) if self.subsampled else -1
            self.flow(time)
            left -= time

            if light >= 0:
                self.flip(light, self.rate(light))
            elif time == excess_wait:
                j = random_interval(self.rng[0], self.d - 1)
                self.flip(j, self.rate(j))
            elif due < 0:
                return
            else:
                rate = self.rate(due)
                self.count.n_proposals += 1
                if rate - self.level[due] > 1e-6 * (1 + fabs(self.pull[due]) + rate):
                    self.bound_broken = True
                if self.uniform() * self.level[due] < rate:
                    self.count.n_accepted += 1
                    self.flip(due, rate)
                else:
                    self.level[due] = rate
                    self.set_clock(due)

    cdef void flow(self, double time) noexcept nogil:
        cdef Py_ssize_t d = self.d, j
        kick(self.x, self.v, d, time)
        kick(self.pull, self.floor_v, d, time)
        kick(self.level, self.rise, d, time)
        for j in range(d):
            self.wait[j] -= time
        self.target.kernels.add_column(self.eta_speed, self.n_heavy, 1, time, self.eta)
        self.since_aim += time

    cdef double rate(self, Py_ssize_t j) noexcept nogil:
        """v[j] dU0/dx[j], from one column of the heavy rows."""
        cdef const double* y = <double*>self.target.heavy.set.y
        cdef const double* weight = <double*>self.target.heavy.set.weight
        cdef double total = self.pull[j]
        cdef Py_ssize_t first, n
        for first from 0 <= first < self.n_heavy by BLOCK:
            n = min(BLOCK, self.n_heavy - first)
            self.target.likelihood.slopes(
                self.eta + first, y + first, n, self.work, NULL
            )
            total += self.target.kernels.column_dot(
                self.panels + first * self.d + j * PANEL, n, self.d, self.work,
                weight + first,
            )
        self.count.rows_touched += self.target.heavy.n_rows
        return self.v[j] * total

    cdef void flip(self, Py_ssize_t j, double rate) noexcept nogil:
        self.v[j] = -self.v[j]
        self.level[j] = -rate
        kick(self.floor_v, &self.floor[j, 0], self.d, 2 * self.v[j])
        kick(self.excess_v, &self.excess[j, 0], self.d, 2 * self.v[j])
        self.target.kernels.add_column(
            self.panels + j * PANEL, self.n_heavy, self.d, 2 * self.v[j], self.eta_speed
        )
        self.count.n_events += 1
        self.aimed = False
        self.set_clocks()

    cdef void set_clocks(self) noexcept nogil:
        cdef double bend = max(dot(self.v, self.excess_v, self.d), 0)
        cdef Py_ssize_t j
        for j in range(self.d):
            self.rise[j] = max(
                self.v[j] * (self.floor_v[j] + 0.5 * self.excess_v[j])
                + 0.5 * sqrt(self.excess[j, j] * bend),
                1e-3,
            )
            self.set_clock(j)

    cdef inline void set_clock(self, Py_ssize_t j) noexcept nogil:
        """Draw the first event of the rate max(0, level + rise t)."""
        cdef double level = self.level[j], start = max(level, 0)
        cdef double area = 2 * random_standard_exponential(self.rng[0])
        cdef double rise = self.rise[j]
        self.wait[j] = (sqrt(start * start + rise * area) - level) / rise

    cdef Py_ssize_t light_event(self, double* time) noexcept nogil:
        """The coordinate that a light row flips before `time`, which then becomes
        the flip's time; or -1."""
        cdef Py_ssize_t d = self.d, i, j
        cdef double now = 0, near = 0, far = 0, t, u, norm
        for j in range(d):
            self.scratch[j] = self.x[j] - self.target.origin[j]
            near += self.scratch[j] ** 2
            far += (self.scratch[j] + time[0] * self.v[j]) ** 2
        # Squared distance is convex along a line, so it is largest at an end.
        cdef double reach = max(near, far)
        cdef double mean_wait = 2 / (sqrt(d) * reach * self.stream.rows.total)
        while True:
            now += mean_wait * random_standard_exponential(self.rng[0])
            if not now < time[0]:
                return -1
            if not self.aimed:
                self.stream.aim(self.scratch, self.v)
                self.aimed, self.since_aim = True, 0
            if self.stream.used == PANEL:
                self.stream.refill()
            i = self.stream.used
            self.stream.used += 1
            self.count.rows_touched += 1
            self.count.n_proposals += 1
            t = self.stream.along[i] + (
                (self.since_aim + now) * self.stream.along[PANEL + i]
            )
            u = self.uniform() * reach
            norm = self.stream.rows.norm[self.stream.picks[i]]
            # The row's rate is at most t^2 / (norm^2 reach) of its bound.
            if u * norm * norm < t * t:
                j = self.light_flip(i, t, 0.5 * u * self.stream.bound[i], norm)
                if j >= 0:
                    self.count.n_accepted += 1
                    time[0] = now
                    return j

    cdef Py_ssize_t light_flip(self, Py_ssize_t i, double t, double hurdle,
                               double norm) noexcept nogil:
        """The coordinate at which row i's summed rates pass sqrt(d) hurdle, or -1."""
        cdef Py_ssize_t d = self.d, j, k
        cdef double* eta = self.work
        cdef double* row = self.work + PANEL
        for j in range(8):
            eta[j] = self.stream.block.eta[i] + t
            row[j] = self.stream.block.y[i]
        self.target.likelihood.slopes(eta, row, 8, eta, NULL)
        cdef double weight = self.stream.block.weight[i]
        cdef double slope = weight * (
            eta[0] - self.stream.block.slope[i] - self.stream.block.curvature[i] * t
        )
        if (
            fabs(slope) - 0.5 * self.stream.bound[i] * t * t / norm ** 3
            > 1e-13 * weight * (1 + fabs(t))
        ):
            self.bound_broken = True
        if fabs(slope) * norm <= hurdle:
            return -1
        hurdle *= sqrt(d)
        for k in range(d):
            row[k] = self.stream.block.panels[k * PANEL + i]
        for j in range(d):
            hurdle -= max(
                self.v[j] * slope * dot(&self.stream.rows.basis[j, 0], row, d), 0
            )
            if hurdle < 0:
                return j
        return -1
