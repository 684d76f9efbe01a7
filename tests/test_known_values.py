"""What theory says of each method on N(0, I), run as its paper states it."""

import numpy as np
import pytest
from helpers import LIMIT, gap
from scipy import sparse, stats
from scipy.linalg import solve_discrete_lyapunov
from scipy.signal import fftconvolve

import skmcmc
from skmcmc.samplers import BPS, HMC, MALA, MRW, ULA, ULMC, Boomerang, Midpoint, ZigZag
from skmcmc.targets import Gaussian

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def run(sampler, d, n_draws, target=None, **options):
    options = {"n_warmup": 200, "precondition": False, "min_ess": None, **options}
    target = target or Gaussian(np.zeros(d))
    return skmcmc.sample(
        target, sampler=sampler, n_draws=n_draws, random_state=0, **options
    )


def squares(sampler, n_draws=10_000):
    return (run(sampler, 20, n_draws).draws ** 2).mean(axis=2)


@pytest.mark.parametrize("h", [0.1, 0.8])
def test_ula_variance(h):
    assert gap(squares(ULA(h)), 1 / (1 - h / 2)) < LIMIT


def leg(time, friction):
    """Free motion, the sag of x under a unit gradient, and the noise's covariance."""
    e = np.exp(-friction * time)
    glide, cross = (1 - e) / friction, (1 - e) ** 2 / friction
    spread = (2 * friction * time - 3 + 4 * e - e * e) / friction**2
    noise = np.array([[spread, cross], [cross, 1 - e * e]])
    return np.array([[1, glide], [0, e]]), (time - glide) / friction, noise


@pytest.mark.parametrize(("h", "friction"), [(0.1, 2), (0.4, 1), (0.002, 0.1)])
def test_underdamped_variance(h, friction):
    free, sag, noise = leg(h, friction)
    step = free - [[sag, 0], [free[0, 1], 0]]
    exact = solve_discrete_lyapunov(step, noise)[0, 0]
    assert exact == pytest.approx(1 + h / (2 * friction), abs=(h / friction) ** 2)
    assert gap(squares(ULMC(h, friction), 2500), exact) < LIMIT


def midpoint_variance(h, friction):
    """From the second moments' recursion, averaged over the random time."""
    recursion, noise = np.zeros((4, 4)), np.zeros((2, 2))
    for share in (np.arange(200) + 0.5) / 200:
        first, sag, early = leg(share * h, friction)
        second, _, late = leg((1 - share) * h, friction)
        force = h * np.outer(second[:, 1], [1, 0])
        step = (second - force) @ first + sag * force
        recursion += np.kron(step, step) / 200
        noise += ((second - force) @ early @ (second - force).T + late) / 200
    return np.linalg.solve(np.eye(4) - recursion, noise.ravel())[0]


def test_midpoint_variance_is_third_order():
    coarse, fine = (midpoint_variance(h, 1) - 1 for h in (0.2, 0.1))
    assert np.log2(coarse / fine) == pytest.approx(3, abs=0.05)
    for h in (0.4, 1.2):
        assert gap(squares(Midpoint(h, 1), 50_000), midpoint_variance(h, 1)) < LIMIT


@pytest.mark.parametrize("dense", [False, True], ids=["local", "general"])
@pytest.mark.parametrize("excess_rate", [0, 0.7])
def test_zigzag_flips(dense, excess_rate):
    target = Gaussian(0, np.eye(10) if dense else sparse.eye_array(10))
    result = run(ZigZag(excess_rate, keep_path=True), 10, 10_000, target)
    path = result.paths[0]
    rate = len(path.times) / path.times[-1] / 10
    assert rate == pytest.approx(1 / np.sqrt(2 * np.pi) + excess_rate, rel=0.015)
    if excess_rate == 0:
        flipped = path.velocities[1:] != path.velocities[:-1]
        distance = np.abs(path.positions[1:][flipped])
        assert stats.kstest(distance, "rayleigh").pvalue > 1e-3


def test_zigzag_effective_draws():
    """The variance of a time average over T is 1 / (0.627 T)."""
    draws = run(ZigZag(interval=0.5), 100, 10_000).draws
    averages = draws.reshape(4, 25, 400, 100).mean(axis=2)
    assert 1 / (200 * (averages**2).mean()) == pytest.approx(0.627, rel=0.06)


@pytest.mark.parametrize("rate", [0.2, 1.424])
def test_bps_events(rate):
    result = run(BPS(rate, "sphere", interval=1, keep_path=True), 49, 4000)
    path = result.paths[0]
    assert len(path.times) / 4000 == pytest.approx(7 * (0.399 + rate), rel=0.02)
    np.testing.assert_allclose((path.velocities**2).sum(axis=1), 49)
    # A bounce, unlike a refreshment, changes the velocity only along the position.
    change, x = np.diff(path.velocities, axis=0)[:-1], path.positions[1:-1]
    along = np.abs((change * x).sum(axis=1)) / np.linalg.norm(change, axis=1)
    refreshed = along < 0.999 * np.linalg.norm(x, axis=1)
    assert refreshed.mean() == pytest.approx(rate / (0.399 + rate), abs=0.015)


def test_bps_without_refreshment_keeps_its_angular_momentum():
    for path in run(BPS(0, keep_path=True), 5, 500).paths:
        x, v = path.positions, path.velocities
        kept = (x * x).sum(axis=1) * (v * v).sum(axis=1) - (x * v).sum(axis=1) ** 2
        assert len(kept) > 100
        np.testing.assert_allclose(kept, kept[0], rtol=1e-8)


def test_boomerang_never_bounces_on_its_own_gaussian():
    result = run(Boomerang(0.1), 10, 10_000)
    assert result.diagnostics.acceptance == 0
    assert result.diagnostics.n_events / (4 * 10_200 * 2) == pytest.approx(
        0.1, rel=0.05
    )


@pytest.mark.parametrize(
    ("sampler", "acceptance"),
    [(MRW(), 0.234), (MALA(), 0.574), (HMC(8), 0.75)],
    ids=str,
)
def test_steps_are_tuned_to_the_known_acceptance(sampler, acceptance):
    target = Gaussian(0, np.full(100, 1e6))
    found = run(sampler, 100, 500, target).diagnostics.acceptance
    assert found == pytest.approx(acceptance, abs=0.07)


def mixing_lag(series):
    series = np.atleast_3d(series - series.mean())
    n = series.shape[1]
    sums = fftconvolve(series, series[:, ::-1], axes=1)[:, n - 1 :].sum(axis=(0, 2))
    lag = np.argmax(sums < sums[0] / np.e)
    return lag - (sums[0] / np.e - sums[lag]) / (sums[lag - 1] - sums[lag])


@pytest.mark.parametrize(
    ("make", "statistic", "exponent"),
    [
        (lambda d: ZigZag(interval=0.1), "momentum", 1),
        (lambda d: ZigZag(interval=0.3), "radius", 1),
        (lambda d: ZigZag(interval=0.3), "coordinate", 1),
        (lambda d: BPS(1.424, "sphere", 0.1 / d**0.5), "momentum", 1),
        (lambda d: BPS(1.424, "sphere", 0.3 * d**0.5), "radius", 2),
        (lambda d: BPS(1.424, "sphere", 0.3 * d**0.5), "coordinate", 2),
        (lambda d: MALA(thin=1), "radius", 4 / 3),
        (lambda d: MALA(thin=1), "coordinate", 4 / 3),
    ],
)
def test_effort_to_mix(make, statistic, exponent):
    efforts = []
    for d in (16, 256):
        start = np.random.default_rng(0).standard_normal(d)
        result = run(make(d), d, 3000, x0=start, n_warmup=0)
        radius = (result.draws**2).sum(axis=2)
        series = {
            "momentum": np.diff(radius),
            "radius": radius,
            "coordinate": result.draws,
        }
        steps = result.diagnostics.n_events / 12_000 or 1
        cost = 1 if isinstance(result.sampler, ZigZag) else d
        efforts.append(mixing_lag(series[statistic]) * steps * cost)
    assert np.log(efforts[1] / efforts[0]) / np.log(16) == pytest.approx(
        exponent, abs=0.2
    )


def test_mala_needs_its_warm_start_at_the_mode():
    cold, warm = (
        run(MALA(0.136, 1, warm_start), 1000, 100, x0=np.zeros(1000), n_warmup=0)
        for warm_start in (False, True)
    )
    assert cold.diagnostics.acceptance < 0.01
    assert warm.diagnostics.acceptance == pytest.approx(0.574, abs=0.1)
