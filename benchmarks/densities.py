"""`skmcmc.sample` with compiled functions, against nutpie on the same densities."""

import sys

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import tasks
from measure import (
    CORES,
    Run,
    header,
    largest_gap,
    median_run,
    require_agreement,
    row,
    timed,
)
from numba import carray
from numba.types import CPointer, float64, intc, void, voidptr
from peers import nutpie_variants_for
from scipy import LowLevelCallable
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import skmcmc


def gaussian(d=50):
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    scales = np.geomspace(0.1, 10, d)
    precision = np.linalg.inv(0.9**lags * np.outer(scales, scales))

    def potential(x):
        return 0.5 * (x @ (precision @ x))

    return d, potential, lambda x: precision @ x, potential


def logistic():
    X, y = tasks.load("german")
    signed = np.column_stack([np.ones(len(X)), X]) * (1 - 2 * y)[:, None]
    return (
        signed.shape[1],
        lambda x: np.log1p(np.exp(signed @ x)).sum() + x @ x / 12.5,
        lambda x: (1 / (1 + np.exp(-(signed @ x)))) @ signed + x / 6.25,
        lambda x: pt.softplus(pt.dot(signed, x)).sum() + x @ x / 12.5,
    )


def student(d=100, df=5.0):
    return (
        d,
        lambda x: (df + 1) / 2 * np.log1p(x * x / df).sum(),
        lambda x: (df + 1) * x / (df + x * x),
        lambda x: (df + 1) / 2 * pt.log1p(x * x / df).sum(),
    )


def eight_schools():
    """Non-centred: x is the mean, the log of the scale, then the schools' offsets."""
    effect = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    variance = np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) ** 2

    def potential(x):
        scale = np.exp(x[1])
        misfit = ((x[0] + scale * x[2:] - effect) ** 2 / variance + x[2:] ** 2).sum()
        return misfit / 2 + x[0] ** 2 / 50 + np.log1p(scale**2 / 25) - x[1]

    def gradient(x):
        scale, out = np.exp(x[1]), np.empty(10)
        pull = (x[0] + scale * x[2:] - effect) / variance
        out[0] = pull.sum() + x[0] / 25
        out[1] = scale * (pull @ x[2:]) + 1 - 2 / (1 + scale**2 / 25)
        out[2:] = scale * pull + x[2:]
        return out

    return 10, potential, gradient, potential


def floods():
    """The location and log scale of a Gumbel distribution, from 30 yearly maxima."""
    peaks = np.random.default_rng(0).gumbel(8, 2, 30)

    def potential(x):
        z = (peaks - x[0]) / np.exp(x[1])
        return (z + np.exp(-z) + x[1]).sum()

    def gradient(x):
        z = (peaks - x[0]) / np.exp(x[1])
        pull = np.exp(-z) - 1
        return np.array([pull.sum() / np.exp(x[1]), (pull * z + 1).sum()])

    return 2, potential, gradient, potential


def counts(d=1000):
    """Daily counts whose log rate is an autoregression."""
    seen = np.random.default_rng(0).poisson(np.exp(np.sin(np.arange(d) / 20))) * 1.0

    def potential(x):
        shocks = x[1:] - 0.9 * x[:-1]
        return (np.exp(x) - seen * x).sum() + 5 * (shocks * shocks).sum()

    def gradient(x):
        out, pull = np.exp(x) - seen, 10 * (x[1:] - 0.9 * x[:-1])
        out[1:] += pull
        out[:-1] -= 0.9 * pull
        return out

    return d, potential, gradient, potential


def total(d=1000, level=0.0, sd=1.0):
    """The same with a prior on the mean log rate, which makes the Hessian dense."""
    _, rest, slope, symbolic = counts(d)
    rest, slope = numba.njit(rest), numba.njit(slope)
    return (
        d,
        lambda x: rest(x) + ((x.mean() - level) / sd) ** 2 / 2,
        lambda x: slope(x) + (x.mean() - level) / sd**2 / d,
        lambda x: symbolic(x) + ((x.mean() - level) / sd) ** 2 / 2,
    )


def centred(d=1000):
    """The same with the mean log rate held near 0.1, as a constraint would hold it."""
    return total(d, 0.1, 0.001)


def factors(d=1000):
    """Student's t in uneven units, with three combinations held near zero."""
    loadings = np.random.default_rng(0).standard_normal((3, d)) * [[3], [1], [0.3]]
    units = np.geomspace(0.1, 10, d)

    def potential(x):
        z = x / units
        return ((loadings @ z) ** 2).sum() / 2 + 3 * np.log1p(z * z / 5).sum()

    def gradient(x):
        z = x / units
        return ((loadings @ z) @ loadings + 6 * z / (5 + z * z)) / units

    return d, potential, gradient, potential


def volatility(n=1000):
    """Returns whose log variance is an autoregression: x is its mean, the inverse tanh
    of its persistence, the log of its shocks' sd, and then each day's."""
    rng = np.random.default_rng(0)
    path = lfilter([0.4], [1, -0.9], rng.standard_normal(n))
    squares = np.exp(path) * rng.standard_normal(n) ** 2

    def potential(x):
        shocks = x[4:] - x[0] - np.tanh(x[1]) * (x[3:-1] - x[0])
        misfit = (x[3:] + squares * np.exp(-x[3:])).sum() + (x[:4] ** 2).sum()
        return (misfit + (shocks**2).sum() * np.exp(-2 * x[2])) / 2 + (n - 1) * x[2]

    def gradient(x):
        keep, before, out = np.tanh(x[1]), x[3:-1] - x[0], np.empty(n + 3)
        shocks = x[4:] - x[0] - keep * before
        pull = shocks * np.exp(-2 * x[2])
        out[0] = (keep - 1) * pull.sum()
        out[1] = (keep**2 - 1) * (pull @ before)
        out[2] = n - 1 - pull @ shocks
        out[3:] = (1 - squares * np.exp(-x[3:])) / 2
        out[:4] += x[:4]
        out[4:] += pull
        out[3:-1] -= keep * pull
        return out

    return n + 3, potential, gradient, potential


def trees(side=40):
    """Counts on a square grid, whose log rates are like their neighbours'."""
    wave = np.sin(np.arange(side) / 5)
    seen = np.random.default_rng(0).poisson(np.exp(np.outer(wave, wave))) * 1.0

    def potential(x):
        z = x.reshape((side, side))
        rough = ((z[1:] - z[:-1]) ** 2).sum() + ((z[:, 1:] - z[:, :-1]) ** 2).sum()
        return (np.exp(z) - seen * z).sum() + 10 * rough

    def gradient(x):
        z = x.reshape((side, side))
        out = np.exp(z) - seen
        down, across = 20 * (z[1:] - z[:-1]), 20 * (z[:, 1:] - z[:, :-1])
        out[1:] += down
        out[:-1] -= down
        out[:, 1:] += across
        out[:, :-1] -= across
        return out.ravel()

    return side**2, potential, gradient, potential


def clinics(n=300, patients=20):
    """Non-centred: x is the mean log odds of a cure, its log sd, then offsets."""
    rng = np.random.default_rng(0)
    cured = rng.binomial(patients, 1 / (1 + np.exp(rng.normal(1, 1, n)))) * 1.0

    def potential(x):
        odds = x[0] + np.exp(x[1]) * x[2:]
        return (patients * np.log1p(np.exp(odds)) - cured * odds + x[2:] ** 2 / 2).sum()

    def gradient(x):
        scale, out = np.exp(x[1]), np.empty(n + 2)
        pull = patients / (1 + np.exp(-x[0] - scale * x[2:])) - cured
        out[0], out[1] = pull.sum(), scale * (pull @ x[2:])
        out[2:] = scale * pull + x[2:]
        return out

    return n + 2, potential, gradient, potential


def compiled(potential, gradient):
    potential, gradient = numba.njit(potential), numba.njit(gradient)
    vector = CPointer(float64)

    @numba.cfunc(float64(intc, vector, voidptr))
    def value(d, x, _):
        return potential(carray(x, d))

    @numba.cfunc(void(intc, vector, vector, voidptr))
    def slope(d, x, out, _):
        carray(out, d)[:] = gradient(carray(x, d))

    return LowLevelCallable(value.ctypes), LowLevelCallable(slope.ctypes)


def race(density):
    d, potential, gradient, symbolic = density()
    value, slope = compiled(potential, gradient)
    with pm.Model() as model:
        pm.Potential("density", -symbolic(pm.Flat("beta", shape=d)))
    variants = nutpie_variants_for(model)[: 2 if d >= 1000 else None]  # no low rank
    best = max(variants, key=lambda variant: variant(0).rate)
    runs = {"nutpie": [], "nuts": [], "auto": []}
    for seed in range(1, 4):
        runs["nutpie"].append(best(seed))
        for sampler in "nuts", "auto":
            with threadpool_limits(1):
                seconds, result = timed(
                    skmcmc.sample, value, np.zeros(d), grad=slope, sampler=sampler,
                    n_jobs=CORES, random_state=seed,
                )  # fmt: skip
            label = type(result.sampler).__name__
            runs[sampler].append(Run(seconds, result.draws.transpose(2, 0, 1), label))
    theirs, nuts, auto = map(median_run, runs.values())
    gap = largest_gap([nuts, auto], theirs)
    row(
        f"{density.__name__}, d = {d}",
        f"{theirs.rate:,.0f} ({theirs.label})",
        f"**{nuts.rate / theirs.rate:.1f}**",
        f"**{auto.rate / theirs.rate:.1f}** ({auto.label})",
        f"{gap:.1f}",
    )
    return gap


if __name__ == "__main__":
    header("density", "nutpie, ESS/s", "nuts", "auto", "largest gap, s.e.")
    small = gaussian, logistic, student, eight_schools, floods
    large = clinics, factors, counts, total, centred, volatility, trees
    chosen = [f for f in small + large if f.__name__ in sys.argv[1:]]
    require_agreement([race(density) for density in chosen or small + large])
