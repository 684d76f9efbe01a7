"""Subsampling for the models that have parameters of their own."""

import numpy as np
import pytest
from helpers import LIMIT, gap_between
from models import MODELS, stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skmcmc._target import split
from skmcmc._target.design import Design
from skmcmc._target.jets.rows import JetRows
from skmcmc._target.jets.rule import JetRule
from skmcmc._workers import Workers
from skmcmc.estimators import _routes
from skmcmc.priors import Gamma, Laplace, Normal

NAMES = ["ordinal", "robust", "negative binomial", "gamma"]
NO_ROWS = np.empty(0, np.int64)


def one_row(name, rng, size, /, **fixed):
    """Light rows of one, at any distance from its fit. A unit step moves its predictor
    and each extra parameter by up to about `size`."""
    model, eta = MODELS[name], rng.normal(0, 2)
    extras = model.draw_extras(rng) | fixed
    y = model.law(rng.normal([eta], 2), **extras).rvs(random_state=rng)
    y = np.atleast_1d(y).astype(float)
    centre, weight = np.hstack(list(extras.values())), rng.uniform(0.5, 2, 1)
    likelihood = model.kernel(y, weight)
    design = Design(
        np.ones((1, 1)), np.log(y) if name == "gamma" else y, likelihood, weight
    )
    sizes = size * rng.random(1 + len(centre)) ** 3
    powers = np.array(likelihood.jet_powers(centre))
    sizes[1:][powers == -1] /= max(3.1 * size, 1)  # a reciprocal stays positive
    rule = JetRule(
        np.array([eta]), np.zeros(1), sizes[None, :1], 3, 0, np.inf,
        centre=centre, spread=sizes[1:], powers=powers, tails=NO_ROWS,
    )  # fmt: skip
    norm = sizes[None, :1]
    bounds = rule.bounds(design, np.array([[eta]]), norm, Workers())
    return JetRows(design, rule, bounds, norm, NO_ROWS, Workers()), len(sizes)


@pytest.mark.parametrize("size", [0.003, 0.1, 1])
@pytest.mark.parametrize(
    ("name", "fixed"),
    [
        *((name, {}) for name in NAMES),
        *(("robust", {"df": df}) for df in (1.0, 60.0, 3e3)),
        *(("negative binomial", {"size": size}) for size in (30.0, 1e4)),
    ],
    ids=str,
)
def test_remainders_keep_within_their_bounds(name, fixed, size):
    """Small steps would show an error in any derivative, and large ones in the growth.
    Some must come near the bound, or the test would prove little."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(300):
        rows, d = one_row(name, rng, size, **fixed)
        for step in rng.standard_normal((8, d)):
            distance = 3 * rng.random() ** 0.3
            ends = np.outer([0, distance], step / np.linalg.norm(step))
            change = abs(rows.total_change(ends)) - 1e-11
            shares.append(change / (rows.total * distance**3 / 6))
    assert 0.4 < max(shares) <= 1


def data(name, n):
    """With a rare level, weights and an offset."""
    X, y = MODELS[name].simulate(n, 3, seed=1)
    rng = np.random.default_rng(0)
    X[:, 1], X[:, 2] = np.arange(n) % 200 == 0, rng.normal(0, 0.1, n)
    return X, y, rng.uniform(0.5, 1.5, n)


def fit(name, given, **settings):
    return MODELS[name].estimator(offset_column=2, **settings).fit(*given)


def free(model):
    draws = stacked(model)
    return draws[:, :, np.ptp(draws, axis=(0, 1)) > 0]


@pytest.mark.parametrize("name", NAMES)
def test_jets_and_remainders_sum_to_the_whole(monkeypatch, name):
    seen = []

    def both(approximation, demand, subsample, workers):
        seen.extend(
            split.build_target(approximation, demand, how, workers)
            for how in (False, True)
        )
        return seen[0]

    monkeypatch.setattr(_routes, "build_target", both)
    fit(name, data(name, 30_000), n_draws=4, min_ess=None)
    whole, part = seen
    assert part.n_exact_rows < 1000
    # With so many rows, the remainders are small.
    x = np.random.default_rng(0).standard_normal((20, whole.n_dimensions))
    assert np.std(whole.evaluate(x, False) - part.evaluate(x, False)) < 0.05
    assert_allclose(part.evaluate(x, True), whole.evaluate(x, True), atol=0.15)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {"sampler": way}) for name in NAMES for way in ("auto", "mala")),
        ("gamma", {"sampler": "mrw"}),
        ("robust", {"df_prior": 4}),
        ("negative binomial", {"size_prior": 50}),
        ("ordinal", {"prior": Normal(0, Gamma(2, 2))}),
        ("negative binomial", {"prior": Laplace(0, 1, lower=0)}),
    ],
)
def test_subsampled_against_every_row(name, settings):
    given = data(name, 5000)
    full, some = (
        fit(name, given, subsample=how, n_draws=2500, **settings)
        for how in (False, True)
    )
    assert some.diagnostics_.subsampled
    assert not full.diagnostics_.subsampled
    assert gap_between(free(full), free(some)) < LIMIT


def in_copies(name, n, n_draws, **settings):
    """The gap between a skewed posterior from n rows, and that from many light copies
    of them; and whether those were subsampled."""
    model, copies = MODELS[name], 300
    X, y = model.simulate(n, 2, seed=3)
    settings["n_draws"] = n_draws
    plain = model.under_fixed_priors(1, subsample=False, **settings).fit(X, y)
    found = model.under_fixed_priors(1, subsample=True, **settings)
    found.fit(np.tile(X, (copies, 1)), np.tile(y, copies), 1 / copies)
    return gap_between(free(plain), free(found)), found.diagnostics_.subsampled


SKEWED = [
    ("ordinal", 10, {}),
    ("gamma", 100, {}),
    ("robust", 60, {"df_prior": 2}),
    ("negative binomial", 15, {"size_prior": Gamma(100, 50)}),
]


@pytest.mark.parametrize(("name", "n", "settings"), SKEWED)
def test_skewed_posteriors(name, n, settings):
    error, subsampled = in_copies(name, n, 10_000, **settings)
    assert subsampled
    assert error < LIMIT


@pytest.mark.parametrize(("name", "n", "settings"), SKEWED)
def test_the_jets_alone_fail(monkeypatch, name, n, settings):
    monkeypatch.setattr(JetRule, "bounds", lambda _, rows, *rest: 1e-30 * rows.weight)
    assert in_copies(name, n, 10_000, **settings)[0] > LIMIT


def test_a_funnel_keeps_every_row():
    error, subsampled = in_copies("gamma", 7, 2500)
    assert not subsampled
    assert error < LIMIT


def test_large_counts_reach_the_tail_of_size():
    """There the rows' losses all but cancel the normaliser, and their jets do not."""
    model, rng = MODELS["negative binomial"], np.random.default_rng(0)
    X = rng.standard_normal((250, 2))
    y = rng.poisson(50 * np.exp(X.sum(axis=1) / 3))
    plain = model.estimator(n_draws=5000).fit(X, y).posterior_["size"]
    copied = model.estimator(subsample=True, random_state=1, min_ess=None)
    copied.fit(np.tile(X, (120, 1)), np.tile(y, 120), 1 / 120)
    share = np.mean(copied.posterior_["size"] < np.quantile(plain, 0.03))
    assert share == pytest.approx(0.03, abs=0.015)


@pytest.mark.parametrize("name", NAMES)
def test_tall_data_is_subsampled_by_default(name):
    X, y, weight = data(name, 50_000)
    model = fit(name, (X, y, weight), n_jobs=1)
    assert model.diagnostics_.converged
    assert model.diagnostics_.rows_touched < 4000 * len(X) / 10
    other = fit(name, (sparse.csr_array(X), y, weight), n_jobs=2)
    assert_array_equal(stacked(other), stacked(model))


@pytest.mark.parametrize("value", [30, 1e9])
@pytest.mark.parametrize(
    ("name", "key"), [("robust", "df"), ("negative binomial", "size")]
)
def test_nearly_normal_or_poisson_data_are_subsampled(name, key, value):
    """The parameter is then poorly known, so its far quantiles are compared."""
    model, rng = MODELS[name], np.random.default_rng(0)
    X = rng.standard_normal((20_000, 2))
    extras = model.draw_extras(rng) | {key: value}
    y = model.law(X.sum(axis=1) / 3, **extras).rvs(random_state=rng)
    fits = [
        model.estimator(subsample=how, n_draws=2500).fit(X, y)
        for how in (False, "auto")
    ]
    assert fits[1].diagnostics_.rows_touched < fits[0].diagnostics_.rows_touched / 10
    edges = np.quantile(fits[0].posterior_[key], [0.01, 0.1, 0.5, 0.9, 0.99])
    seen = (
        np.dstack([own.posterior_["coef"], own.posterior_[key][..., None] > edges])
        for own in fits
    )
    assert gap_between(*seen) < LIMIT


def test_a_broken_bound_is_an_error(monkeypatch):
    bounds = JetRule.bounds
    monkeypatch.setattr(JetRule, "bounds", lambda *given: bounds(*given) / 300)
    with pytest.raises(RuntimeError, match="proved bound"):
        fit("gamma", data("gamma", 1000), subsample=True)
