"""A prior means what the manual says."""

import numpy as np
import pytest
from cases import assert_moments, centred
from helpers import draws_of, fit, simulate

from skmcmc.priors import Normal


def prior_draws(X, **settings):
    """With next to no weight on the data, the posterior is the prior."""
    weight = np.full(len(X), 1e-12)
    return draws_of(fit(X, np.arange(len(X)) % 2, weight, n_draws=5000, **settings))


def mixed_columns(d):
    X = simulate(50, d)[0] * 7 + 3
    X[:, 0] = np.where(np.arange(50) < 10, 2.0, 6.0)
    return X, np.concatenate([[4.0], X[:, 1:].std(axis=0)])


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
