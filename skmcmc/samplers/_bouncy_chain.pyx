"""The Bouncy Particle and Boomerang processes. docs/methods.md derives the bounds."""

from libc.math cimport INFINITY, sqrt
from numpy.random.c_distributions cimport random_standard_normal_fill

from .._kernels.short cimport add_scaled, dot
from .._target.target cimport Target
from ._events cimport EventChain

# Where the bound for a whole segment is many times that of N(0, I), a new one is taken
# for each short window of time instead.
cdef double WINDOW = 0.2
cdef double LOOSE = 12


cdef class BouncyChain(EventChain):
    """Reflects in the gradient at rate (v . gradient)+, which is under a line."""

    cdef bint sphere
    cdef double level, rise, wait, whole_rise, floor_rise
    cdef double* normal

    def __init__(self, Target target, generators, stop, hessian_bounds,
                 double interval, double refresh_rate, bint sphere):
        super().__init__(target, generators, stop, hessian_bounds, interval,
                         refresh_rate)
        self.sphere, self.normal = sphere, self.allocate(self.d)
        self.draw_velocity()

    cdef void draw_velocity(self) noexcept nogil:
        random_standard_normal_fill(self.rng[0], self.d, self.v)
        if self.sphere:
            add_scaled(self.v, self.v, self.d,
                       sqrt(self.d / dot(self.v, self.v, self.d)) - 1)

    cdef double rate(self) noexcept nogil:
        return self.probe.slope()

    cdef void find_normal(self) noexcept nogil:
        self.probe.gradient(self.normal)

    cdef void bound_rise(self) noexcept nogil:
        """Set the most that the rate can rise before the next jump: `whole_rise`, and
        `floor_rise` if the Hessian were at its floor."""
        self.floor.multiply(self.v, self.work)
        self.floor_rise = dot(self.v, self.work, self.d)
        self.excess.multiply(self.v, self.work)
        self.whole_rise = self.floor_rise + dot(self.v, self.work, self.d)

    cdef void open_window(self) noexcept nogil:
        self.rise = self.whole_rise
        self.probe.growth(&self.window, self.curved)
        if self.window < INFINITY:
            self.rise = INFINITY
        elif self.target.n_exact_rows and self.rise > LOOSE * self.d + 50:
            self.window = WINDOW
        if self.window < INFINITY:
            self.rise = min(
                self.rise,
                self.floor_rise + self.probe.excess_within(self.window, self.curved),
            )
        self.rise = max(self.rise, 1e-12)
        self.wait = self.first_event(self.level, self.rise)

    cdef void turned(self) noexcept nogil:
        self.probe.turned()
        self.level = self.rate()
        self.bound_rise()
        self.open_window()

    cdef void prepare(self) noexcept nogil:
        self.probe.moved()
        self.turned()

    cdef void flow(self, double time) noexcept nogil:
        EventChain.flow(self, time)
        self.level += time * self.rise
        self.wait -= time

    cdef double next_candidate(self) noexcept nogil:
        return self.wait

    cdef void reflect(self, const double* normal) noexcept nogil:
        add_scaled(self.v, normal, self.d,
                   -2 * dot(self.v, normal, self.d) / dot(normal, normal, self.d))
        self.turned()

    cdef bint try_candidate(self) noexcept nogil:
        cdef double rate = self.rate()
        if self.accepts(rate, self.level):
            self.find_normal()
            self.reflect(self.normal)
            return True
        self.level, self.wait = rate, self.first_event(rate, self.rise)
        return False

    cdef bint side_event(self) noexcept nogil:
        self.draw_velocity()
        self.turned()
        return True

    cdef void light_jump(self) noexcept nogil:
        self.reflect(self.light_row)


cdef class BoomerangChain(BouncyChain):
    """The flow is N(0, I)'s rotation, so only gradient - x causes bounces."""

    cdef double* at_centre  # the gradient at x = 0
    cdef double origin_distance

    def __init__(self, *settings):
        super().__init__(*settings)
        self.curved, self.at_centre = True, self.allocate(self.d)
        self.probe.x = self.at_centre
        self.probe.moved()
        self.probe.gradient(self.at_centre)
        self.probe.x = self.x
        self.origin_distance = sqrt(
            dot(&self.target.origin[0], &self.target.origin[0], self.d)
        )

    cdef double rate(self) noexcept nogil:
        return self.probe.slope() - dot(self.v, self.x, self.d)

    cdef void find_normal(self) noexcept nogil:
        self.probe.gradient(self.normal)
        add_scaled(self.normal, self.x, self.d, -1)

    cdef void bound_rise(self) noexcept nogil:
        """The rise is at most v'(Hessian - I)v + x'(I - floor)x - x . at_centre."""
        cdef Py_ssize_t d = self.d
        cdef double* x = self.x
        cdef double* v = self.v
        cdef double* image = self.work
        cdef double pull = sqrt(
            dot(x, self.at_centre, d) ** 2 + dot(v, self.at_centre, d) ** 2
        )
        self.floor.multiply(x, image)
        cdef double cross = 2 * (dot(v, image, d) - dot(x, v, d))
        cdef double now = dot(x, x, d) - dot(x, image, d) - dot(v, v, d)
        self.floor.multiply(v, image)
        now += dot(v, image, d)
        self.floor_rise = pull + peak(now, -now, cross)
        self.excess.multiply(x, image)
        cdef double later = dot(x, image, d) - now
        cross += dot(v, image, d)
        self.excess.multiply(v, image)
        self.whole_rise = pull + peak(now + dot(v, image, d), later, cross)

    cdef double light_speed(self) noexcept nogil:
        """x and v go round the same ellipse, and this is its longer half axis."""
        cdef Py_ssize_t d = self.d
        return sqrt(
            peak(dot(self.x, self.x, d), dot(self.v, self.v, d), dot(self.x, self.v, d))
        )

    cdef double light_reach(self, double horizon) noexcept nogil:
        return (self.light_speed() + self.origin_distance) ** 2


cdef inline double peak(double now, double later, double cross) noexcept nogil:
    """The most of now cos^2 + later sin^2 +- 2 cross sin cos."""
    return (now + later) / 2 + sqrt((now - later) ** 2 / 4 + cross * cross)
