"""A prior means what the manual says, and the defaults do not depend on units."""

import numpy as np
import pytest
from helpers import LIMIT, SAMPLERS, draws_of, fit, gap, gap_between, moments, simulate
from numpy.testing import assert_allclose, assert_array_equal

from skmcmc.priors import Normal


def assert_moments(values, mean, sd, rounding=5e-4):
    mean, sd = np.atleast_1d(mean), np.atleast_1d(sd)
    slack = rounding * np.concatenate([np.ones(len(sd)), 2 * sd])
    assert gap(moments(values, mean), np.concatenate([mean, sd**2]), slack) < LIMIT


def prior_draws(X, **settings):
    """With next to no weight on the data, the posterior is the prior."""
    weight = np.full(len(X), 1e-12)
    return draws_of(fit(X, np.arange(len(X)) % 2, weight, n_draws=5000, **settings))


def mixed_columns(d):
    X = simulate(50, d)[0] * 7 + 3
    X[:, 0] = np.where(np.arange(50) < 10, 2.0, 6.0)
    return X, np.concatenate([[4.0], X[:, 1:].std(axis=0)])


def centred(draws, X):
    return np.dstack(
        [draws[:, :, 0] + draws[:, :, 1:] @ X.mean(axis=0), draws[:, :, 1:]]
    )


@pytest.mark.parametrize("d", [2, 12])
def test_the_default_prior(d):
    X, spread = mixed_columns(d)
    scale = min(2.5, 5 / np.sqrt(0.16 + d - 1))
    expected = np.concatenate([[2.5], scale / spread])
    assert_moments(centred(prior_draws(X), X), np.zeros(d + 1), expected, 0)


@pytest.mark.parametrize("autoscale", [False, True])
@pytest.mark.parametrize("center", [False, True])
def test_a_prior_means_what_it_says(autoscale, center):
    X, spread = mixed_columns(3)
    loc, scale = np.array([1.0, -2, 0]), np.array([0.5, 2, 3])
    draws = prior_draws(
        X, prior=Normal(loc, scale, autoscale), intercept_prior=Normal(-4, 0.3),
        center_intercept=center,
    )  # fmt: skip
    sd = scale / spread if autoscale else scale
    assert_moments(centred(draws, X) if center else draws, [-4, *loc], [0.3, *sd], 0)


def test_without_an_intercept_a_constant_column_is_one():
    X = np.column_stack([np.full(50, 4.0), np.zeros(50), mixed_columns(2)[0][:, 0]])
    draws = prior_draws(X, fit_intercept=False)
    assert not draws[:, :, 1].any()
    assert_moments(draws[:, :, [0, 2]], [0, 0], [2.5 / 4, 2.5 / 4], 0)


@pytest.mark.parametrize("sampler", SAMPLERS)
class TestKnownPosteriors:
    def test_only_a_constant_column(self, sampler):
        model = fit(np.full((1000, 1), 3.0), np.arange(1000) < 280, sampler=sampler)
        assert_moments(draws_of(model)[:, :, :1], -0.945, 0.070)
        assert not model.posterior_["coef"].any()

    def test_no_events_yet(self, sampler):
        model = fit(np.ones((40, 1)), np.ones(40, int), classes=[0, 1], sampler=sampler)
        assert_moments(draws_of(model)[:, :, :1], 4.558, 1.234)

    def test_separated(self, sampler):
        model = fit([[-2], [-1], [1], [2]], [0, 0, 1, 1], sampler=sampler)
        assert_moments(model.posterior_["coef"], 1.981, 1.031)

    @pytest.mark.parametrize("as_counts", [False, True])
    def test_weights_count_repeats(self, sampler, as_counts):
        X, y = np.array([[0], [0], [1], [1]]), np.array([1, 0, 1, 0])
        counts = np.array([30, 970, 45, 955])
        data = (X, y, counts) if as_counts else (X.repeat(counts, 0), y.repeat(counts))
        draws = centred(draws_of(fit(*data, sampler=sampler)), X)
        assert_moments(draws, [-3.271, 0.420], [0.120, 0.240])

    @pytest.mark.parametrize("unit", [1, 1e5, 1e9])
    def test_identical_columns_keep_the_prior_on_their_difference(self, sampler, unit):
        X, y = simulate(500, 1)
        model = fit(np.hstack([X, X]) * unit, y, prior=Normal(0, 1), sampler=sampler)
        assert_moments(np.diff(model.posterior_["coef"]), 0, np.sqrt(2), 0)
        total = model.posterior_["coef"].sum(axis=2, keepdims=True) * unit
        alone = fit(X, y, prior=Normal(0, np.sqrt(2) * unit), random_state=1)
        assert gap_between(total, alone.posterior_["coef"]) < LIMIT


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_integer_weights_equal_repeated_rows(sampler):
    X, y = simulate(30, 4)
    counts = np.random.default_rng(0).integers(0, 5, 30)
    weighted = fit(X, y, counts, sampler=sampler, n_draws=5000)
    repeated = fit(X.repeat(counts, 0), y.repeat(counts), n_draws=5000, random_state=1)
    assert gap_between(draws_of(weighted), draws_of(repeated)) < LIMIT


def test_a_row_of_weight_zero_is_no_row():
    X, y = simulate(60, 3)
    X[:, 0], X[:10] = X[:, 0] > 0, 1e100
    weight = np.where(np.arange(60) < 10, 0, 2.0)
    assert_array_equal(draws_of(fit(X, y, weight)), draws_of(fit(X[10:], y[10:], 2.0)))


@pytest.mark.parametrize(("factor", "shift"), [(1e-130, 0), (1e130, 0), (-3, 1e9)])
def test_units_change_no_prediction(factor, shift):
    X, y = simulate(200, 3)
    other = X * [factor, 1, 1] + [shift, 0, 0]
    first, second = fit(X, y), fit(other, y, random_state=1)
    eta = [
        m.posterior_["coef"] @ rows[:5].T + m.posterior_["intercept"][:, :, None]
        for m, rows in [(first, X), (second, other)]
    ]
    assert gap_between(*eta) < LIMIT
    assert_allclose(second.predict_proba(other), first.predict_proba(X), atol=0.01)
    assert np.isfinite(second.summary()["sd"]).all()


@pytest.mark.parametrize("value", [0, 0.1])
@pytest.mark.parametrize("weight", [None, np.linspace(0.3, 3, 200)])
def test_a_constant_column_is_as_if_absent(value, weight):
    X, y = simulate(200, 6)
    model = fit(np.insert(X, 1, value, axis=1), y, weight)
    assert not model.posterior_["coef"][:, :, 1].any()
    without = draws_of(fit(X, y, weight, random_state=1))
    assert gap_between(np.delete(draws_of(model), 2, axis=2), without) < LIMIT


def test_no_column_is_dropped_under_a_given_prior():
    X, y = simulate(200, 2)
    X[:, 1] = 5
    assert_moments(fit(X, y, prior=Normal(1, 2)).posterior_["coef"][:, :, 1:], 1, 2, 0)


@pytest.mark.parametrize("scale", [1e3, 1e6])
def test_separated_data_under_a_very_wide_prior(scale):
    """The slope is then half-normal."""
    X = np.array([[-2.0], [-1], [1], [2]])
    slope = fit(X, [0, 0, 1, 1], prior=Normal(0, scale)).posterior_["coef"] / scale
    assert_moments(slope, np.sqrt(2 / np.pi), np.sqrt(1 - 2 / np.pi), 2e-3)
