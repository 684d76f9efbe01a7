"""Langevin dynamics with no accept step, and so biased by the step size."""

from libc.math cimport expm1, fabs, sqrt
from libc.string cimport memcpy
from numpy.random.c_distributions cimport (
    random_standard_normal,
    random_standard_normal_fill,
)

from .._kernels.short cimport add_scaled
from .._target.target cimport Target
from ._chains cimport ProbedChain

# Underdamped dynamics over one stretch of time, under a constant gradient G:
# x += glide v - sag G + noise, and v = decay v - glide G + noise.
cdef struct Leg:
    double decay, glide, sag, v_noise, shared_noise, x_noise


cdef Leg leg(double time, double friction) noexcept nogil:
    cdef double u = friction * time, lost = -expm1(-u), v_variance = -expm1(-2 * u)
    cdef double x_variance = 2 * u - 4 * lost + v_variance
    if u < 1e-3:  # where that cancels
        x_variance = u * u * u * (2.0 / 3 - u * (0.5 - u * 7 / 30))
    cdef double shared = lost * lost / sqrt(v_variance) if u > 0 else 0
    return Leg(
        1 - lost, lost / friction, (u - lost) / (friction * friction), sqrt(v_variance),
        shared / friction, sqrt(max(x_variance - shared * shared, 0)) / friction,
    )


cdef class UnadjustedChain(ProbedChain):
    """The unadjusted Langevin algorithm; subclasses write another `step`."""

    cdef double friction
    cdef double* gradient

    def __init__(self, Target target, generators, stop, double friction):
        super().__init__(target, generators, stop)
        self.friction, self.gradient = friction, self.allocate(self.d)
        random_standard_normal_fill(self.rng[0], self.d, self.v)

    cdef void look(self) noexcept nogil:
        self.probe.moved()
        self.probe.gradient(self.gradient)

    cdef void step(self) noexcept nogil:
        add_scaled(self.x, self.gradient, self.d, -self.step_size)
        random_standard_normal_fill(self.rng[0], self.d, self.work)
        add_scaled(self.x, self.work, self.d, sqrt(2 * self.step_size))

    cdef void transition(self) noexcept nogil:
        cdef bint finite = True
        cdef Py_ssize_t j
        self.look()
        self.step()
        self.tally()
        self.count.n_proposals += 1
        self.count.n_accepted += 1
        for j in range(self.d):
            finite &= fabs(self.x[j]) < 1e100
        if not finite:
            with gil:
                self.target.fail(ValueError(
                    f"The chain diverged: step_size={self.step_size:g} is too large "
                    "for this density. Lower it, or use an exact sampler."
                ))


cdef class UnderdampedChain(UnadjustedChain):
    cdef void step(self) noexcept nogil:
        cdef Leg by = leg(self.step_size, self.friction)
        cdef double noise
        cdef Py_ssize_t j
        for j in range(self.d):
            noise = random_standard_normal(self.rng[0])
            self.x[j] += (
                by.glide * self.v[j] - by.sag * self.gradient[j]
                + by.shared_noise * noise
                + by.x_noise * random_standard_normal(self.rng[0])
            )
            self.v[j] = (
                by.decay * self.v[j] - by.glide * self.gradient[j] + by.v_noise * noise
            )


cdef class MidpointChain(UnadjustedChain):
    """The force is taken at a random time within the step, on the same noise."""

    cdef void step(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, j
        cdef double h = self.step_size, share = self.uniform(), noise, x, v
        cdef Leg first = leg(share * h, self.friction)
        cdef Leg second = leg((1 - share) * h, self.friction)
        cdef double* free = self.work  # where x ends if there is no force
        for j in range(d):
            noise = random_standard_normal(self.rng[0])
            x = (
                self.x[j] + first.glide * self.v[j] + first.shared_noise * noise
                + first.x_noise * random_standard_normal(self.rng[0])
            )
            v = first.decay * self.v[j] + first.v_noise * noise
            self.x[j] = x - first.sag * self.gradient[j]
            noise = random_standard_normal(self.rng[0])
            free[j] = (
                x + second.glide * v + second.shared_noise * noise
                + second.x_noise * random_standard_normal(self.rng[0])
            )
            self.v[j] = second.decay * v + second.v_noise * noise
        self.look()
        memcpy(self.x, free, d * sizeof(double))
        add_scaled(self.x, self.gradient, d, -h * second.glide)
        add_scaled(self.v, self.gradient, d, -h * second.decay)
