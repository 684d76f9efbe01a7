"""A change of variables under which hyperparameters and bounds are nearly Gaussian.

docs/methods.md has the formulas. From a sampler's x to a Regression's:

1. a curve for each of the hyperparameters' axes, then an affine frame in which the
   coefficients lean on them;
2. each hyperparameter from the real line to its range;
3. the coefficients' centre and scale, given those, which undoes a funnel;
4. if there are several modes, Switches to them, whose coordinates come last in x;
5. each bounded form squashed into its bounds;
6. where the Regression is not whitened itself, an Arrow.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, exp, expm1, fabs, log, sqrt
from libc.string cimport memset

from .._kernels.short cimport add_scaled, dot

import numpy as np
from scipy.special import exprel

cnp.import_array()

cdef double FAR = 300  # a hyperparameter's logarithm, beyond which exp is not safe

# A curve's log slope is linear between these knots, and constant beyond them.
cdef enum:
    N_KNOTS = 21
cdef double SPACING = 0.5
KNOTS = SPACING * (np.arange(N_KNOTS) - N_KNOTS // 2)


cdef inline double along_curve(
    const double* values, double x, double* log_slope, double* bend
) noexcept nogil:
    """`values` has the curve's value at each knot, then its log slope at each."""
    cdef double place = x / SPACING + N_KNOTS // 2
    cdef Py_ssize_t k = <Py_ssize_t>min(place, N_KNOTS - 1) if place > 0 else 0
    cdef const double* logs = values + N_KNOTS + k
    cdef double t = (place - k) * SPACING
    bend[0] = (logs[1] - logs[0]) / SPACING if 0 < place < N_KNOTS - 1 else 0
    log_slope[0] = logs[0] + bend[0] * t
    return values[k] + exp(logs[0]) * (expm1(bend[0] * t) / bend[0] if bend[0] else t)


cdef class Warp:
    """`hypers` are records of prior.FACTOR.

    After step 5 the coefficients are nearly N(0, I) with the hyperparameters `at` their
    values. `share` and `pull` have a row for the fixed prior, and one for that under
    each learned scale: its share of that precision, and its gradient. `bounds` has
    the bounded forms, as rows, and their least and greatest values.
    """

    def __init__(self, hypers, double noise, share, pull, bounds=None,
                 Arrow arrow=None):
        self.table = np.ascontiguousarray(hypers)
        self.hypers = <Factor*>cnp.PyArray_DATA(self.table)
        self.n_scales, self.d = len(share) - 1, share.shape[1]
        self.n_hypers, self.size = len(hypers), self.d + len(hypers)
        self.noise, self.noisy = noise, noise < INFINITY
        # Cutpoints step outward from the middle one, which the data pin down best.
        self.n_cuts = np.count_nonzero(hypers["power"] == 0)
        if self.n_cuts:
            self.pivot = np.abs(hypers["at"][:self.n_cuts]).argmin()
        self.arrow, self.arrowed = arrow, arrow is not None
        # From here on, the first row is the data's: what the prior leaves.
        share = share / np.maximum(share.sum(axis=0), 1)
        self.share = np.vstack([np.maximum(1 - share.sum(axis=0), 0), share])
        self.pull = np.vstack([-pull.sum(axis=0), pull])
        if bounds is not None:
            self.squash, self.n_bounds = Squash(*bounds), len(bounds[0])
        self.state_size = 3 * self.size + 8 * self.n_hypers + 3 * self.n_bounds + 2
        self.curves = np.tile([KNOTS, 0 * KNOTS], (self.n_hypers, 1, 1))
        self.reframe(
            np.concatenate([np.zeros(self.d), self.unconstrained()]), np.ones(self.d),
            np.eye(self.size, self.n_hypers, -self.d),
        )

    cdef unconstrained(self):
        """The hyperparameters' values `at`, on the real line."""
        cdef const Factor* hyper
        cdef double low = 0, room = 0, excess
        cdef Py_ssize_t i
        found = np.zeros(self.n_hypers)
        for i in range(self.n_hypers):
            hyper = self.hypers + i
            if i < self.n_cuts:
                found[i] = hyper.at if i == self.pivot else log(
                    fabs(hyper.at - self.hypers[i + 1 if i < self.pivot else i - 1].at)
                )
            elif hyper.lower < hyper.upper:
                spread_range(hyper, &low, &room)
                excess = min(max(spread_of(hyper, hyper.at) - low, 1e-15 * low),
                             (1 - 1e-15) * room)
                found[i] = log(excess / (1 - excess / room))
        return found

    def reframe(self, centre, scale, mix):
        """Step 1 is centre + mix @ curves(x[d:]), plus scale * x[:d] in the first d."""
        self.centres = self.centre = centre
        self.scales = self.scale = scale
        self.mixes = self.mix = np.ascontiguousarray(mix)

    def set_curve(self, Py_ssize_t i, double middle, log_slopes):
        """Give axis i the curve with these log slopes at KNOTS, and this value at 0."""
        curve = np.asarray(self.curves[i])
        rises = SPACING * np.exp(log_slopes[:N_KNOTS - 1]) * exprel(np.diff(log_slopes))
        curve[0, 0], curve[0, 1:], curve[1] = 0, np.cumsum(rises), log_slopes
        curve[0] += middle - curve[0, N_KNOTS // 2]

    def set_switches(self, Switches switches):
        """Targets that were made with this warp must then be made again."""
        self.state_size -= 2 * self.n_switches
        self.switches = switches
        self.n_switches = switches.n_switches if switches else 0
        self.state_size += 2 * self.n_switches

    def move(self, mean, sd):
        """Change to about the coordinates (x - mean) / sd."""
        cdef double log_slope = 0, bend = 0
        cdef Py_ssize_t d = self.d, i
        centre = self.centre.copy()
        centre[:d] += self.scale * mean[:d]
        self.reframe(centre, self.scale * sd[:d], self.mix)
        for i in range(self.n_hypers):
            logs = np.interp(mean[d + i] + sd[d + i] * KNOTS, KNOTS, self.curves[i, 1])
            self.set_curve(
                i, along_curve(&self.curves[i, 0, 0], mean[d + i], &log_slope, &bend),
                logs + np.log(sd[d + i]),
            )

    def following(self, shift):
        """Where step 3 puts the centre's coefficients, if its hyperparameters shift."""
        cdef double[::1] out = self.centre + np.pad(shift, (self.d, 0))
        cdef double[::1] state = np.empty(self.state_size)
        cdef Stretch* stretches = <Stretch*>&state[3 * self.size + 2]
        self.constrain(&out[self.d], stretches)
        self.rescale(&out[0], stretches, &state[0])
        return np.asarray(out[:self.d])

    def points(self, const double[:, ::1] x):
        """Each row of x in the Regression's coordinates."""
        cdef double[:, ::1] out = np.empty((len(x), self.size))
        cdef double[::1] state = np.empty(self.state_size)
        cdef Py_ssize_t k
        with nogil:
            for k in range(x.shape[0]):
                self.forward(&x[k, 0], &out[k, 0], &state[0])
        return np.asarray(out)

    cdef double forward(self, const double* x, double* out,
                        double* state) noexcept nogil:
        """Map x, keep what `backward` needs, and return the log Jacobian."""
        cdef Py_ssize_t d = self.d, n = self.n_hypers, j
        cdef Stretch* stretches = <Stretch*>(state + 3 * self.size + 2)
        cdef double* curved = <double*>(stretches + n)
        cdef double* chosen = state + self.state_size - 2 * self.n_switches
        cdef double total = 0
        for j in range(n):
            curved[j] = along_curve(
                &self.curves[j, 0, 0], x[d + j], curved + n + j, curved + 2 * n + j
            )
            total += curved[n + j]
        for j in range(d):
            out[j] = self.centres[j] + self.scales[j] * x[j]
        for j in range(d, self.size):
            out[j] = self.centres[j]
        for j in range(self.size if n else 0):
            out[j] += dot(&self.mixes[j, 0], curved, n)
        if self.n_switches:
            self.switches.choose(x + self.size, out + d, chosen)
        total += self.constrain(out + d, stretches)
        if self.noisy or self.n_scales:
            total += self.rescale(out, stretches, state)
        if self.n_switches:
            total += self.switches.forward(out, chosen)
        if self.n_bounds:
            total += self.squash.forward(out, curved + 3 * n)
        if self.arrowed:
            self.arrow.forward(out, state + 2 * d)
        return total

    cdef double constrain(self, double* values, Stretch* out) noexcept nogil:
        cdef const Factor* hyper
        cdef double total = 0, h, grown, low = 0, room = 0, free, spread
        cdef Py_ssize_t i
        for i in range(self.n_hypers):
            hyper, h = self.hypers + i, values[i]
            if i == self.pivot < self.n_cuts:
                out[i] = Stretch(1, 0, 0, 0)
                continue
            grown = exp(h)
            if not fabs(h) < FAR:
                total = -INFINITY
            if i < self.n_cuts:
                values[i] = -grown if i < self.pivot else grown
                out[i] = Stretch(values[i], 1, 0, 0)
                total += h
            elif hyper.lower == hyper.upper:  # fixed, so its coordinate is just N(0, 1)
                values[i] = hyper.at
                out[i] = Stretch(0, -h, spread_of(hyper, hyper.at), 0)
                total -= h * h / 2
            else:
                spread_range(hyper, &low, &room)
                free = 1 / (1 + grown / room)
                values[i] = spread = low + grown * free
                grown *= free * free
                out[i] = Stretch(grown, 2 * free - 1, spread, grown)
                if hyper.power != 1:
                    values[i] = 1 / (spread * spread)
                    out[i].slope *= -2 * values[i] / spread
                    out[i].bend -= 3 * grown / spread
                total += log(fabs(out[i].slope))
        for i in range(self.pivot + 1, self.n_cuts):
            values[i] += values[i - 1]
        for i in range(self.pivot, 0, -1):
            values[i - 1] += values[i]
        return total

    cdef double rescale(self, double* z, const Stretch* stretches,
                        double* state) noexcept nogil:
        """The data's precision goes as 1 / (spread^2 + noise), with the first
        hyperparameter's spread, and a learned prior's as 1 / scale^2."""
        cdef Py_ssize_t d = self.d, first = self.n_hypers - self.n_scales, j, k
        cdef double* sd = state + d
        cdef double* shift = state + 2 * d
        cdef double* weights = state + 3 * d
        cdef double total = 0, product = 1
        weights[0] = weights[1] = 1
        if self.noisy:
            weights[0] = (spread_of(self.hypers, self.hypers.at) ** 2 + self.noise) / (
                stretches.spread ** 2 + self.noise
            )
        for k in range(first, self.n_hypers):
            weights[2 + k - first] = (self.hypers[k].at / stretches[k].spread) ** 2
        memset(sd, 0, 2 * d * sizeof(double))
        for k in range(self.n_scales + 2):
            add_scaled(sd, &self.share[k, 0], d, weights[k])
            add_scaled(shift, &self.pull[k, 0], d, -weights[k])
        for j in range(d):
            sd[j] = 1 / sqrt(sd[j])
            # Kept for `unscale`: half way from the conditional mean to z.
            state[j] = (0.5 * z[j] + shift[j] * sd[j]) * sd[j]
            z[j] = (z[j] + shift[j] * sd[j]) * sd[j]
        for j in range(d):
            product *= sd[j]
            if not 1e-100 < product < 1e100:
                total, product = total + log(product), 1
        return total + log(product)

    cdef void backward(self, double* descent, double* state,
                       double* out) noexcept nogil:
        """From minus the Regression's gradient, which is consumed, to that in x."""
        cdef Py_ssize_t d = self.d, i, j
        cdef const Stretch* stretches = <Stretch*>(state + 3 * self.size + 2)
        cdef double* curved = <double*>(stretches + self.n_hypers)
        cdef double* chosen = state + self.state_size - 2 * self.n_switches
        cdef double* hyper = descent + d
        if self.arrowed:
            self.arrow.backward(descent, state + 2 * d)
        if self.n_bounds:
            self.squash.backward(descent, curved + 3 * self.n_hypers)
        if self.n_switches:
            self.switches.backward(descent, chosen, out + self.size)
        for i in range(self.n_cuts - 1, self.pivot, -1):
            hyper[i - 1] += hyper[i]
        for i in range(self.pivot):
            hyper[i + 1] += hyper[i]
        for i in range(self.n_hypers):
            hyper[i] = hyper[i] * stretches[i].slope + stretches[i].bend
        if self.noisy or self.n_scales:
            self.unscale(descent, stretches, state)
        for j in range(d):
            out[j] = self.scales[j] * descent[j]
        memset(out + d, 0, self.n_hypers * sizeof(double))
        for j in range(self.size if self.n_hypers else 0):
            add_scaled(out + d, &self.mixes[j, 0], self.n_hypers, descent[j])
        for i in range(self.n_hypers):
            out[d + i] *= exp(curved[self.n_hypers + i])
            out[d + i] += curved[2 * self.n_hypers + i]

    cdef void unscale(self, double* descent, const Stretch* stretches,
                      double* state) noexcept nogil:
        cdef Py_ssize_t d = self.d, first = self.n_hypers - self.n_scales, j, k
        cdef const double* sd = state + d
        cdef const double* weights = state + 3 * d
        cdef double* by_pull = state + 2 * d
        cdef double* by_share = state
        cdef double change, spread
        for j in range(d):
            by_pull[j] = descent[j] * sd[j] * sd[j]
            by_share[j] = by_pull[j] * state[j] + 0.5 * sd[j] * sd[j]
            descent[j] *= sd[j]
        for k in range(self.n_scales + 2):
            if k == 1 or (k == 0 and not self.noisy):
                continue
            j = first + k - 2 if k else 0
            change = dot(by_pull, &self.pull[k, 0], d)
            change += dot(by_share, &self.share[k, 0], d)
            spread = stretches[j].spread
            descent[d + j] += change * 2 * weights[k] * stretches[j].spread_slope / (
                spread if k else spread + self.noise / spread
            )


cdef inline double spread_of(const Factor* hyper, double value) noexcept nogil:
    return value if hyper.power == 1 else 1 / sqrt(value)


cdef inline void spread_range(
    const Factor* hyper, double* low, double* room
) noexcept nogil:
    cdef double a = spread_of(hyper, hyper.lower), b = spread_of(hyper, hyper.upper)
    low[0], room[0] = min(a, b), fabs(b - a)
