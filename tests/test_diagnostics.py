import numpy as np
import pytest
from arviz_stats.base import array_stats
from helpers import draws_of, fit, simulate
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from skmcmc._workers import Workers
from skmcmc.posterior.diagnostics import Goal, diagnose


def report_on(draws):
    return diagnose(draws, np.zeros(len(draws), bool), Workers(2))


def assert_equal_to_arviz(report, draws):
    assert_allclose(report.ess_bulk, array_stats.ess(draws, method="bulk"), 1e-8)
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    assert_allclose(report.ess_tail, tail, 1e-8)
    if draws.shape[1] > 1:
        assert_allclose(report.r_hat, array_stats.rhat(draws), 1e-10)


@given(
    n_chains=st.integers(1, 5),
    n_draws=st.integers(4, 400),
    correlation=st.sampled_from([-0.9, 0, 0.5, 0.99]),
    offset=st.sampled_from([0, 0.3, 10]),
    ties=st.booleans(),
)
@example(4, 3000, 0.999, 10, False)  # so many lags that the FFT takes over
def test_equal_to_arviz(n_chains, n_draws, correlation, offset, ties):
    rng = np.random.default_rng(n_draws)
    draws = lfilter([1], [1, -correlation], rng.standard_t(3, (3, n_chains, n_draws)))
    draws[:, 0] += offset
    if ties and n_draws > 20:
        draws = draws[:, :, np.sort(rng.integers(n_draws, size=n_draws))]
    assert_equal_to_arviz(report_on(draws), draws)


def test_a_fit_reports_on_the_draws_it_stores():
    model = fit(*simulate(100, 3))
    assert model.diagnostics_.parameters == ["intercept", "x0", "x1", "x2"]
    assert_equal_to_arviz(model.diagnostics_, draws_of(model).transpose(2, 0, 1))


@pytest.mark.parametrize("stuck", [slice(0, 1), slice(None)])
def test_a_chain_that_never_moved_is_not_converged(stuck):
    draws = np.random.default_rng(0).standard_normal((2, 4, 1000))
    goal = Goal(400, *draws.shape)
    assert goal.acceptable(report_on(draws))
    draws[1, stuck] = 0.0
    assert not goal.acceptable(report_on(draws))


def test_chance_alone_does_not_warn():
    report = report_on(np.random.default_rng(0).standard_normal((100, 4, 1000)))
    goal = Goal(400, 100, 4, 1000)
    assert goal.reached(report)
    report.r_hat[0] = 1.03
    assert not goal.reached(report)
    assert goal.acceptable(report)
    report.r_hat[0] = 1.05
    assert not goal.acceptable(report)
