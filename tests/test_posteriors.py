"""Every model and prior gives its true posterior, under every sampler that it allows.

The data are few and the posteriors skewed. The answers come from weighting draws from
the prior by SciPy's likelihood.
"""

from functools import cache

import numpy as np
import pytest
from helpers import KINDS, LIMIT, SAMPLERS, SUBSAMPLERS, force_split, gap
from models import MODELS, WITH_BOUNDS, stacked
from scipy import stats
from scipy.special import expit

from skmcmc import _chains
from skmcmc._target import split
from skmcmc.priors import (
    Flat,
    Gamma,
    Laplace,
    MultivariateNormal,
    Normal,
    StudentT,
)
from skmcmc.samplers import NUTS

N_PRIOR_DRAWS = 600_000
N_DRAWS = 10_000
SD = 1.0
FREE = [name for name in SAMPLERS if not KINDS[name]._needs_bounds]
COV = np.array([[1.0, -0.9], [-0.9, 2.0]])
LOWER, UPPER = np.array([0.3, -np.inf]), np.array([1.2, -0.5])


def independent(law):
    return lambda shape, rng: (law.rvs(shape, random_state=rng), {})


def learned(shape, rng):
    scale = rng.gamma(2, 0.5, shape[0])
    return 0.2 + scale[:, None, None] * rng.standard_normal(shape), {"scale": scale}


# Each prior for two coefficients, and a way to draw from it.
PRIORS = {
    "normal": (Normal(0, SD), independent(stats.norm(0, SD))),
    "student": (
        StudentT([6, 9], [0.5, 0], [0.4, 1]),
        independent(stats.t([6, 9], [0.5, 0], [0.4, 1])),
    ),
    "laplace": (Laplace(0.2, 0.5), independent(stats.laplace(0.2, 0.5))),
    "bounded": (
        Normal(0, 1, lower={0: 0.3}, upper=UPPER),
        independent(stats.truncnorm(LOWER, UPPER)),
    ),
    "uniform": (Flat(lower=-1, upper=[0, 3]), independent(stats.uniform(-1, [1, 4]))),
    "multivariate": (
        MultivariateNormal([0.5, -1], COV),
        lambda shape, rng: (rng.multivariate_normal([0.5, -1], COV, shape[:-1]), {}),
    ),
    "learned": (Normal(0.2, Gamma(2, 2)), learned),
}


def data(name):
    X, y = MODELS[name].simulate({"linear": 3, "gamma": 4}.get(name, 7), 2, seed=3)
    weight = np.linspace(0.5, 1.5, len(X))
    return X + [0.4, 0], y, weight


def draw_prior(name, prior, n, rng):
    """Draws as `stacked` orders them, and their likelihood's arguments."""
    model = MODELS[name]
    coef, scale = PRIORS[prior][1]((n, model.n_predictors, 2), rng)
    intercept = SD * rng.standard_normal((n, model.n_predictors))
    extras = {
        key: law.rvs((n, 1), random_state=rng) for key, (_, law) in model.extras.items()
    }
    parts = [coef, intercept, *extras.values(), *scale.values()]
    if name == "ordinal":
        extras["cutpoints"] = np.sort(rng.logistic(size=(n, 1, model.n_classes - 1)))
        intercept, parts[1:3] = 0 * intercept, [extras["cutpoints"]]

    def eta(X):
        values = np.einsum("skj,ij->sik", coef, X) + intercept[:, None]
        return values if model.n_predictors > 1 else values[:, :, 0]

    return np.hstack([part.reshape(n, -1) for part in parts]), eta, extras


@cache
def answer(name, prior):
    """Statistics of the parameters, with their posterior means and the errors."""
    X, y, weight = data(name)
    draws, eta, extras = draw_prior(
        name, prior, N_PRIOR_DRAWS, np.random.default_rng(0)
    )
    with np.errstate(all="ignore"):
        logs = MODELS[name].log_likelihood(y, eta(X), **extras) @ weight
    mass = np.exp(np.nan_to_num(logs - np.nanmax(logs), nan=-np.inf))
    kept = mass > 1e-9
    draws, mass = draws[kept], mass[kept] / mass[kept].sum()
    assert 1 / (mass @ mass) > 1000
    mean = mass @ draws
    covariance = np.cov(draws.T, aweights=mass)

    def statistics(values):
        z = (values - mean) / np.sqrt(covariance.diagonal())
        tails = [expit(4 * (z - 1.6)), expit(4 * (-z - 1.6))]
        return np.concatenate([z, np.abs(z), z * np.roll(z, 1, axis=-1), *tails], -1)

    values = statistics(draws)
    expected = mass @ values
    return (
        statistics,
        expected,
        np.sqrt(mass**2 @ (values - expected) ** 2),
        covariance,
        mean,
    )


def run(name, prior="normal", **settings):
    model = MODELS[name].under_fixed_priors(
        SD, **{"prior": PRIORS[prior][0], "n_draws": N_DRAWS, **settings}
    )
    return model.fit(*data(name))


def error(name, prior, draws):
    statistics, expected, noise, *_ = answer(name, prior)
    return gap(statistics(draws), expected, noise)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_under_every_sampler(name):
    for sampler in SAMPLERS if name in WITH_BOUNDS else FREE:
        model = run(name, sampler=sampler, subsample=False)
        assert error(name, "normal", stacked(model)) < LIMIT, sampler


@pytest.mark.parametrize("name", ["softmax", "robust"])
@pytest.mark.parametrize("prior", ["normal", "bounded", "learned"])
def test_after_a_restart_in_a_learned_frame(monkeypatch, name, prior):
    monkeypatch.setattr(_chains, "LEAST_ACCEPTANCE", 2)
    model = run(name, prior)
    assert isinstance(model.sampler_, NUTS)
    assert error(name, prior, stacked(model)) < LIMIT


@pytest.mark.parametrize("name", MODELS)
def test_biased_samplers_are_close(name):
    sd = np.sqrt(answer(name, "normal")[3].diagonal())
    for sampler in ("ula", "ulmc", "midpoint"):
        draws = stacked(run(name, sampler=sampler, n_draws=4000))
        np.testing.assert_allclose(draws.std(axis=(0, 1)), sd, rtol=0.08)


@pytest.mark.parametrize(
    "name", sorted(set(MODELS) - {"logistic", "probit", "softmax"})
)
def test_a_gaussian_with_the_right_moments_fails(name):
    *_, covariance, mean = answer(name, "normal")
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, (4, N_DRAWS))
    assert error(name, "normal", draws) > LIMIT


@pytest.mark.parametrize("name", ["probit", "softmax", "poisson"])
@pytest.mark.parametrize("sampler", SUBSAMPLERS)
@pytest.mark.parametrize("heavy_share", [0, 0.4], ids=["light", "mixed"])
def test_subsampled(monkeypatch, name, sampler, heavy_share):
    force_split(monkeypatch, KINDS[sampler](), heavy_share)
    monkeypatch.setattr(split, "LONGEST", 2)
    # With so few rows, each softmax draw tests thousands of light events.
    slow = name == "softmax" and KINDS[sampler]._needs_bounds
    model = run(name, sampler=sampler, subsample=True, n_draws=500 if slow else 5000)
    assert model.diagnostics_.subsampled
    assert error(name, "normal", stacked(model)) < LIMIT


@pytest.mark.parametrize("prior", list(PRIORS)[1:])
@pytest.mark.parametrize(
    "name", ["logistic", "softmax", "poisson", "ordinal", "linear"]
)
def test_every_prior(name, prior):
    smooth = prior in ("student", "multivariate") and name in WITH_BOUNDS
    for sampler in ["auto", "nuts", *["zigzag", "bps", "boomerang"] * smooth]:
        model = run(name, prior, sampler=sampler, n_draws=5000)
        assert error(name, prior, stacked(model)) < LIMIT, sampler


@pytest.mark.parametrize("prior", list(PRIORS)[1:])
def test_every_prior_with_subsampling(monkeypatch, prior):
    force_split(monkeypatch, KINDS["hmc"](), 0.3)
    model = run("logistic", prior, subsample=True)
    assert model.diagnostics_.subsampled
    assert error("logistic", prior, stacked(model)) < LIMIT


def calibration(name, prior, sample):
    """The least p-value that the truth's ranks among its draws are uniform."""
    model, rng, ranks = MODELS[name], np.random.default_rng(1), []
    for seed in range(150):
        X = rng.standard_normal((15, 2))
        truth, eta, extras = draw_prior(name, prior, 1, rng)
        (y,) = model.law(eta(X), **extras).rvs(random_state=rng).reshape(1, -1)
        below = (sample(X, y, seed) < truth).sum(axis=0)
        ranks.append((below + rng.random(len(below))) / 101)
    return stats.kstest(np.array(ranks), "uniform").pvalue.min()


def sampled(name, prior, **settings):
    def sample(X, y, seed):
        chosen = {"prior": PRIORS[prior][0], "random_state": seed, **settings}
        model = MODELS[name].under_fixed_priors(SD, n_draws=100, n_jobs=1, **chosen)
        return stacked(model.fit(X, y))[:, ::4].reshape(100, -1)

    return sample


@pytest.mark.parametrize(
    ("name", "prior"),
    [(name, "normal") for name in MODELS]
    + [("linear", "learned"), ("poisson", "bounded"), ("probit", "laplace")],
)
def test_simulation_based_calibration(name, prior):
    assert calibration(name, prior, sampled(name, prior)) > 1e-4


def test_calibration_fails_under_the_wrong_prior():
    wrong = sampled("gamma", "normal", shape_prior=Gamma(4, 2))
    assert calibration("gamma", "normal", wrong) < 1e-6
