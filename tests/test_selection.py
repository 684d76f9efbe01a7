"""The horseshoe and the spike and slab, against answers that use none of their code."""

import pickle
from functools import cache
from itertools import product

import numpy as np
import pytest
from helpers import LIMIT, gap, mean_and_error
from scipy import sparse, stats
from scipy.special import expit, log_expit, log_ndtr, softmax
from simulation import estimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel

from skmcmc._selection import run
from skmcmc.estimators._selecting import Selecting
from skmcmc.priors import (
    Flat,
    Gamma,
    Horseshoe,
    Laplace,
    Normal,
    SpikeSlab,
    StudentT,
)
from skmcmc.samplers import Gibbs, StickyZigZag, ZigZag

PRIORS = [Horseshoe, SpikeSlab]
WAYS = {"auto": "auto", "zigzag": "zigzag", "gibbs": Gibbs()}


def fit(name, prior, X, y, weight=None, **settings):
    return estimator(name, prior=prior, n_jobs=1, **settings).fit(X, y, weight)


def regression(n, d, n_effects=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, 1.5 * X[:, :n_effects].sum(axis=1) + rng.standard_normal(n)


# Ten columns, and every one of the 1,024 models.


@cache
def enumerated(n_relevant=3.0):
    """Data, and the posterior means of `summaries`, with sigma on a grid."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((30, 10)) * np.arange(1, 11) + 3
    X[:, 1] = 0.5 * X[:, 1] - 2 * X[:, 0]
    X[:, 2] = X[:, 2] > 3
    X[:, 3] = X[:, 2] + 0.2 * rng.standard_normal(30)
    spread = np.where(np.arange(10) == 2, 1, X.std(axis=0))
    y = X / spread @ [0.7, 0, 1, 0, 0.4, -0.3, 0, 0, 0, 1] + rng.standard_normal(30)
    centred, sigma = X - X.mean(axis=0), np.linspace(0.3, 3.5, 161)[:, None]
    logs, means = [], []
    for included in product([0, 1], repeat=10):
        variance = included * (0.8 / spread) ** 2
        levels, axes = np.linalg.eigh(centred * variance @ centred.T + 25)
        total, along = levels + sigma**2, y @ axes
        log = -(np.log(total) + along**2 / total).sum(axis=1) / 2
        log += stats.gamma.logpdf(sigma[:, 0], 4, scale=1 / 4)
        logs.append(log + sum(included) * np.log(n_relevant / (10 - n_relevant)))
        coef = along / total @ axes.T @ centred * variance
        means.append(np.c_[np.tile(included, (len(sigma), 1)), coef, sigma])
    mass = softmax(logs)
    return X, y, np.einsum("ms,msk->k", mass, means), mass.sum(axis=1)


@pytest.mark.parametrize("way", WAYS)
def test_spike_and_slab_matches_enumeration(way):
    X, y, expected, mass = enumerated()
    settings = {"intercept_prior": Normal(0, 5), "sigma_prior": Gamma(4, 4)}
    model = fit(
        "linear", SpikeSlab(3, 0.8), X, y, sampler=WAYS[way], n_draws=5000, **settings
    )
    coef = model.posterior_["coef"]
    found = np.dstack([coef != 0, coef, model.posterior_["sigma"]])
    varies = np.ptp(found, axis=(0, 1)) > 0
    assert gap(found[..., varies], expected[varies]) < LIMIT
    np.testing.assert_allclose(model.inclusion_probability_, expected[:10], atol=0.02)
    visited = (coef != 0) @ 2 ** np.arange(10)[::-1]
    common = np.flatnonzero(mass > 0.005)
    assert gap(visited[..., None] == common, mass[common]) < LIMIT
    # The test can tell a prior that expects a tenth more columns.
    assert gap(found[..., varies], enumerated(3.3)[2][varies]) > LIMIT


# Few rows, so that draws from the prior can be weighted by their likelihood.

LOG_LIKELIHOODS = {
    "linear": lambda eta, y, sigma: stats.norm.logpdf(y, eta, sigma),
    "logistic": lambda eta, y, _: log_expit((2 * y - 1) * eta),
    "probit": lambda eta, y, _: log_ndtr((2 * y - 1) * eta),
    "poisson": lambda eta, y, _: y * eta - np.exp(eta),
}
INTERCEPTS = {
    "centred": ({"intercept_prior": Normal(0.5, 1)}, stats.norm(0.5, 1)),
    "at zero": (
        {"intercept_prior": StudentT(5, 0, 0.5), "center_intercept": False},
        stats.t(5, 0, 0.5),
    ),
    "bounded": ({"intercept_prior": Flat(lower=0, upper=1)}, stats.uniform()),
    "none": ({"fit_intercept": False}, None),
}


def small_data(name):
    """A full column, its near copy, one with two entries, and an offset."""
    rng = np.random.default_rng(2)
    X = rng.standard_normal((10, 4)) * [1, 0.3, 0, 0.3] + [0.7, 0, 0, 0.1]
    X[:, 1] -= X[:, 0]
    X[[2, 5], 2] = 2.0
    eta = 0.8 * X[:, 0] + X[:, 3]
    y = {"linear": eta + rng.standard_normal(10), "poisson": rng.poisson(np.exp(eta))}
    return X, y.get(name, rng.random(10) < expit(eta)) * 1, rng.uniform(0.3, 1.5, 10)


def statistics(draws):
    """Bounded functions of the parameters, along the last axis."""
    coef = draws["coef"][..., :3]
    rest = [draws[key] for key in ("intercept", "sigma", "coef_scale") if key in draws]
    values = np.concatenate([coef, np.stack(rest, axis=-1)], axis=-1)
    parts = np.tanh(values), np.tanh(values) ** 2, np.abs(coef) < 0.02
    return np.concatenate(parts, axis=-1)


def from_prior(name, kind, intercept, X, y, weight, n, slab=1.0):
    """Draws as docs/selection.md states the prior, with n_relevant=1."""
    rng, draws = np.random.default_rng(3), {}
    mean = np.average(X[:, :3], axis=0, weights=weight)
    sd = np.sqrt(np.average((X[:, :3] - mean) ** 2, axis=0, weights=weight))
    cap = slab / np.r_[sd[:2], 2.0]
    if name == "linear":
        draws["sigma"] = rng.gamma(4, 1 / 4, n)
    if kind is SpikeSlab:
        scale = cap * (rng.random((n, 3)) < 1 / 3)
    else:
        u = (2 * y - 1) * X[:, 3]
        hazard = np.exp(stats.norm.logpdf(u) - log_ndtr(u))
        curvature = {
            "linear": np.ones(10),
            "logistic": expit(u) * expit(-u),
            "probit": hazard * (hazard + u),
            "poisson": y,
        }[name]
        tau = np.abs(rng.standard_cauchy(n)) / 2 / np.sqrt(weight @ curvature)
        draws["coef_scale"] = tau = tau * draws.get("sigma", 1)
        scale = tau[:, None] * rng.standard_cauchy((n, 3)) / sd
        scale = (scale**-2 + cap**-2) ** -0.5
    coef = scale * rng.standard_normal((n, 3))
    settings, law = INTERCEPTS[intercept]
    draws["coef"], draws["intercept"] = np.c_[coef, np.ones(n)], np.zeros(n)
    if law:
        centre = mean * settings.get("center_intercept", True)
        draws["intercept"] = law.rvs(n, random_state=rng) - coef @ centre
    return draws


def weighted(name, draws, X, y, weight):
    """The statistics' posterior means, and their standard errors."""
    eta = (draws["coef"] @ X.T + draws["intercept"][:, None]).clip(-500, 500)
    sigma = draws.get("sigma", np.ones(1))[:, None]
    mass = softmax(LOG_LIKELIHOODS[name](eta, y, sigma) @ weight)
    values = statistics(draws)
    mean = mass @ values
    return mean, np.sqrt(mass**2 @ (values - mean) ** 2)


def small_settings(name, intercept):
    settings = {"offset_column": 3, **INTERCEPTS[intercept][0]}
    return settings | ({"sigma_prior": Gamma(4, 4)} if name == "linear" else {})


@pytest.mark.parametrize("kind", PRIORS)
@pytest.mark.parametrize(
    ("name", "intercept"),
    [
        *product(["linear", "logistic"], ["centred", "at zero", "none"]),
        ("linear", "bounded"),
        ("probit", "centred"),
        ("poisson", "at zero"),
    ],
)
def test_matches_weighted_prior_draws(monkeypatch, name, intercept, kind):
    if intercept == "at zero":  # with the interludes that many columns would bring
        monkeypatch.setattr(run, "LEAST_STRIDE", 2)
    X, y, weight = small_data(name)
    weight = np.ones(10) if intercept == "centred" else weight
    data = X, y, weight
    expected = weighted(name, from_prior(name, kind, intercept, *data, 200_000), *data)
    wider = weighted(name, from_prior(name, kind, intercept, *data, 200_000, 2), *data)
    flows = kind is SpikeSlab and name != "poisson" and intercept != "bounded"
    samplers = [StickyZigZag(False, 2), Gibbs(2)] if flows else [Gibbs(2)]
    for sampler, form in product(samplers, [np.array, sparse.csr_array]):
        settings = small_settings(name, intercept) | {"sampler": sampler}
        model = fit(name, kind(1, 1), form(X), y, weight, n_draws=2000, **settings)
        found = statistics(model.posterior_)
        assert gap(found, *expected) < LIMIT
        assert gap(found, *wider) > LIMIT


@pytest.mark.parametrize("kind", PRIORS)
@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_prior_draws(name, kind):
    X, y, weight = small_data(name)
    model = estimator(name, prior=kind(1, 1), **small_settings(name, "centred"))
    draws = model._sample_prior(X, y, weight, 50_000, np.random.default_rng(0))
    expected = statistics(from_prior(name, kind, "centred", X, y, weight, 50_000))
    assert gap(statistics(draws)[None], *mean_and_error(expected[None])) < LIMIT
    assert model.sample_prior_predictive(X, y, n_samples=7).shape == (7, 10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", PRIORS)
@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_simulation_based_calibration(name, kind):
    """More columns than rows. Ties at 0 are broken at random."""
    n_fits, rng = 100, np.random.default_rng(4)
    X = rng.standard_normal((12, 16)) + rng.standard_normal((12, 1))
    settings = {"sigma_prior": Gamma(4, 4)} if name == "linear" else {"classes": [0, 1]}
    settings |= {"intercept_prior": Normal(0, 1), "n_chains": 1, "min_ess": None}
    model = estimator(name, prior=kind(3, 1.5), n_draws=19, n_jobs=1, **settings)
    model.sampler = (Gibbs if kind is Horseshoe else StickyZigZag)(thin=4)
    truths = model._sample_prior(X, np.arange(12) % 2, None, n_fits, rng)

    def quantities(draws, y):
        eta = draws["coef"] @ X.T + draws["intercept"][:, None]
        fits = LOG_LIKELIHOODS[name](eta, y, draws.get("sigma", np.ones(1))[:, None])
        rest = [values for key, values in draws.items() if key != "coef"]
        size = np.abs(draws["coef"]).sum(axis=1)
        return np.column_stack([draws["coef"][:, :2], size, fits.sum(axis=1), *rest])

    ranks, blind = [], []
    for k in range(n_fits):
        truth = {key: values[k : k + 1] for key, values in truths.items()}
        eta = X @ truth["coef"][0] + truth["intercept"]
        y = rng.binomial(1, expit(eta))
        if name == "linear":
            y = rng.normal(eta, truth["sigma"])
        draws = model.set_params(random_state=k).fit(X, y).sample_posterior()
        unfitted = {key: np.roll(v, -k - 1, axis=0)[:19] for key, v in truths.items()}
        for others, out in ((draws, ranks), (unfitted, blind)):
            true, drawn = quantities(truth, y), quantities(others, y)
            out.append(rng.integers((drawn < true).sum(0), (drawn <= true).sum(0) + 1))

    def least_p(ranks):
        counts = [np.bincount(each // 4, minlength=5) for each in np.transpose(ranks)]
        return stats.chisquare(counts, axis=1).pvalue.min()

    assert least_p(ranks) > 1e-4
    assert least_p(blind) < 1e-4


def test_a_broken_bound_raises(monkeypatch):
    original = Selecting._setting

    def too_low(self, prior):
        setting = original(self, prior)
        setting.max_curvature /= 100
        return setting

    monkeypatch.setattr(Selecting, "_setting", too_low)
    with pytest.raises(RuntimeError, match="proved bound"):
        fit("linear", SpikeSlab(), *regression(50, 6))


@pytest.mark.parametrize("kind", PRIORS)
@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_selects_from_more_columns_than_rows(name, kind):
    X, y = regression(100, 120)
    model = estimator(name, prior=kind(), n_draws=100, min_ess=100, n_chains=2)
    selector = SelectFromModel(model).fit(X, y if name == "linear" else y > 0)
    chosen = selector.get_support()
    assert chosen[:3].all()
    assert chosen.sum() < 15
    if kind is SpikeSlab:
        found = selector.estimator_.inclusion_probability_
        np.testing.assert_array_equal(found > 0.9, np.arange(120) < 3)


def test_equal_columns_share_their_inclusion(monkeypatch):
    X, y = regression(400, 200, n_effects=1)
    X[:, 1] = -X[:, 0]
    prior = SpikeSlab(1e-4)
    model = fit("linear", prior, X, y, n_draws=250)
    np.testing.assert_allclose(model.inclusion_probability_[:2], 0.5, atol=0.1)
    assert not model.posterior_["coef"][..., 2:].any(axis=(0, 1)).all()

    # Without exchanges each chain keeps the one that it met first.
    monkeypatch.setattr(run, "N_PARTNERS", 0)
    with pytest.warns(ConvergenceWarning, match="'x[01]'"):
        fit("linear", prior, X, y, n_draws=100, n_chains=12, min_ess=None)


@pytest.mark.parametrize("kind", PRIORS)
def test_threads_and_pickles(kind):
    X, y = regression(60, 6)
    X[:, 5] = 7
    model = fit("linear", kind(), X, y)
    assert not model.posterior_["coef"][..., 5].any()
    threaded = estimator("linear", prior=kind(), n_jobs=3).fit(X, y)
    stored = pickle.loads(pickle.dumps(threaded))
    np.testing.assert_equal(stored.posterior_, model.posterior_)
    assert type(stored.sampler_) is (Gibbs if kind is Horseshoe else StickyZigZag)
    assert ("coef_scale" in stored.summary()["parameter"]) == (kind is Horseshoe)
    assert np.isfinite(stored.predict_interval(X)).all()

    model.set_params(prior=None).fit(X, y)
    assert not {"inclusion_probability_", "coef_scale_"} & vars(model).keys()


def test_a_class_that_is_very_rare():
    X, y = regression(40, 4)
    data = X, y > 0, np.where(y > 0, 1, 1e8)
    for kind in PRIORS:
        assert fit("logistic", kind(), *data, n_draws=50).diagnostics_.converged
    with pytest.raises(ValueError, match="so rare"):
        fit("logistic", SpikeSlab(), *data, sampler="zigzag")


@pytest.mark.parametrize(
    ("name", "prior", "settings", "message"),
    [
        ("robust", Horseshoe(), {}, "cannot be used with this model"),
        ("linear", Horseshoe(), {"group_columns": [3]}, "group_columns"),
        ("linear", Horseshoe(), {"sampler": "zigzag"}, "Use 'auto' or"),
        ("linear", SpikeSlab(), {"sampler": "nuts"}, "'zigzag'"),
        ("linear", SpikeSlab(), {"sampler": ZigZag(keep_path=True)}, "settings"),
        ("linear", SpikeSlab(), {"sampler": StickyZigZag(jumps=1)}, "jumps"),
        ("linear", None, {"sampler": Gibbs()}, "only under a Horseshoe"),
        ("poisson", SpikeSlab(), {"sampler": "zigzag"}, "no valid bound"),
        (
            "linear",
            SpikeSlab(),
            {"sampler": "zigzag", "intercept_prior": Laplace()},
            "no valid bound",
        ),
        ("logistic", SpikeSlab(), {"subsample": True}, "subsample=True"),
        ("logistic", SpikeSlab(), {"intercept_prior": Flat()}, "improper"),
        ("linear", SpikeSlab(3), {}, "below the 3 columns"),
        ("linear", Horseshoe(0), {}, "n_relevant"),
        ("linear", Horseshoe(slab_scale=np.nan), {}, "slab_scale"),
        ("linear", Horseshoe(), {"fit_intercept": False}, "'x3' of X is constant"),
        ("linear", None, {"intercept_prior": Horseshoe()}, "intercept_prior must be"),
    ],
)
def test_refusals(name, prior, settings, message):
    X, _ = regression(20, 4)
    X[:, 3] = 1
    classes = {"classes": [0, 1]} if name == "logistic" else {}
    with pytest.raises(ValueError, match=message):
        fit(name, prior, X, np.ones(20), **settings, **classes)
