"""Means, intervals and simulated outcomes, against SciPy's distributions."""

import copy
import tracemalloc

import numpy as np
import pytest
from helpers import LIMIT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from simulation import (
    CLASSIFIERS,
    COUNTS,
    MODELS,
    ORDER,
    REGRESSORS,
    distribution,
    estimator,
    expected,
    fitted,
    linear_predictor,
    mean_prediction,
    probabilities,
    simulate,
)
from sklearn.exceptions import NotFittedError

from skmcmc.metrics import IntervalCoverage
from skmcmc.predictive import _means, _quantiles
from skmcmc.predictive._rounded import Rounded
from skmcmc.predictive.families import Poisson
from skmcmc.priors import Normal

NONLINEAR = [name for name in MODELS if name not in ("linear", "robust")]


def reported(means):
    """Of two classes, the second."""
    return means[..., 1] if means.shape[-1] == 2 else means


@pytest.mark.parametrize("name", MODELS)
def test_means_and_their_intervals_follow_the_draws(name):
    model, X, _ = fitted(name)
    draws, X = model.sample_posterior(), X[:150]
    means = expected(name, draws, X)
    assert_allclose(mean_prediction(model, X), means.mean(axis=0), 1e-10)
    assert_allclose(mean_prediction(model, X[:1]), means.mean(axis=0)[:1], 1e-10)
    assert_allclose(model.sample_expected_outcome(X), reported(means), 1e-9, 1e-13)
    eta = linear_predictor(name, draws, X)
    assert_allclose(model.sample_linear_predictor(X), eta, atol=1e-13)
    ends = np.moveaxis(np.quantile(reported(means), [0.1, 0.9], axis=0), 0, -1)
    assert_allclose(model.predict_interval(X, 0.8, kind="mean"), ends, 1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", NONLINEAR)
@pytest.mark.parametrize(("n_columns", "n_draws"), [(80, 100), (300, 35), (2100, 15)])
def test_means_of_wide_rows_follow_the_draws(name, n_columns, n_draws):
    X = sparse.random_array((41, n_columns), density=0.01, format="csr", rng=0)
    model = estimator(name, n_chains=3, n_draws=n_draws, min_ess=None)
    model.fit(X.toarray(), simulate(name, 41)[1])
    means = expected(name, model.sample_posterior(), X.toarray()).mean(axis=0)
    for given in X, X.toarray():
        assert_allclose(mean_prediction(model, given), means, 1e-9)
    full = X.toarray() + 0.01
    means = expected(name, model.sample_posterior(), full).mean(axis=0)
    assert_allclose(mean_prediction(model, full), means, 1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_one_seed_picks_the_same_draws_everywhere(name):
    model, X, y = fitted(name)
    draws = model.sample_posterior(37, random_state=5)
    means = reported(expected(name, draws, X))
    assert_allclose(model.sample_expected_outcome(X, 37, 5), means, 1e-9, 1e-13)
    if name in CLASSIFIERS:
        index = np.searchsorted(model.classes_, y)
        logs = np.log(probabilities(name, draws, X)[:, np.arange(len(y)), index])
    else:
        law = distribution(name, draws, X)
        logs = law.logpmf(y) if name in COUNTS else law.logpdf(y)
    assert_allclose(model.log_likelihood(X, y, 37, 5), logs, 1e-9)
    first, again, other = (
        model.sample_posterior_predictive(X, 37, seed) for seed in (5, 5, 6)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("name", REGRESSORS)
def test_outcomes_follow_the_mixture_over_draws(name):
    model, X, _ = fitted(name, 300 if name == "robust" else 25)
    X = 2 * X[:8]
    law = distribution(name, model.sample_posterior(), X)
    mean, std = model.predict(X, return_std=True)
    assert_array_equal(mean, model.predict(X))
    assert_allclose(std**2, law.var().mean(axis=0) + law.mean().var(axis=0))

    # Each outcome is uniform under its own draw, once a count's step is spread out.
    y = model.sample_posterior_predictive(X, random_state=0)
    uniform = law.cdf(y)
    if name in COUNTS:
        uniform -= np.random.default_rng(0).random(y.shape) * law.pmf(y)
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > 1e-4

    # An end is no further off than a quantile of 4,000 independent outcomes might be.
    ends, slack = model.predict_interval(X), LIMIT * np.sqrt(0.05 * 0.95 / 4000)
    for end, share in zip(ends.T, [0.05, 0.95], strict=True):
        assert (law.cdf(end).mean(axis=0) > share - slack).all()
        assert (law.cdf(end - (name in COUNTS)).mean(axis=0) < share + slack).all()
    assert_allclose(model.predict_interval(X[3:4]), ends[3:4], 1e-12)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_simulated_classes_have_their_probabilities(name):
    model, X, _ = fitted(name)
    labels = model.sample_posterior_predictive(X[:20], random_state=0)
    shares = (labels[:, :, None] == model.classes_).mean(axis=0)
    p = model.predict_proba(X[:20])
    assert (np.abs(shares - p) < LIMIT * np.sqrt(p * (1 - p) / 4000)).all()


def test_intervals_of_ordered_classes():
    model, X, _ = fitted("ordinal")
    below = model.predict_proba(3 * X)[:, np.argsort(np.argsort(ORDER))].cumsum(axis=1)
    ends = np.column_stack([(below >= q).argmax(axis=1) for q in (0.25, 0.75)])
    found = model.predict_interval(3 * X, 0.5, kind="outcome")
    assert_array_equal(found, np.array(ORDER)[ends])
    with pytest.raises(ValueError, match="Unordered"):
        fitted("softmax")[0].predict_interval(X, kind="outcome")


@pytest.mark.parametrize("mean", [1e-3, 0.7, 19.9, 20.1, 300, 1e7])
def test_poisson_quantiles(mean):
    levels = (np.arange(4000) + 0.5) / 4000
    means = np.full((1, 4000), float(mean))
    errors = _quantiles.poisson_quantiles(means, levels, stats.norm.ppf(levels))[0]
    errors -= stats.poisson.ppf(levels, mean)
    assert np.abs(errors).max() <= (mean > 20)
    assert np.mean(errors != 0) < 0.005


@pytest.mark.parametrize("name", MODELS)
def test_intervals_cover_at_their_level(name):
    """Over 60 data sets of 200 rows, each with its own truth and 200 new rows."""
    covered = {}
    for seed in range(60):
        X, y, truth = simulate(name, 400, seed=seed)
        model = estimator(name, n_draws=250, random_state=seed)
        model.fit(X[:200], y[:200])
        X, y = X[200:], y[200:]
        mean = reported(expected(name, truth, X))[0]
        for level in 0.5, 0.9:
            low, high = np.moveaxis(model.predict_interval(X, level, "mean"), -1, 0)
            inside = np.mean((low <= mean) & (mean <= high))
            covered.setdefault(("mean", level), []).append(inside)
            if name != "softmax":
                inside = IntervalCoverage(level)(model, X, y)
                covered.setdefault(("outcome", level), []).append(inside)
    print(name, {key: f"{np.mean(shares):.3f}" for key, shares in covered.items()})
    for (kind, level), shares in covered.items():
        slack = LIMIT * stats.sem(shares)
        assert np.mean(shares) > level - slack
        if kind == "mean" or name not in CLASSIFIERS + COUNTS:
            assert np.mean(shares) < level + slack


def errors(name, means, exact):
    """Of each row: absolute, but relative for Gamma and for counts above 1."""
    if name in CLASSIFIERS:
        return np.abs(means - exact).max(axis=1)
    return np.abs(means - exact) / np.maximum(means, name in COUNTS)


def narrowed(name, factor):
    """A skewed posterior from 25 rows, shrunk about its mean."""
    model = copy.deepcopy(fitted(name, 25)[0])
    for draws in model.posterior_.values():
        draws += (factor - 1) * (draws - draws.mean(axis=(0, 1)))
    model._prepare_prediction()
    return model


@pytest.mark.parametrize("name", NONLINEAR)
@pytest.mark.parametrize("factor", [1, 0.1, 0.01])
@pytest.mark.parametrize("n_rows", [1, 10**6], ids=["rough", "sharp"])
def test_the_bound_on_the_expansion_holds(name, factor, n_rows):
    model = narrowed(name, factor)
    X = 2 * np.random.default_rng(0).standard_normal((200, 3))
    rows, moments = model._new_rows(X).read(slice(None)), model._prediction.moments
    estimate, bound = model._prediction.expand(
        moments.means @ rows.T, moments.variances(rows), moments.shape(n_rows)
    )
    exact = expected(name, model.sample_posterior(), X).mean(axis=0)
    assert (errors(name, estimate.T, exact) <= bound + 1e-14).all()


@pytest.mark.parametrize("name", NONLINEAR)
def test_rows_that_miss_the_bound_are_averaged_over_the_draws(name):
    model, rng = narrowed(name, 0.004), np.random.default_rng(0)
    X = rng.standard_normal((1200, 3)) * np.geomspace(0.1, 60, 1200)[:, None]
    means = mean_prediction(model, X)
    missed = _means._expand(model._new_rows(X), np.empty_like(means))
    assert 50 < len(missed) < 900
    exact = expected(name, model.sample_posterior(), X).mean(axis=0)
    assert errors(name, means, exact).max() <= 1e-6
    assert errors(name, means, exact)[missed].max() < 1e-12
    assert_allclose(means, exact, rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize("name", NONLINEAR)
@pytest.mark.parametrize("factor", [1, 0.1, 0.003])
@pytest.mark.parametrize("n_draws", [100, 4000])
def test_float32_keeps_within_the_tolerance(name, factor, n_draws):
    """From rows near the mean out to some that it must leave to float64."""
    model, rng = narrowed(name, factor), np.random.default_rng(0)
    X = rng.standard_normal((600, 3)) * np.geomspace(0.1, 300, 600)[:, None]
    X[::2, 1] = 0.3
    rows = model._new_rows(X, n_draws, 0)
    exact, values = rows.family.average, rows.read(slice(None))
    means, truth = Rounded(exact, values)(values), exact(values)
    error = errors(name, means, truth)
    assert error.max() < 5e-7
    assert 100 < np.count_nonzero(error > 1e-12) < 590
    assert_allclose(means, truth, rtol=2e-5)


def test_float32_is_not_used_where_large_terms_cancel():
    """More draws do not average out the rounding of a row."""
    rng = np.random.default_rng(0)
    z = rng.uniform(-1, 1, 40_000)
    exact = Poisson({"coef": np.outer(z, [1, -1])}).average
    values = np.ones((300, 3))
    values[:, 2] = rng.uniform(-150, 150, 300)
    values[:, 1] = values[:, 2] + rng.uniform(-2, 2, 300)
    assert_allclose(Rounded(exact, values)(values), exact(values), 5e-7)


@pytest.mark.parametrize("name", NONLINEAR)
@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1e-60, 0), (1e60, 0), (1, 1e6)])
def test_many_uncertain_rows_follow_the_draws(name, unit, shift):
    X, y, _ = simulate(name, 1500)
    X = np.column_stack([X * unit + shift, np.eye(3)[np.arange(1500) % 3]])
    model = estimator(name, n_draws=250).fit(X[:200], y[:200])
    exact = expected(name, model.sample_posterior(), X).mean(axis=0)
    assert len(_means._expand(model._new_rows(X), exact.copy())) >= _means.MANY_ROWS
    assert errors(name, mean_prediction(model, X), exact).max() < 5e-7


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classes_need_the_draws_only_where_it_is_close(name):
    model = narrowed(name, 0.2)
    X = 2 * np.random.default_rng(0).standard_normal((5000, 3))
    exact = expected(name, model.sample_posterior(), X).mean(axis=0)
    assert_array_equal(model.predict(X), model.classes_[exact.argmax(axis=1)])
    missed = _means._expand(model._new_rows(X), exact, _means._has_winner)
    assert 0 < len(missed) < len(_means._expand(model._new_rows(X), exact)) / 2


def test_a_column_with_a_huge_mean_keeps_its_precision():
    X, y, _ = simulate("logistic", 100_000)
    X[:, 0] += 1e7
    model = estimator("logistic").fit(X, y)
    assert not len(_means._expand(model._new_rows(X[:2000]), np.empty((2000, 2))))
    assert_allclose(model.predict_proba(X)[:200], model.predict_proba(X[:200]), 0, 1e-6)


@pytest.mark.parametrize("name", ["logistic", "softmax", "linear", "poisson"])
def test_a_million_rows_take_little_memory(name):
    model = narrowed(name, 0.001).set_params(n_jobs=2)
    X = np.random.default_rng(0).standard_normal((10**6, 3), np.float32)
    tracemalloc.start()
    result = mean_prediction(model, X)
    ends = model.predict_interval(X[:5000], kind="mean")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes - ends.nbytes < 50e6


@pytest.mark.parametrize("name", MODELS)
def test_the_form_of_x_and_the_threads_change_nothing(name):
    model = narrowed(name, 0.01)
    X = np.random.default_rng(0).integers(0, 4, (1100, 3))
    means = mean_prediction(model.set_params(n_jobs=1), X.astype(float))
    simulated = model.sample_posterior_predictive(X, 500, 0)
    model.set_params(n_jobs=2)
    for given in X, np.asfortranarray(X, np.float32), sparse.coo_array(X):
        assert_array_equal(mean_prediction(model, given), means)
    assert_array_equal(model.sample_posterior_predictive(X, 500, 0), simulated)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("n_rows", [40, 1040, 1320])
def test_far_rows_give_finite_answers(name, n_rows):
    model, X, y = fitted(name)
    X = np.resize(X, (n_rows, 3)) * np.geomspace(1, 1e100, n_rows)[:, None]
    some, y = X[:: n_rows // 40], y[:40]
    results = [
        mean_prediction(model, X),
        model.predict_interval(some, kind="mean"),
        model.log_likelihood(some, y, 100),
        model.bayes_r2(some),
    ]
    if name in CLASSIFIERS:
        assert_allclose(results[0].sum(axis=1), 1)
        assert_allclose(np.exp(model.predict_log_proba(X)), results[0], atol=1e-12)
        results += [model.decision_function(some)]
    else:
        results += [model.predict_interval(some), model.predict(some, True)[1]]
        results += [model.sample_posterior_predictive(some, 100)]
    assert all(np.isfinite(result).all() for result in results)


def test_the_robust_model_may_have_no_variance():
    X = np.random.default_rng(0).standard_normal((300, 1))
    y = np.random.default_rng(1).standard_t(1.5, 300)
    model = estimator("robust").fit(X, y)
    assert np.isposinf(model.predict(X, return_std=True)[1]).all()
    assert np.isfinite(model.predict_interval(X)).all()
    assert np.median(model.bayes_r2(X, np.arange(300))) == 0


def test_an_offset_scales_every_prediction():
    X, y, _ = simulate("poisson", 200)
    X[:, 2] = X[:, 2] / 10 + 1
    model = estimator("poisson", offset_column=2).fit(X, y)
    doubled = X + [0, 0, np.log(2)]
    assert_allclose(model.predict(doubled), 2 * model.predict(X))
    assert model.to_arviz().posterior["feature"].values.tolist() == ["x0", "x1"]


def test_the_prior_predictive_has_the_priors_spread():
    X, y = np.array([[0.0], [3.0]]), np.array([0, 1])
    model = estimator(
        "probit",
        prior=Normal(0.5, 1),
        intercept_prior=Normal(-1, 2),
        center_intercept=False,
    )
    simulated = model.sample_prior_predictive(X, y, n_samples=40_000, random_state=0)
    p = stats.norm.cdf((-1 + 0.5 * X[:, 0]) / np.sqrt(1 + 4 + X[:, 0] ** 2))
    assert_allclose(simulated.mean(axis=0), p, 0, LIMIT * 0.5 / 200)
    assert vars(model) == model.get_params(deep=False)


@pytest.mark.parametrize("name", MODELS)
def test_the_prior_predictive_ignores_the_fit(name):
    model, X, y = fitted(name)
    simulated = model.sample_prior_predictive(X, y, n_samples=200, random_state=0)
    unfitted = estimator(name).sample_prior_predictive(X, y, None, 200, 0)
    assert simulated.shape == (200, 300)
    assert_array_equal(simulated, unfitted)
    if name in CLASSIFIERS:
        assert set(simulated.ravel()) == set(y)
    else:
        assert np.isfinite(simulated).all()
        assert np.median(simulated, axis=1).std() > y.std()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X, y: m.predict_interval(X, 90), "level"),
        (lambda m, X, y: m.predict_interval(X, kind="median"), "kind"),
        (lambda m, X, y: m.predict_interval(X[:, :2]), "features"),
        (lambda m, X, y: m.predict(X, return_std="no"), "return_std"),
        (lambda m, X, y: m.sample_posterior_predictive(X, 4001), "n_draws"),
        (lambda m, X, y: m.sample_linear_predictor(X.repeat(500, 0)), "n_samples"),
        (lambda m, X, y: m.sample_prior_predictive(X, y, n_samples=0), "n_samples"),
        (lambda m, X, y: m.log_likelihood(X, y[1:]), "300 rows"),
        (lambda m, X, y: m.log_likelihood(X, -1 - y), "egative"),
        (lambda m, X, y: m.bayes_r2(X, np.zeros(300)), "sample_weight"),
        (lambda m, X, y: m.to_arviz(y=y), "without X"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(*fitted("poisson"))


@pytest.mark.parametrize("method", ["predict_interval", "bayes_r2", "to_arviz"])
def test_not_fitted(method):
    with pytest.raises(NotFittedError):
        getattr(estimator("linear"), method)([[1.0]])
