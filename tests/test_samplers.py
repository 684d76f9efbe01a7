"""Known values, tuning, and the choice of sampler."""

import numpy as np
import pytest
from helpers import LIMIT, SAMPLERS, draws_of, fit, gap, gap_between, simulate
from sklearn.exceptions import ConvergenceWarning

from skmcmc import BayesianRobustRegression, _chains
from skmcmc._target import guide, mode
from skmcmc.estimators import _fitting
from skmcmc.priors import Normal
from skmcmc.samplers import HMC, NUTS, ZigZag, _hmc, _zigzag


def gaussian(d, **settings):
    """With X all zeros, the posterior is the prior: N(0, I)."""
    return fit(
        np.zeros((2, d)), [0, 1], prior=Normal(), fit_intercept=False, **settings
    )


@pytest.mark.parametrize("excess_rate", [0, 0.7])
def test_zigzag_flips_at_the_known_rate(excess_rate):
    model = gaussian(10, sampler=ZigZag(excess_rate), n_draws=5000)
    time = 4 * (5000 + _fitting.N_WARMUP) * _zigzag.INTERVAL
    rate = model.diagnostics_.n_events / time / 10
    assert rate == pytest.approx(1 / np.sqrt(2 * np.pi) + excess_rate, rel=0.01)


@pytest.mark.parametrize("sampler", [HMC(0), HMC(5), NUTS()], ids=str)
def test_the_gaussian_part_is_integrated_exactly(sampler):
    assert gaussian(30, sampler=sampler).diagnostics_.acceptance > 1 - 1e-9


@pytest.mark.parametrize("weighted", [False, True])
def test_the_force_is_the_gradient(monkeypatch, weighted):
    """With every row in the guide, small steps leave no energy error."""
    monkeypatch.setattr(guide, "ESS_LOSS", 1e12)
    X, y = simulate(300, 37)
    weight = np.linspace(0.5, 2, 300) if weighted else None
    coarse, fine = (
        fit(X, y, weight, sampler=HMC(n), n_chains=3).diagnostics_.acceptance
        for n in (2, 32)
    )
    assert 1 - fine < 0.002 < 1 - coarse


def test_hmc_takes_more_steps_on_a_skewed_posterior():
    X, y = simulate(100_000, 3)
    assert fit(X, y).sampler_.n_steps == 0
    X, _ = simulate(100, 40)
    assert fit(X, X[:, 0] > 0, prior=Normal(0, 5)).sampler_.n_steps >= 3


def steep_wall():
    X, y = simulate(200, 3)
    X[:, 0] = np.where(np.arange(200) < 2, 500.0, 0.0)
    y[:2] = 1
    return X, y


def test_hmc_bounces_off_a_steep_wall():
    model = fit(*steep_wall(), sampler=HMC(8), prior=Normal(), center_intercept=False)
    assert model.diagnostics_.acceptance > 0.85
    assert model.posterior_["coef"][:, :, 0].mean() == pytest.approx(0.798, abs=0.06)


def test_nuts_counts_divergences():
    model = fit(
        *steep_wall(),
        sampler=NUTS(step_size=0.9),
        prior=Normal(0, 100),
        center_intercept=False,
    )
    assert model.diagnostics_.divergences > 100
    assert "divergences" in model.summary().caption
    assert fit(*simulate(200, 3), sampler="nuts").diagnostics_.divergences == 0


def test_nuts_tunes_to_its_target():
    X, _ = simulate(100, 40)
    low, high = (
        fit(X, X[:, 0] > 0, sampler=NUTS(target_accept=a), prior=Normal(0, 5))
        for a in (0.7, 0.97)
    )
    assert high.sampler_.step_size < low.sampler_.step_size
    assert high.diagnostics_.acceptance == pytest.approx(0.97, abs=0.03)


def test_auto_turns_to_nuts_when_hmc_accepts_too_little(monkeypatch):
    X, _ = simulate(100, 80)
    settings = {"prior": Normal(0, 10), "n_draws": 200}
    assert isinstance(fit(X, X[:, 0] > 0, **settings).sampler_, HMC)
    monkeypatch.setattr(_hmc, "LADDER", (0,))
    assert isinstance(fit(X, X[:, 0] > 0, **settings).sampler_, NUTS)
    monkeypatch.setattr(_chains, "MAX_WORK", 1)  # and if it cannot afford to, it warns
    with pytest.warns(ConvergenceWarning):
        assert isinstance(fit(X, X[:, 0] > 0, **settings).sampler_, HMC)


@pytest.mark.parametrize(("budget", "kind"), [(_chains.MAX_DRAW_WORK, NUTS), (1, HMC)])
def test_auto_turns_to_nuts_when_hmc_mixes_slowly(monkeypatch, budget, kind):
    """If NUTS is affordable. Here any running on counts as slow."""
    monkeypatch.setattr(_chains, "JUDGED_SPACING", 1)
    monkeypatch.setattr(_chains, "SLOW_SPACING", 1)
    monkeypatch.setattr(_chains, "MAX_DRAW_WORK", budget)
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((12, 6)), rng.standard_normal(12)
    model = BayesianRobustRegression(min_ess=2800, random_state=0).fit(X, y)
    assert isinstance(model.sampler_, kind)
    assert model.diagnostics_.converged


def test_the_rows_of_a_crowded_wall_stand_for_each_other():
    """A third of the rows are in a level with one class, under a wide prior."""
    X, y = simulate(30_000, 3)
    X[:, 0] = np.arange(len(X)) % 3 == 0
    y[::3] = 0
    model = fit(X, y, prior=Normal(0, 100), center_intercept=False, n_draws=2500)
    report = model.diagnostics_
    assert report.rows_touched / report.n_gradients < 10_000  # the wall's rows
    # Within its half-normal, the level's coefficient is cut off at about -log(10,000).
    grid = np.linspace(-600, 0, 6001)
    others = np.exp(X[::3, 1:] @ model.coef_[0, 1:] + model.intercept_).sum()
    mass = np.exp(-others * np.exp(grid) - grid**2 / 2e4)
    assert gap(model.posterior_["coef"][:, :, 0], mass @ grid / mass.sum()) < LIMIT


@pytest.mark.parametrize("sampler", ["auto", "zigzag"])
def test_rows_touched_fall_as_rows_grow(sampler):
    touched = [
        fit(*simulate(n, 10), sampler=sampler).diagnostics_.rows_touched / 4000
        for n in (3000, 30_000, 300_000)
    ]
    assert 3000 > touched[0] > 1.5 * touched[1] > 2 * touched[2]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(("n", "d"), [(60, 20), (7000, 9)])
def test_draws_are_the_same_for_every_n_jobs(sampler, n, d):
    X, y = simulate(n, d)
    first, *others = (
        fit(X, y, sampler=sampler, n_chains=5, n_draws=100, n_jobs=n_jobs)
        for n_jobs in (1, 2, 3, 8, -1, None)
    )
    for other in others:
        np.testing.assert_array_equal(draws_of(other), draws_of(first))
        assert other.diagnostics_.acceptance == first.diagnostics_.acceptance


SLOW = ZigZag(excess_rate=30)


@pytest.mark.parametrize("n_draws", [1000, 1001])
def test_fit_runs_on_until_min_ess(n_draws):
    model = gaussian(3, sampler=SLOW, n_draws=n_draws, min_ess=1500)
    report = model.diagnostics_
    assert model.posterior_["coef"].shape == (4, n_draws, 3)
    assert report.spacing > 1
    assert min(report.ess_bulk.min(), report.ess_tail.min()) >= 1500
    assert report.r_hat.max() <= 1.01


def test_no_running_on_without_min_ess():
    with pytest.warns(ConvergenceWarning, match="least ESS"):
        model = gaussian(3, sampler=SLOW, min_ess=None)
    assert model.diagnostics_.spacing == 1
    assert not model.diagnostics_.converged
    assert "NOT CONVERGED" in repr(model.summary())


@pytest.mark.parametrize("budget", [{"MAX_SPACING": 2}, {"MAX_WORK": 1}])
def test_a_spent_budget_warns(monkeypatch, budget):
    monkeypatch.setattr(_chains, *budget.popitem())
    with pytest.warns(ConvergenceWarning, match="Try"):
        assert gaussian(3, sampler=SLOW, min_ess=2000).diagnostics_.spacing == 2


@pytest.mark.parametrize("n_draws", [4, 25, 100])
@pytest.mark.parametrize("n_chains", [1, 4])
def test_few_draws_ask_for_a_low_ess(n_chains, n_draws):
    model = fit(*simulate(100, 5), n_draws=n_draws, n_chains=n_chains)
    assert model.diagnostics_.converged


def test_warm_start_saves_work_and_keeps_the_posterior(monkeypatch):
    X, _ = simulate(300, 30)
    y = X[:, 0] + X[:, 1] > 0
    expansions = []
    expand = mode.Objective._factor
    monkeypatch.setattr(
        mode.Objective, "_factor", lambda *args: expansions.append(1) or expand(*args)
    )
    cold = fit(X[:-1], y[:-1], prior=Normal(0, 5), random_state=1)
    n_cold = len(expansions)
    warm = fit(X, y, prior=Normal(0, 5), warm_start=True)
    expansions.clear()
    warm.fit(X[:-1], y[:-1])
    assert len(expansions) < n_cold * 0.6
    assert gap_between(draws_of(warm), draws_of(cold)) < LIMIT


def test_warm_start_begins_from_the_last_tuning(monkeypatch):
    tried = []
    trial = _hmc._trial
    monkeypatch.setattr(_hmc, "_trial", lambda e, n: tried.append(n) or trial(e, n))
    X, y = simulate(100, 3)
    model = fit(X, y, sampler=HMC(16), warm_start=True)
    model.set_params(sampler="auto").fit(X, y)
    assert tried[0] == 12


def test_warm_start_survives_unlike_data():
    X, y = simulate(200, 3)
    model = fit(X * 1e-100, y, warm_start=True, sampler="nuts")
    model.set_params(sampler="auto").fit(X * 1e100, 1 - y)
    assert (
        gap_between(draws_of(model)[:, :, :1], draws_of(fit(X, 1 - y))[:, :, :1])
        < LIMIT
    )
    assert model.fit(X[:, :2], y).coef_.shape == (1, 2)
