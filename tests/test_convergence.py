"""Default settings converge, with no warning, on real and on awkward data."""

import numpy as np
import pytest
from helpers import fit, simulate
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer

from skmcmc.priors import Normal


def assert_converged(model):
    report = model.diagnostics_
    assert report.converged
    assert min(report.ess_bulk.min(), report.ess_tail.min()) >= 400
    assert report.r_hat.max() <= 1.01


@pytest.mark.parametrize("sampler", ["auto", "zigzag"])
@pytest.mark.parametrize(
    "name", ["pima", "german", "wells", "endometrial", "eeg", "fremtpl2", "sonar"]
)
def test_real_data(load_set, name, sampler):
    assert_converged(fit(*load_set(name), sampler=sampler))


@pytest.mark.parametrize("name", ["spambase", "musk", "adult", "covertype"])
def test_harder_real_data(load_set, name):
    assert_converged(fit(*load_set(name)))


@pytest.mark.parametrize("sampler", ["auto", "zigzag", "nuts"])
def test_breast_cancer_in_raw_units(sampler):
    assert_converged(fit(*load_breast_cancer(return_X_y=True), sampler=sampler))


@pytest.mark.parametrize("sampler", ["auto", "zigzag"])
@given(
    n=st.sampled_from([1, 2, 9, 150, 6000]),
    d=st.integers(1, 7),
    tails=st.sampled_from([1, 3, 100]),
    rare=st.booleans(),
    signal=st.sampled_from([0, 2, 50]),
    intercept=st.sampled_from([0, -6]),
    weighted=st.booleans(),
)
def test_generated_problems(sampler, n, d, tails, rare, signal, intercept, weighted):
    """These also put every bound against the true rate: a broken one raises."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_t(tails, (n, d)) + rng.standard_normal((n, 1))
    if rare:
        X[:, 0] = rng.random(n) < 0.01
    y = intercept + signal * X[:, -1] + rng.logistic(size=n) > 0
    weight = np.ceil(rng.lognormal(0, 1, n)) if weighted else None
    model = fit(X, y, weight, sampler=sampler, classes=[False, True])
    assert_converged(model)
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("seed", range(4))
def test_few_events_and_wild_columns(seed):
    """A sparse guide misleads here, and a subset is mostly a few enormous rows."""
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((10_000, 20))
    y = np.arange(10_000) < 8
    assert_converged(fit(X, y, prior=Normal(0, 0.1), fit_intercept=bool(seed % 2)))


def test_no_events_and_a_long_tail():
    X = simulate(53, 52)[0] + 100 * simulate(53, 1, seed=1)[0]
    model = fit(X, np.zeros(53, int), classes=[0, 1], n_draws=10_000)
    assert model.diagnostics_.ess_tail.min() > 4000


def test_enormous_counts():
    X, y = np.array([[0], [0], [1], [1]]), [1, 0, 1, 0]
    model = fit(X, y, np.array([1, 3, 2, 2]) * 1e11)
    slope = model.posterior_["coef"]
    sd = np.sqrt((1 + 1 / 3 + 1 / 2 + 1 / 2) / 1e11)
    assert slope.mean() == pytest.approx(np.log(3), abs=0.1 * sd)
    assert slope.std() == pytest.approx(sd, rel=0.06)
