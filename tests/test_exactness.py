"""Every sampler draws from the posterior itself, however the rows are split.

The posteriors are small and skewed, so that a Gaussian fit cannot pass.
"""

import json
from functools import cache

import numpy as np
import pytest
from helpers import (
    KINDS,
    LIMIT,
    SAMPLERS,
    SUBSAMPLERS,
    Posterior,
    draws_of,
    fit,
    force_split,
    gap,
    gap_between,
    simulate,
)
from scipy import stats
from scipy.special import expit

from skmcmc._target import rule
from skmcmc._target.approximation import row_bounds
from skmcmc.priors import Normal
from skmcmc.samplers import BPS, HMC, MALA, NUTS, ULA, ULMC, Boomerang, Midpoint, ZigZag

PRIOR_SD = 2.5
N_DRAWS = 25_000
EVERY_WAY = [(s, False) for s in SAMPLERS] + [(s, True) for s in SUBSAMPLERS]


def one_coefficient():
    x = np.linspace(0.1, 2, 10)[:, None]
    return x, np.array([0, 1, 1, 1, 1, 1, 1, 1, 1, 1]), None, False


def rare_events():
    X, _ = simulate(200, 1)
    return X, np.isin(np.arange(200), [3, 47, 79]).astype(int), None, True


def weighted():
    X, y = simulate(30, 2, seed=1, intercept=-1.5)
    return X, y, np.random.default_rng(0).uniform(0.2, 2, 30), True


def wall():
    """A rare column with one class only: a half-normal with a steep edge."""
    X, y = simulate(40, 1, seed=2)
    X = np.where(np.arange(40)[:, None] < 3, 12.0, 0.0)
    y[:3] = 1
    return X, y, None, True


PROBLEMS = [one_coefficient, rare_events, weighted, wall]


@cache
def answer(problem):
    """The posterior, statistics of its parameters, and their values by quadrature."""
    X, y, weight, intercept = problem()
    design = np.column_stack([np.ones(len(X))] * intercept + [X])
    posterior = Posterior(design, y, PRIOR_SD, weight)
    points, mass = posterior.quadrature()
    mean = mass @ points
    sd = np.sqrt(mass @ (points - mean) ** 2)

    def statistics(beta):
        z = (beta - mean) / sd
        tails = [expit(4 * (z - 1.6)), expit(4 * (-z - 1.6))]
        return np.concatenate([z, z * z, z * np.roll(z, 1, axis=-1), *tails], axis=-1)

    return posterior, statistics, mass @ statistics(points)


def run(problem, **settings):
    X, y, weight, intercept = problem()
    prior = Normal(0, PRIOR_SD)
    return fit(
        X, y, weight, prior=prior, intercept_prior=prior, fit_intercept=intercept,
        center_intercept=False, **{"n_draws": N_DRAWS, **settings},
    )  # fmt: skip


def error(problem, draws):
    _, statistics, expected = answer(problem)
    return gap(statistics(draws), expected)


SETTINGS = [KINDS[name]() for name in SUBSAMPLERS] + [
    HMC(n_steps=0),
    HMC(n_steps=3),
    MALA(warm_start=True),
    ZigZag(excess_rate=0.5),
    BPS(1.424, "sphere"),
]


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("sampler", [*SETTINGS, NUTS(), "auto"], ids=str)
def test_full_data(problem, sampler):
    model = run(problem, sampler=sampler, subsample=False)
    assert not model.diagnostics_.subsampled
    assert error(problem, draws_of(model)) < LIMIT


def test_proposals_that_share_a_pass(monkeypatch):
    def draws(n_jobs):
        settings = {"sampler": HMC(n_steps=0), "subsample": False, "n_jobs": n_jobs}
        model = run(rare_events, **settings)
        assert model.diagnostics_.n_gradients < model.diagnostics_.n_proposals / 10
        return draws_of(model)

    monkeypatch.setattr("skmcmc.samplers._hmc_chains.MANY_ENTRIES", 0)
    assert error(rare_events, alone := draws(1)) < LIMIT
    assert np.array_equal(alone, draws(3))


@pytest.mark.parametrize("problem", [one_coefficient, rare_events, weighted])
@pytest.mark.parametrize("sampler", SETTINGS, ids=str)
@pytest.mark.parametrize("heavy_share", [0, 0.3], ids=["light", "mixed"])
def test_subsampled(monkeypatch, problem, sampler, heavy_share):
    force_split(monkeypatch, sampler, heavy_share)
    model = run(problem, sampler=sampler, subsample=True)
    n_rows = len(problem()[0])
    assert model.diagnostics_.subsampled
    assert model.diagnostics_.n_heavy_rows == round(heavy_share * n_rows)
    assert error(problem, draws_of(model)) < LIMIT


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("sampler", SUBSAMPLERS)
def test_subsampled_as_users_ask_for_it(problem, sampler):
    model = run(problem, sampler=sampler, subsample=True)
    assert model.diagnostics_.subsampled
    assert error(problem, draws_of(model)) < LIMIT


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("kind", [ULA, ULMC, Midpoint])
def test_biased_samplers_are_close_by_default(problem, kind):
    posterior, *_ = answer(problem)
    points, mass = posterior.quadrature()
    sd = np.sqrt(mass @ (points - mass @ points) ** 2)
    model = run(problem, sampler=kind(), n_draws=10_000)
    np.testing.assert_allclose(draws_of(model).std(axis=(0, 1)), sd, rtol=0.05)
    assert "(biased)" in model.summary().caption


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("sampler", [ULA(0.5), ULMC(0.9), Midpoint(1.6, 1)], ids=str)
def test_biased_samplers_fail_at_a_large_step(problem, sampler):
    coarse = run(problem, sampler=sampler)
    assert error(problem, draws_of(coarse)) > LIMIT


def test_filter_really_samples_rows(monkeypatch):
    rows_per_test = force_split(monkeypatch, HMC(), 0)
    model = run(rare_events, sampler=HMC(n_steps=0), subsample=True)
    assert 0.2 < rows_per_test(model.diagnostics_, N_DRAWS) < 50


@pytest.mark.parametrize("heavy_share", [0, 0.3])
def test_filter_across_the_edge_of_its_bounds(monkeypatch, heavy_share):
    rows_per_test = force_split(monkeypatch, HMC(), heavy_share, radius=1.7)
    model = run(rare_events, sampler=HMC(n_steps=0), subsample=True)
    assert 80 < rows_per_test(model.diagnostics_, N_DRAWS) < 180
    assert error(rare_events, draws_of(model)) < LIMIT


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("gaussian", ["at the mode", "with the right moments"])
def test_a_gaussian_fails(problem, gaussian):
    posterior, *_ = answer(problem)
    mean, covariance = posterior.laplace()
    if gaussian == "with the right moments":
        points, mass = posterior.quadrature()
        mean, covariance = mass @ points, np.atleast_2d(np.cov(points.T, aweights=mass))
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, (4, N_DRAWS))
    assert error(problem, draws) > 2 * LIMIT


@pytest.mark.parametrize(
    "sampler", [HMC(n_steps=3), ZigZag(), BPS(), Boomerang()], ids=str
)
def test_a_broken_bound_raises(monkeypatch, sampler):
    monkeypatch.setattr(rule, "row_bounds", lambda *args: row_bounds(*args) / 20)
    force_split(monkeypatch, sampler, 0)
    with pytest.raises(RuntimeError, match="proved bound"):
        run(weighted, sampler=sampler, subsample=True)


def calibration(sample, n_rows=25, d=6):
    """The least p-value that the truth's ranks among its draws are uniform."""
    rng, ranks = np.random.default_rng(0), []
    for seed in range(300):
        X, truth = rng.standard_normal((n_rows, d)), rng.normal(0, 1.5, d)
        y = (rng.random(n_rows) < expit(X @ truth)).astype(int)
        posterior = Posterior(X, y, 1.5)
        both = np.vstack([truth, sample(posterior, seed)])
        values = np.column_stack(
            [both, posterior.potential(both), np.linalg.norm(both, axis=1)]
        )
        below = (values[1:] < values[0]).sum(axis=0)
        ranks.append((below + rng.random(len(below))) / len(values))
    return stats.kstest(np.array(ranks), "uniform").pvalue.min()


@pytest.mark.parametrize(
    ("sampler", "subsample"),
    EVERY_WAY,
)
def test_calibration_in_more_dimensions(monkeypatch, sampler, subsample):
    if subsample:
        force_split(monkeypatch, KINDS[sampler](), 0.5)

    def sample(posterior, seed):
        model = fit(
            posterior.design, posterior.y, sampler=sampler, subsample=subsample,
            prior=Normal(0, 1.5), fit_intercept=False, classes=[0, 1], n_draws=100,
            n_jobs=1, random_state=seed,
        )  # fmt: skip
        return draws_of(model)[:, ::4].reshape(100, -1)

    assert calibration(sample) > 1e-4


def test_a_gaussian_fails_calibration():
    def sample(posterior, seed):
        return np.random.default_rng(seed).multivariate_normal(
            *posterior.laplace(), 100
        )

    assert calibration(sample) < 1e-6


@pytest.mark.parametrize(
    ("sampler", "subsample"),
    EVERY_WAY,
)
def test_german_credit_reference(data_folder, sampler, subsample):
    stem = data_folder / "reference" / "german_credit_numeric_logistic_regression"
    reference = json.loads(stem.with_suffix(".json").read_text())
    with np.load(stem.with_suffix(".npz")) as data:
        model = fit(
            data["X"], data["y"], sampler=sampler, subsample=subsample, n_draws=5000,
            prior=Normal(0, 1), intercept_prior=Normal(0, 1),
        )  # fmt: skip
    draws, mean = draws_of(model), np.array(reference["mean"])
    assert model.diagnostics_.subsampled == subsample
    assert gap(draws, mean, np.array(reference["mcse_mean"])) < LIMIT
    assert gap((draws - mean) ** 2, np.square(reference["sd"])) < LIMIT


def test_subsampling_keeps_a_rare_column_on_tall_data():
    X, y = simulate(12_000, 4, intercept=-2)
    X[:, 0] = np.arange(len(X)) % 3000 == 7
    y[X[:, 0] == 1] = 0
    full = fit(X, y, subsample=False, n_draws=2500)
    for sampler in SUBSAMPLERS:
        model = fit(X, y, sampler=sampler, n_draws=2500, random_state=1)
        assert 0 < model.diagnostics_.n_heavy_rows < 100
        assert gap_between(draws_of(model), draws_of(full)) < LIMIT
