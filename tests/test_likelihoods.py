"""One contract for every likelihood, against SciPy's statement of it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models import MODELS, WITH_BOUNDS
from numpy.testing import assert_allclose
from scipy.special import softmax

from skmcmc._kernels.base import PANEL_ROWS
from skmcmc._target import passes
from skmcmc._target.approximation import at_mode, row_bounds
from skmcmc._target.design import Design
from skmcmc._target.mode import Objective
from skmcmc._target.penalty import Kind
from skmcmc._target.prior import Prior, factors
from skmcmc._target.split import assemble
from skmcmc._workers import Workers

every_model = pytest.mark.parametrize("name", MODELS)


class Rows:
    """Simulated rows, with eta shaped (predictor, row)."""

    def __init__(self, name, n=300, spread=1.5, seed=0):
        rng, self.model = np.random.default_rng(seed), MODELS[name]
        self.eta = spread * rng.standard_normal((self.model.n_predictors, n))
        self.extras = self.model.draw_extras(rng)
        law = self.model.law(self.arrange(self.eta), **self.extras)
        self.outcome = law.rvs(random_state=rng).astype(float)
        self.y = np.log(self.outcome) if name == "gamma" else self.outcome
        self.weight = rng.uniform(0.2, 3, n)
        self.kernel = self.model.kernel(self.outcome, self.weight)
        self.extra = np.hstack([[], *self.extras.values()])

    def arrange(self, eta):
        return eta.T if self.model.n_predictors > 1 else eta[0]

    def truth(self, eta, extra=None):
        extras = self.extras
        if extra is not None and extras:
            parts = [extra] if "cutpoints" in extras else extra
            extras = dict(zip(extras, parts, strict=True))
        return -self.model.log_likelihood(self.outcome, self.arrange(eta), **extras)

    def expand(self, eta):
        return self.kernel.expand(eta, self.y, self.extra)


@every_model
@pytest.mark.parametrize("shift", [0.3, -2, 12, -25])
def test_losses(name, shift):
    rows = Rows(name)
    moved = rows.eta + shift * np.arange(1, len(rows.eta) + 1)[:, None]
    if name == "negative binomial":
        moved = moved.clip(-8)  # beyond which SciPy's form loses its digits
    rise = rows.expand(moved)[0] - rows.expand(rows.eta)[0]
    assert_allclose(rise, rows.truth(moved) - rows.truth(rows.eta), 1e-10, 1e-10)


@every_model
def test_derivatives(name):
    rows, h = Rows(name, spread=3), 1e-5
    _, slope, curvature = rows.expand(rows.eta)
    for k, nudge in enumerate(h * np.eye(len(rows.eta))[:, :, None]):
        above, below = rows.expand(rows.eta + nudge), rows.expand(rows.eta - nudge)
        noise = 1e-9 * (1 + np.abs(above[0]).max())
        assert_allclose(slope[k], (above[0] - below[0]) / (2 * h), 1e-7, noise)
        second = curvature
        if name == "softmax":
            second = curvature * (nudge / h - curvature[k])
        if name != "robust":
            assert_allclose(second, (above[1] - below[1]) / (2 * h), 1e-6, noise)


@every_model
def test_far_tails(name):
    """Nothing overflows, and a row's loss only rises as it gets more wrong."""
    rows, last = Rows(name, n=64), {}
    for size in [40, 300, 1e3, 1e6, 1e30, 1e100]:
        for sign in (-1, 1):
            eta = rows.eta.copy()
            eta[0] = sign * size
            loss, slope, curvature = rows.expand(eta)
            assert np.isfinite([loss, slope[0], curvature[0]]).all()
            assert (curvature >= 0).all()
            assert (curvature <= rows.kernel.max_curvature + (name == "softmax")).all()
            wrong = last.get(sign, loss) > 5
            assert (loss[wrong] >= last.get(sign, loss)[wrong] * (1 - 1e-12)).all()
            last[sign] = loss


def test_probit_keeps_its_digits():
    rows = Rows("probit", n=4001)
    eta = np.sinh(np.linspace(-12, 12, 4001))[None]
    assert_allclose(rows.expand(eta)[0], rows.truth(eta), 2e-14, 2e-15)


@every_model
def test_on_simulated_outcomes_the_slope_has_mean_0_and_the_curvature_as_variance(name):
    rows = Rows(name, n=200_000, spread=0.7)
    _, slope, curvature = rows.expand(rows.eta)
    if name == "softmax":
        curvature = curvature * (1 - curvature)
    for values in (*slope, *(slope**2 - curvature)):
        assert abs(values.mean()) < 4 * values.std() / np.sqrt(len(values))


def target_for(rows, d, weighted):
    """The rows' Regression under flat priors, and their true potential."""
    rng, (m, n) = np.random.default_rng(1), rows.eta.shape
    X, offset = rng.standard_normal((n, d)) / 3, rows.eta[0] if m == 1 else None
    weight = rows.weight if weighted else np.ones(n)
    kernel = rows.model.kernel(rows.outcome, weight)
    given = weight if weighted else None
    design = Design(X, rows.y, kernel, given, offset=offset, extra=rows.extra)
    hypers = factors(len(rows.extra), Kind.FLAT)
    prior = Prior(np.eye(m * d), factors(m * d, Kind.FLAT), hypers, np.inf, [])
    prior.factors["precision"] = 1
    mode = Objective(design, prior, Workers()).expand(rng.standard_normal(m * d) / 3)
    axes, _ = np.linalg.qr(rng.standard_normal((m * d, m * d)))
    frame = at_mode(mode, axes).moved(rng.random(m * d), 1 + rng.random(m * d))
    target = assemble(replace(frame, guide=design), design, None, True, Workers())
    start, matrix = frame.coefficients()

    def truth(x):
        eta = (start + matrix @ x[: m * d]).reshape(m, d) @ X.T
        return weight @ rows.truth(eta if m > 1 else eta + offset, x[m * d :])

    return target, truth


@every_model
@pytest.mark.parametrize(("n", "d", "weighted"), [(5, 1, False), (700, 13, True)])
def test_the_sum_over_rows_and_its_gradient(name, n, d, weighted):
    rows, rng = Rows(name, n), np.random.default_rng(2)
    target, truth = target_for(rows, d, weighted)
    extras = rows.extra * np.array([[1], [0.5], [30]])
    points = np.hstack([rng.standard_normal((3, len(rows.eta) * d)), extras])
    expected = np.array([truth(point) for point in points])
    assert_allclose(np.diff(target.evaluate(points, False)), np.diff(expected), 1e-9)
    for point, gradient in zip(points, target.evaluate(points, True), strict=True):
        nudges = 1e-5 * np.eye(len(point))
        slopes = [(truth(point + h) - truth(point - h)) / 2e-5 for h in nudges]
        rough = 1e-3 if rows.kernel.has_rough_slopes else 1e-5
        assert_allclose(gradient, slopes, 1e-5, rough)


@pytest.mark.parametrize("name", WITH_BOUNDS)
@given(
    spread=st.sampled_from([0.01, 1, 4, 30]),
    length=st.sampled_from([0.02, 0.3, 3, 30]),
    radius=st.sampled_from([0.5, 4]),
    seed=st.integers(0, 99),
)
def test_the_bounds_hold(name, spread, length, radius, seed):
    """Each row's remainder, and its gradient, against c |z|^3 / 6 and c |z|^2 / 2."""
    rows, rng = Rows(name, 200, 1, seed), np.random.default_rng(seed)
    (m, n), d = rows.eta.shape, 2 if name == "softmax" else 1
    X = rng.standard_normal((n, d))
    design = Design(X, rows.y, rows.kernel, rows.weight)
    basis = length * np.tril(rng.standard_normal((m * d, m * d)))
    eta, norm = np.zeros((2, m, n + PANEL_ROWS))
    point = rng.standard_normal(m * d) * (
        min(spread, 4) if name == "poisson" else spread
    )
    passes.measure(design, point, basis, eta, norm, range(n))
    bound = row_bounds(design, eta, norm, radius, Workers())
    eta, vectors = eta[:, :n], np.einsum("zkj,ij->kiz", basis.reshape(-1, m, d), X)
    loss, slope, curvature = rows.expand(eta)
    for distance in radius * np.array([1, -1, 0.3, -0.3]):
        z = rng.standard_normal(m * d)
        t = vectors @ (z * distance / np.linalg.norm(z))
        if m > 1:
            t -= (softmax(eta, axis=0) * t).sum(axis=0)
        moved_loss, moved_slope, _ = rows.expand(eta + t)
        value = moved_loss - loss - (t * (slope + curvature * t / 2)).sum(axis=0)
        pull = np.einsum("ki,kiz->iz", moved_slope - slope - curvature * t, vectors)
        rounding = 1e-12 * (1 + np.abs(loss) + np.abs(t).max(axis=0) ** 2)
        limit = np.where(bound < 1e100, bound / rows.weight * distance**2, np.inf)
        limit *= 1 + 1e-9
        assert (np.abs(value) <= limit * abs(distance) / 6 + rounding).all()
        assert (np.linalg.norm(pull, axis=1) <= limit / 2 + rounding).all()


@pytest.mark.parametrize(
    ("name", "eta", "reach", "share"),
    [
        ("logistic", -np.log(2 + np.sqrt(3)), 0.3, 0.98),
        ("logistic", -12, 5, 0.99),
        ("poisson", 2, 3, 0.999),
        ("probit", -1, 0.3, 0.95),
    ],
)
def test_the_bounds_are_tight(name, eta, reach, share):
    kernel, y = Rows(name).kernel, np.zeros(1)
    ones = np.ones((1, PANEL_ROWS))
    (bound,) = row_bounds(
        Design(ones[:, :1], y, kernel), eta * ones, ones, reach, Workers()
    )
    _, slope, curvature = kernel.expand(eta, y)
    excess = kernel.expand(eta + reach, y)[1] - slope - curvature * reach
    assert share * bound < abs(excess.item()) * 2 / reach**2 <= bound * (1 + 1e-9)
