"""The Zig-Zag process, at unit speed. docs/methods.md derives its bounds."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from numpy.random.c_distributions cimport random_interval

from .._kernels.short cimport add_scaled, dot
from .._target.target cimport Target
from ._events cimport EventChain

cdef double LEAST_RISE = 1e-3


cdef class Flips(EventChain):
    """What both layouts share. Each coordinate's rate is below a rising line.

    `excess_share(x, v, j)`, if given, thins the side clock's flips.
    """

    cdef object excess_share
    cdef bint thinned
    cdef Py_ssize_t due
    cdef double* floor_v
    cdef double* level  # an upper bound on v[j] dU0/dx[j],
    cdef double* rise  # and on its growth until a flip

    def __init__(self, Target target, generators, stop, hessian_bounds,
                 double interval, double excess_rate, excess_share):
        super().__init__(target, generators, stop, hessian_bounds, interval,
                         excess_rate * target.n_dimensions)
        cdef Py_ssize_t j
        self.excess_share, self.thinned = excess_share, excess_share is not None
        self.floor_v = self.allocate(self.d)
        self.level, self.rise = self.allocate(self.d), self.allocate(self.d)
        for j in range(self.d):
            self.v[j] = 1 if self.uniform() < 0.5 else -1

    cdef double rate(self, Py_ssize_t j) noexcept nogil:
        return self.v[j] * self.probe.partial(j)

    cdef void flip(self, Py_ssize_t j, double rate) noexcept nogil:
        """Reverse coordinate j, whose rate was this."""
        self.v[j], self.level[j] = -self.v[j], -rate
        self.floor.add_row(j, 2 * self.v[j], self.floor_v)
        self.probe.flipped(j)

    cdef void set_clock(self, Py_ssize_t j) noexcept nogil:
        """Draw coordinate j's next candidate."""

    cdef bint try_candidate(self) noexcept nogil:
        cdef double rate = self.rate(self.due)
        if self.accepts(rate, self.level[self.due]):
            self.flip(self.due, rate)
            return True
        self.level[self.due] = rate
        self.set_clock(self.due)
        return False

    cdef bint side_event(self) noexcept nogil:
        cdef Py_ssize_t j = random_interval(self.rng[0], self.d - 1)
        if self.thinned and not self.uniform() < self.ask(j):
            return False
        self.flip(j, self.rate(j))
        return True

    cdef double ask(self, Py_ssize_t j) noexcept with gil:
        self.settle()
        try:
            return self.excess_share(self.position[0], self.velocity, j)
        except BaseException as error:
            self.target.fail(error)
            return 0


cdef class ZigZagChain(Flips):
    """Every flip may change every bound, so a candidate costs O(d)."""

    cdef double* excess_v
    cdef double* wait

    def __init__(self, *settings):
        super().__init__(*settings)
        self.excess_v, self.wait = self.allocate(self.d), self.allocate(self.d)

    cdef void prepare(self) noexcept nogil:
        cdef Py_ssize_t j
        self.probe.moved()
        self.probe.turned()
        self.floor.multiply(self.v, self.floor_v)
        self.excess.multiply(self.v, self.excess_v)
        for j in range(self.d):
            self.level[j] = self.rate(j)
        self.open_window()

    cdef void flow(self, double time) noexcept nogil:
        cdef Py_ssize_t j
        EventChain.flow(self, time)
        add_scaled(self.level, self.rise, self.d, time)
        for j in range(self.d):
            self.wait[j] -= time

    cdef double next_candidate(self) noexcept nogil:
        cdef double soonest = INFINITY
        cdef Py_ssize_t due = 0, j
        for j in range(self.d):
            if self.wait[j] < soonest:
                soonest, due = self.wait[j], j
        self.due = due
        return soonest

    cdef void flip(self, Py_ssize_t j, double rate) noexcept nogil:
        Flips.flip(self, j, rate)
        self.excess.add_row(j, 2 * self.v[j], self.excess_v)
        self.open_window()

    cdef void open_window(self) noexcept nogil:
        cdef double half = 0.5 * self.probe.growth(&self.window, False)
        cdef double bend = max(dot(self.v, self.excess_v, self.d), 0)
        cdef Py_ssize_t j
        for j in range(self.d):
            self.rise[j] = max(
                self.v[j] * (self.floor_v[j] + half * self.excess_v[j])
                + half * sqrt(self.excess.diagonal[j] * bend),
                LEAST_RISE,
            )
            self.set_clock(j)

    cdef void set_clock(self, Py_ssize_t j) noexcept nogil:
        self.wait[j] = self.first_event(self.level[j], self.rise[j])

    cdef double row_speed(self, double along, double norm) noexcept nogil:
        return sqrt(self.d) * norm

    cdef bint try_row(self, double rate, double hurdle) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.d):
            hurdle -= max(self.v[j] * self.light_row[j], 0)
            if hurdle < 0:
                self.due = j
                return True
        return False

    cdef void light_jump(self) noexcept nogil:
        self.flip(self.due, self.rate(self.due))


cdef class LocalZigZagChain(Flips):
    """On a local Density: a flip touches only its neighbours, each in O(log d).

    A coordinate's position and level are as of its own `stamp`. `winner` is a
    tournament over the coordinates' next candidates, with the soonest at 1.
    """

    cdef double* stamp
    cdef double* alarm
    cdef int64_t* winner

    def __init__(self, *settings):
        super().__init__(*settings)
        cdef Py_ssize_t j
        self.stamp, self.alarm = self.allocate(self.d), self.allocate(self.d)
        self.winner = <int64_t*>self.allocate(2 * self.d)
        for j in range(2 * self.d - 1, 0, -1):
            self.winner[j] = j - self.d if j >= self.d else self.winner[2 * j]

    cdef void prepare(self) noexcept nogil:
        cdef Py_ssize_t j
        self.floor.multiply(self.v, self.floor_v)
        for j in range(self.d):
            self.level[j] = self.rate(j)
            self.set_clock(j)

    cdef void flow(self, double time) noexcept nogil:
        """Nothing moves until it is looked at."""

    cdef inline void catch_up(self, Py_ssize_t j) noexcept nogil:
        cdef double time = self.clock - self.stamp[j]
        self.x[j] += time * self.v[j]
        self.level[j] += time * self.rise[j]
        self.stamp[j] = self.clock

    cdef void settle(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.d):
            self.catch_up(j)

    cdef double next_candidate(self) noexcept nogil:
        self.due = self.winner[1]
        return self.alarm[self.due] - self.clock

    cdef double rate(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.floor.starts[j], self.floor.starts[j + 1]):
            self.catch_up(self.floor.columns[k])
        return Flips.rate(self, j)

    cdef void flip(self, Py_ssize_t j, double rate) noexcept nogil:
        cdef Py_ssize_t k
        Flips.flip(self, j, rate)
        for k in range(self.floor.starts[j], self.floor.starts[j + 1]):
            self.set_clock(self.floor.columns[k])

    cdef void set_clock(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t node = (j + self.d) // 2, left, right
        self.rise[j] = max(
            self.v[j] * self.floor_v[j] + self.excess.diagonal[j], LEAST_RISE
        )
        self.alarm[j] = self.clock + self.first_event(self.level[j], self.rise[j])
        while node:
            left, right = self.winner[2 * node], self.winner[2 * node + 1]
            self.winner[node] = left if self.alarm[left] <= self.alarm[right] else right
            node //= 2
