"""The routes for many columns give the dense route's posterior, in little memory."""

import tracemalloc

import numpy as np
import pytest
from helpers import LIMIT, gap_between
from models import MODELS, stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from skmcmc import BayesianLogisticRegression
from skmcmc._target.sparse import metric
from skmcmc.estimators import _choice, _routes
from skmcmc.estimators._inputs import readable
from skmcmc.priors import Flat, Gamma, Laplace, Normal, StudentT


def awkward(name, n, d):
    """Half zeros; a constant column, a rare one, one with a huge mean, and weights."""
    X, y = MODELS[name].simulate(n, d)
    X *= np.random.default_rng(0).random(X.shape) < 0.5
    X[:, 0], X[:, 1], X[:, 2] = 3, np.arange(n) == 1, 1e4 + np.cos(np.arange(n))
    return X, y, np.arange(n) % 4 * 0.7


def assert_same_posterior(monkeypatch, route, model, data):
    found = []
    for kind in (_routes.Dense, route):
        monkeypatch.setattr(_choice, "choose", lambda *_, kind=kind: kind)
        X, y, weight = data
        draws = stacked(model.set_params(n_draws=2500).fit(X, y, weight))
        found.append(np.arcsinh(draws))
    assert_array_equal(*(np.ptp(draws, axis=(0, 1)) == 0 for draws in found))
    assert gap_between(*(d[:, :, np.ptp(d, axis=(0, 1)) > 0] for d in found)) < LIMIT


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("route", [_routes.Sparse, _routes.Wide])
def test_every_model_by_each_route(monkeypatch, name, route):
    monkeypatch.setattr(metric, "MAX_BORDER", 4)
    data = awkward(name, 10 if route is _routes.Wide else 60, 12)
    offset = None if name == "softmax" else 5
    model = MODELS[name].under_fixed_priors(
        1, prior=Normal(0.05, 0.4, True), center_intercept=True, offset_column=offset
    )
    assert_same_posterior(monkeypatch, route, model, data)


@pytest.mark.parametrize(
    ("route", "settings"),
    [
        (route, settings)
        for route in (_routes.Sparse, _routes.Wide)
        for settings in [
            {},
            {"fit_intercept": False, "prior": Normal(0, 0.01)},
            {"center_intercept": False},
            {"prior": Normal(0, Gamma(3, 6), True), "intercept_prior": Flat()},
            {"sampler": "nuts"},
        ]
    ]
    + [
        (_routes.Sparse, {"prior": prior})
        for prior in (Laplace(0, 0.5, True), StudentT(5, 0, 0.5, True))
    ],
    ids=str,
)
def test_settings_by_each_route(monkeypatch, route, settings):
    model = MODELS["logistic"].estimator(**settings)
    assert_same_posterior(monkeypatch, route, model, awkward("logistic", 12, 12))


@pytest.mark.parametrize("n", [10, 24])
@pytest.mark.parametrize(
    "settings",
    [
        {"prior": Normal(0.05, 0.4, True), "offset_column": 5},
        {"fit_intercept": False, "prior": Normal(0, 0.01)},
        {"center_intercept": False, "sigma_prior": 0.5},
        {"prior": Normal(0, Gamma(3, 6), True), "intercept_prior": Flat()},
        {"intercept_prior": StudentT(5, 2, 0.1), "sampler": "nuts"},
    ],
    ids=str,
)
def test_the_linear_model_in_its_singular_vectors(monkeypatch, n, settings):
    monkeypatch.setattr(metric, "MAX_BORDER", 4)
    model = MODELS["linear"].under_fixed_priors(1, center_intercept=True)
    model.set_params(**{"prior": None} | settings)
    assert_same_posterior(
        monkeypatch, _routes.Spectral, model, awkward("linear", n, 12)
    )


@pytest.mark.parametrize("n_copies", [0, 30])
def test_a_thin_regression_that_fits_every_row(monkeypatch, n_copies):
    """Past the dense limit. Copied rows take sigma down to its floor."""
    monkeypatch.setattr(_choice, "MAX_DENSE", 100)
    X, _ = thin(400, 700, 20)
    X = X[np.arange(400 + n_copies) % 400]
    y = X @ np.random.default_rng(1).standard_normal(700)
    model = MODELS["linear"].estimator(random_state=0).fit(X, y)
    assert model.diagnostics_.spacing == 1
    assert_allclose(model.predict(X), y, atol=(1e-6 if n_copies else 0.05) * y.std())


def thin(n, p, per_row):
    rng = np.random.default_rng(0)
    parts = rng.standard_normal(per_row * n), rng.integers(p, size=per_row * n)
    X = sparse.csr_array((*parts, per_row * np.arange(n + 1)), (n, p))
    return X, X @ rng.standard_normal(p) / per_row**0.5 + rng.logistic(size=n) > 0


@pytest.mark.parametrize(
    ("shape", "route"),
    [((9000, 8, 2), "Dense"), ((20, 300, 100), "Wide"), ((300, 700, 5), "Sparse")],
)
def test_sparse_and_dense_forms_give_the_same_draws(monkeypatch, shape, route):
    chosen, choose = [], _choice.choose
    monkeypatch.setattr(
        _choice, "choose", lambda *args: chosen.append(choose(*args)) or chosen[-1]
    )
    X, y = thin(*shape)
    before = X.copy()
    own, other = (
        BayesianLogisticRegression(n_draws=100, random_state=0, n_jobs=n).fit(form, y)
        for n, form in [(1, X), (3, readable(X).toarray())]
    )
    assert [kind.__name__ for kind in chosen] == [route] * 2
    assert own.diagnostics_.subsampled == (route == "Dense")
    assert_array_equal(stacked(own), stacked(other))
    assert_allclose(own.predict_proba(X), other.predict_proba(X.toarray()), atol=1e-6)
    assert_array_equal([X.data, X.indices], [before.data, before.indices])


@pytest.mark.parametrize(("n", "p"), [(10_000, 6000), (200_000, 100)])
def test_sparse_input_is_never_made_dense(n, p):
    X, y = thin(n, p, 3)
    tracemalloc.start()
    model = BayesianLogisticRegression(n_draws=20, min_ess=1, random_state=0).fit(X, y)
    model.predict_proba(X[:5000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * p / 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sampler": "zigzag"}, "ZigZag is limited to 4096 coefficients"),
        ({"subsample": True}, "subsample=True is limited"),
        ({"prior": Flat()}, "flat or has bounds is limited"),
        ({"n_draws": 100_000}, "14.9 GiB"),
    ],
)
def test_what_cannot_run_on_many_columns_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        BayesianLogisticRegression(**settings).fit(*thin(10, 5000, 3))


def test_arcene(load_set):
    assert (
        BayesianLogisticRegression(random_state=0)
        .fit(*load_set("arcene"))
        .diagnostics_.converged
    )


def test_basehock(data_folder):
    with np.load(data_folder / "sets" / "basehock.npz") as data:
        parts = data["X_data"], data["X_indices"], data["X_indptr"]
        X, y = sparse.csr_array(parts, tuple(data["X_shape"])), data["y"]
    model = make_pipeline(
        TfidfTransformer(), BayesianLogisticRegression(random_state=0)
    )
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95
