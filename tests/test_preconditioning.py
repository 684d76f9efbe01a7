"""The coordinates that `skmcmc.sample` learns for a user's functions."""

import numpy as np
import pytest
from helpers import LIMIT, quantile_gap
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.sparse.linalg import spsolve
from scipy.special import expit

import skmcmc
from skmcmc._target.frame import Frame, SteppedFrame
from skmcmc.samplers import HMC, NUTS, _nuts
from skmcmc.samplers._links import Links
from skmcmc.samplers._stiff import squeezed
from skmcmc.targets._callables import Callables

D = 120
# Each is a distribution, with its potential and the derivative of that.
NORMAL = stats.norm, lambda z: z * z / 2, lambda z: z
SKEWED = (
    stats.genlogistic(3),
    lambda z: z + 4 * np.logaddexp(0, -z),
    lambda z: 1 - 4 * expit(-z),
)
HEAVY = stats.t(4), lambda z: 2.5 * np.log1p(z * z / 4), lambda z: 5 * z / (4 + z * z)
KINKED = stats.laplace, np.abs, np.sign


def series(d=D):
    """To the shocks of an autoregression about x[0], in shuffled and uneven units."""
    rng = np.random.default_rng(0)
    unmix = np.eye(d) - 0.95 * np.eye(d, k=-1)
    unmix[1:, 0] = -0.5
    return sparse.csr_array(unmix[:, rng.permutation(d)] * np.geomspace(0.01, 100, d))


def functions(unmix, shocks):
    _, value, slope = shocks
    back = sparse.csr_array(unmix.T)
    return lambda x: value(unmix @ x).sum(), lambda x: back @ slope(unmix @ x)


def sample(unmix, shocks, **options):
    """The result, and its shocks' gap from their distribution."""
    potential, grad = functions(unmix, shocks)
    x0 = np.zeros(unmix.shape[0])
    result = skmcmc.sample(potential, x0, grad=grad, random_state=0, **options)
    return result, quantile_gap(result.draws @ unmix.T.toarray(), shocks[0], pool=True)


def density_of(unmix):
    density = Callables(*functions(unmix, NORMAL), unmix.shape[0], None)
    density.starts = np.ones((1, unmix.shape[0]))
    return density


@pytest.mark.parametrize(
    ("shocks", "kind"), [(NORMAL, HMC), (SKEWED, NUTS), (HEAVY, NUTS)]
)
def test_a_series_is_sampled_exactly_in_few_steps(shocks, kind):
    """A diagonal frame would need hundreds of steps a draw."""
    result, error = sample(series(), shocks)
    assert error < LIMIT
    assert isinstance(result.sampler, kind)
    assert result.diagnostics.spacing == 1
    assert result.diagnostics.n_gradients < 20 * 4000


def test_a_hessian_that_says_nothing_does_no_harm():
    unmix = sparse.csr_array(sparse.eye_array(D) - 0.5 * sparse.eye_array(D, k=-1))
    assert sample(unmix, KINKED, min_ess=0, n_draws=500)[1] < LIMIT


def test_a_sampler_that_needs_bounds_has_them():
    unmix = sparse.csr_array(sparse.eye_array(D) - 0.3 * sparse.eye_array(D, k=-1))
    options = {"sampler": "boomerang", "smoothness": 1.69, "min_ess": 0}
    assert sample(unmix, NORMAL, **options)[1] < LIMIT


def grid(side=12):
    step = sparse.eye_array(side, k=-1)
    return sparse.csr_array(
        sparse.eye_array(side**2) - 0.4 * sparse.kronsum(step, step)
    )


def blocks(size=40):
    """In which every coordinate is a hub."""
    return sparse.csr_array(
        sparse.block_diag([sparse.csr_array(np.eye(size) + 0.3)] * 8)
    )


@pytest.mark.parametrize("shape", [series, grid, blocks])
def test_shears_whiten_a_gaussian(shape):
    unmix = shape()
    density, d = density_of(unmix), unmix.shape[0]
    scales = 1 / np.sqrt((unmix.T @ unmix).diagonal())
    density.reframe(Frame(np.zeros(d), scales))
    frame = Links.find(density).shear(density, density.starts)
    assert isinstance(frame, SteppedFrame)
    root = unmix @ frame.directions(np.eye(d)).T
    assert np.linalg.cond(root / np.linalg.norm(root, axis=0)) < 1.1

    # The compiled maps are the frame's own.
    density.reframe(frame)
    x = np.random.default_rng(0).standard_normal((3, d))
    assert_allclose(density.evaluate(x, True), x @ root.T @ root, atol=1e-9)
    assert_allclose(density.evaluate(x, False), np.square(x @ root.T).sum(axis=1) / 2)
    assert_allclose(frame.locate(spsolve(unmix, root @ x.T).T), x, atol=1e-9)


def test_a_dense_hessian_is_given_up_early():
    density = density_of(sparse.csr_array(np.eye(600) + 0.01))
    assert Links.find(density) is None
    assert density.queries()["n_gradients"] < 100


def test_faint_entries_do_not_hide_a_sparse_hessian():
    unmix = np.eye(D) - 0.9 * np.eye(D, k=-1)
    links = Links.find(density_of(sparse.csr_array(unmix + 1e-6)))
    assert np.abs(links.rows - links.columns).max() == 1


class Stiffened:
    """I + 100 u u' + 30 w w', for a level u and a trend w, in uneven units."""

    def __init__(self, d=520):
        axes = np.linalg.qr(np.vander(np.arange(d), 2, increasing=True))[0]
        self.units = np.geomspace(0.01, 100, d)
        self.pull, self.axes = axes * [100, 30], axes

    def __call__(self, z):
        return z + z @ self.pull @ self.axes.T

    def functions(self, shocks):
        _, value, slope = shocks
        return (
            lambda x: value(self(x / self.units)).sum(),
            lambda x: self(slope(self(x / self.units))) / self.units,
        )


def test_squeezes_whiten_a_gaussian():
    unmix = Stiffened()
    d = len(unmix.units)
    density = Callables(*unmix.functions(NORMAL), d, None)
    density.reframe(Frame(np.zeros(d), unmix.units))
    frame = squeezed(density, np.ones((1, d)))
    root = unmix(frame.directions(np.eye(d)) / unmix.units).T
    assert np.linalg.cond(root) < 1.01

    density.reframe(frame)
    x = np.random.default_rng(0).standard_normal((3, d))
    assert_allclose(density.evaluate(x, True), x @ root.T @ root, atol=1e-9)
    assert_allclose(frame.locate(frame.points(x)), x, atol=1e-9)


@pytest.mark.parametrize("shocks", [NORMAL, SKEWED])
def test_stiff_axes_are_sampled_exactly_in_few_steps(shocks):
    """A diagonal frame would need hundreds of steps a draw."""
    unmix = Stiffened()
    potential, grad = unmix.functions(shocks)
    result = skmcmc.sample(potential, 0 * unmix.units, grad=grad, random_state=0)
    assert quantile_gap(unmix(result.draws / unmix.units), shocks[0], pool=True) < LIMIT
    assert result.diagnostics.spacing == 1
    assert result.diagnostics.n_gradients < 30 * 4000


@pytest.mark.parametrize("stride", [1, 3])
def test_nuts_is_exact_with_spaced_states(monkeypatch, stride):
    monkeypatch.setattr(_nuts, "LONG", [0] * stride + [np.inf])
    unmix = sparse.csr_array([[1.0, 0.9], [0.8, 1.0]])
    result, error = sample(unmix, SKEWED, precondition=False, n_draws=2500)
    assert error < LIMIT
    assert (
        result.diagnostics.n_gradients
        > 0.7 * 2**stride * result.diagnostics.n_potentials
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_diverging_trajectory_stops_between_its_states(monkeypatch):
    """Or the user's gradient would be asked for ever further out, and overflow."""
    monkeypatch.setattr(_nuts, "LONG", [0, 0, 0])
    result = skmcmc.sample(
        lambda x: x[0] ** 4, [0.0], grad=lambda x: 4 * x**3 if abs(x) < 1e6 else np.nan,
        sampler=NUTS(target_accept=0.5), precondition=False, random_state=0,
        min_ess=None, n_draws=100,
    )  # fmt: skip
    assert result.diagnostics.divergences > 0


def test_draws_do_not_depend_on_threads():
    one, two = (sample(series(), NORMAL, n_jobs=n, n_draws=100)[0] for n in (1, 2))
    assert_array_equal(one.draws, two.draws)


def test_a_chain_that_starts_on_a_steep_slope_comes_down():
    def potential(x):
        return x[0] + np.exp(-x[0])

    result = skmcmc.sample(
        potential, [[0], [1], [2], [-25]], grad=lambda x: 1 - np.exp(-x), random_state=0
    )
    assert result.diagnostics.spacing == 1
    assert quantile_gap(result.draws, stats.gumbel_r) < LIMIT


@pytest.mark.parametrize("with_gradient", [False, True])
def test_wild_scales_are_learned_from_far_away(with_gradient):
    scales = np.array([1e-3, 1, 1e3])
    covariance = (0.99 + 0.01 * np.eye(3)) * np.outer(scales, scales)
    precision = np.linalg.inv(covariance)
    result = skmcmc.sample(
        lambda x: x @ precision @ x / 2, [0.1, -20, 0], random_state=0,
        grad=precision.dot if with_gradient else None,
    )  # fmt: skip
    assert type(result.sampler).__name__ == ("HMC" if with_gradient else "MRW")
    assert result.diagnostics.spacing <= 4
    z = result.draws @ np.linalg.cholesky(precision)
    assert quantile_gap(z, stats.norm) < LIMIT
