"""Leave-one-out, comparison, R-squared, scorers and ArviZ."""

import tracemalloc

import arviz_stats
import numpy as np
import pandas as pd
import pytest
from helpers import LIMIT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp
from simulation import (
    CLASSIFIERS,
    MODELS,
    ORDER,
    distribution,
    estimator,
    expected,
    fitted,
    simulate,
)
from sklearn.metrics import brier_score_loss

from skmcmc import compare
from skmcmc.metrics import IntervalCoverage, LogPredictiveDensity, NegativeCRPS
from skmcmc.priors import Exponential, Normal, StudentT
from skmcmc.samplers import ULA


def efficiency(model):
    return model.diagnostics_.ess_bulk.mean() / 4000


@pytest.mark.parametrize("name", MODELS)
def test_loo_agrees_with_arviz(name):
    model, X, y = fitted(name)
    ours = model.loo(X, y)
    theirs = arviz_stats.loo(model.to_arviz(X, y), True, reff=efficiency(model))
    assert_allclose(ours.pointwise, theirs.elpd_i, atol=1e-8)
    assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-6)
    assert_allclose([ours.elpd, ours.p_loo], [theirs.elpd, theirs.p], atol=1e-3)
    assert ours.se == pytest.approx(theirs.se, rel=1e-6)


def test_published_loo_of_wells(data_folder):
    with np.load(data_folder / "sets" / "wells.npz") as data:
        frame, y = pd.DataFrame(data["X"], columns=data["feature_names"]), data["y"]
    X, prior = frame[["dist", "arsenic"]] / [100, 1], StudentT(7, 0, 2.5)
    result = (
        estimator("logistic", prior=prior, intercept_prior=prior).fit(X, y).loo(X, y)
    )
    print(result)
    assert result.elpd == pytest.approx(-1968.4, abs=1)
    assert result.se == pytest.approx(15.7, abs=0.2)


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_published_loo_of_roaches(data_folder):
    with np.load(data_folder / "sets" / "roaches.npz") as data:
        X, y = data["X"] / [100, 1, 1], data["y"]
        X = np.column_stack([X, np.log(data["exposure"])])
    model = estimator(
        "negative_binomial",
        prior=Normal(0, 2.5, autoscale=True),
        intercept_prior=Normal(0, 5),
        size_prior=Exponential(1),
        offset_column=3,
    )
    result = model.fit(X, y).loo(X, y)
    print(result)
    assert result.elpd == pytest.approx(-895.6, abs=1)
    assert result.se == pytest.approx(37.7, abs=0.5)


@pytest.mark.filterwarnings("ignore:Pareto k")
@pytest.mark.parametrize("weighted", [False, True])
def test_loo_is_what_refitting_gives(weighted):
    X, y, _ = simulate("poisson", 40, d=1)
    weight = np.resize([3, 0.5, 0, 1] if weighted else [1.0], 40)
    prior = Normal(0, 1)
    settings = {"prior": prior, "intercept_prior": prior, "center_intercept": False}
    result = estimator("poisson", **settings).fit(X, y, weight).loo(X, y, weight)
    assert result.elpd == pytest.approx(weight @ result.pointwise)
    for row in range(8):
        fewer = (weight - (np.arange(40) == row)).clip(0)
        refit = estimator("poisson", random_state=1, **settings).fit(X, y, fewer)
        densities = np.exp(refit.log_likelihood(X[[row]], y[[row]]))
        # Two Monte Carlo errors, each from at least 1,000 effective draws.
        error = stats.variation(densities)[0] * np.sqrt(2 / 1000)
        assert abs(result.pointwise[row] - np.log(densities.mean())) < LIMIT * error


def test_loo_of_weights_is_loo_of_repeats():
    X, y, counts = np.array([[0], [0], [1], [1]]), np.tile([0, 1], 2), [97, 3, 90, 10]
    weighted = estimator("logistic").fit(X, y, counts).loo(X, y, counts)
    X, y = X.repeat(counts, axis=0), y.repeat(counts)
    repeated = estimator("logistic").fit(X, y).loo(X, y)
    # p_loo is a sum of two variances, each known to about 3%.
    assert weighted.elpd == pytest.approx(repeated.elpd, abs=LIMIT * 0.06)
    assert weighted.se == pytest.approx(repeated.se, rel=0.01)


def test_an_outlier_gets_the_pareto_warning():
    X, y, _ = simulate("linear", 30)
    y[7] = 200
    with pytest.warns(UserWarning, match="Pareto k .* 1 of 30 rows .* row 7"):
        result = estimator("linear").fit(X, y).loo(X, y)
    assert result.unreliable.tolist() == [7]
    assert "1 of 30 rows" in repr(result)


def test_loo_of_a_row_that_no_parameter_touches():
    X, y, _ = simulate("logistic", 50)
    X[0] = 0
    result = estimator("logistic", fit_intercept=False).fit(X, y).loo(X, y)
    assert (result.pointwise[0], result.pareto_k[0]) == pytest.approx((np.log(0.5), 0))


def test_loo_refuses_other_data_and_too_few_draws():
    model, X, y = fitted("linear")
    for data in (X[1:], y[1:]), (X + 1, y), (X, y + 1), (X, y, np.full(300, 2)):
        with pytest.raises(ValueError, match="training"):
            model.loo(*data)
    with pytest.raises(ValueError, match="n_draws"):
        estimator("linear", n_draws=20).fit(X, y).loo(X, y)


def test_loo_never_holds_draws_by_rows():
    X, y, _ = simulate("linear", 10_000)
    model = estimator("linear", n_jobs=2).fit(X, y)
    tracemalloc.start()
    model.loo(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000 * len(X) / 8


@pytest.mark.filterwarnings("ignore::DeprecationWarning:arviz_stats")
def test_compare_agrees_with_arviz():
    X, y, _ = simulate("linear", 200)
    X[:, :2] += y[:, None] / 3
    fits = {
        name: (estimator("linear").fit(X[:, [j]], y), X[:, [j]])
        for j, name in enumerate(["first", "<b>second</b>", "third"])
    }
    table = compare({name: model.loo(X, y) for name, (model, X) in fits.items()})
    theirs = arviz_stats.compare(
        {name: model.to_arviz(X, y) for name, (model, X) in fits.items()},
        round_to="none",
    )
    assert table["model"].tolist() == theirs.index.tolist()
    assert_allclose(table["elpd"], theirs["elpd"], atol=0.01)
    assert_allclose(-table["elpd_diff"], np.abs(theirs["elpd_diff"]), atol=0.01)
    assert_allclose(table["se_diff"], theirs["dse"], atol=0.005)
    assert_allclose(table["weight"], theirs["weight"], atol=0.01)
    assert f"{table['elpd'][0]:.1f}" in repr(table)
    assert "<b>" not in table._repr_html_()


def test_compare_refuses_what_cannot_be_compared():
    model, X, y = fitted("gamma")
    logs = estimator("linear").fit(X, np.log(y)).loo(X, np.log(y))
    with pytest.raises(ValueError, match="different outcomes"):
        compare({"gamma": model.loo(X, y), "log-normal": logs})
    for results in {}, [logs], {"model": model}:
        with pytest.raises(ValueError, match="dict from names"):
            compare(results)


@pytest.mark.parametrize("name", MODELS)
def test_bayes_r2(name):
    model, X, _ = fitted(name)
    draws, counts = model.sample_posterior(), np.arange(90) % 3
    repeated = X[:90].repeat(counts, axis=0)
    means = expected(name, draws, repeated)
    if name in CLASSIFIERS:
        explained = means.var(axis=1).sum(axis=1)
        noise = (means * (1 - means)).mean(axis=1).sum(axis=1)
    else:
        explained = means.var(axis=1)
        noise = distribution(name, draws, repeated).var().mean(axis=1)
    assert_allclose(model.bayes_r2(X[:90], counts), explained / (explained + noise))


@pytest.mark.parametrize("name", MODELS)
def test_log_predictive_density(name):
    model, X, y = fitted(name)
    terms, weight = (
        logsumexp(model.log_likelihood(X, y), 0) - np.log(4000),
        X[:, 0] ** 2,
    )
    score = LogPredictiveDensity()(model, X, y, weight)
    assert score == pytest.approx(np.average(terms, weights=weight), rel=1e-10)


@pytest.mark.parametrize("name", MODELS)
def test_crps_is_its_definition(name):
    model, X, y = fitted(name)
    first, second = (
        model.sample_posterior_predictive(X, 4000, seed) for seed in (0, 1)
    )

    def distance(a, b):
        if name == "ordinal":
            a, b = (
                np.argsort(ORDER)[np.searchsorted(model.classes_, v)] for v in (a, b)
            )
        return np.abs(a - b) if a.dtype.kind != "U" else a != b

    scores = (distance(first, y) - distance(first, second) / 2).mean(axis=1)
    score = -NegativeCRPS()(model, X, y)
    assert score == pytest.approx(scores.mean(), abs=LIMIT * stats.sem(scores))
    if name == "logistic":
        is_second, p = y == model.classes_[1], model.predict_proba(X)[:, 1]
        assert score == pytest.approx(brier_score_loss(is_second, p))


def test_coverage_is_of_the_predicted_intervals():
    model, X, y = fitted("poisson")
    low, high = model.predict_interval(X, 0.6).T
    assert IntervalCoverage(0.6)(model, X, y) == np.mean((low <= y) & (y <= high))
    with pytest.raises(ValueError, match="level"):
        IntervalCoverage(90)(model, X, y)


@pytest.mark.parametrize("name", MODELS)
def test_arviz_summarises_every_parameter(name):
    model, _, _ = fitted(name)
    tree = model.to_arviz(feature_names="abc")
    table, ours = arviz_stats.summary(tree, round_to="none"), model.summary()
    assert_allclose(np.sort(table["mean"]), np.sort(ours["mean"]))
    assert_allclose(np.sort(table["ess_bulk"]), np.sort(ours["ess_bulk"]), 1e-6)
    assert tree.posterior["feature"].values.tolist() == list("abc")
    assert tree.sample_stats["n_gradients"] == model.diagnostics_.n_gradients
    assert tree.sample_stats["diverging"].shape == (4, 1000)


def test_arviz_names_classes_and_biased_samplers():
    model, X, y = fitted("softmax")
    coef = model.to_arviz().posterior["coef"].sel({"class": model.classes_[2]})
    assert_array_equal(coef, model.posterior_["coef"][:, :, 2])
    model, X, y = fitted("ordinal")
    tree = model.to_arviz(X, y)
    assert tree.posterior["cutpoint"].values[0] == "low|middle"
    assert_array_equal(np.array(ORDER)[tree.observed_data["y"]], y)
    assert tree.posterior_predictive["y"].shape == (4, 1000, 300)
    model = estimator("logistic", sampler=ULA()).fit(*fitted("logistic")[1:])
    assert model.to_arviz().posterior.attrs["sampler"] == "ULA (biased)"
