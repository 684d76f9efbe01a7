"""scikit-learn's contract, and what a fitted estimator offers."""

import numpy as np
import pandas as pd
import pytest
from helpers import draws_of, fit, simulate
from models import MODELS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from skmcmc import BayesianLogisticRegression, BayesianOrdinalRegression
from skmcmc.priors import Normal
from skmcmc.samplers import ZigZag

X, Y = simulate(300, 4)

MONTE_CARLO = "draws differ; test_invariance.py compares them within Monte Carlo error"


def expected_failures(estimator):
    failures = {
        f"check_sample_weight_equivalence_on_{form}_data": MONTE_CARLO
        for form in ("dense", "sparse")
    }
    if isinstance(estimator, BayesianOrdinalRegression):
        failures["check_classifiers_classes"] = "text labels need an order"
    return failures


@parametrize_with_checks(
    [kind(random_state=0) for kind in dict.fromkeys(m.kind for m in MODELS.values())]
    + [BayesianLogisticRegression("nuts", random_state=0)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_reaches_the_prior_and_the_sampler():
    model = BayesianLogisticRegression(ZigZag(), prior=Normal(), random_state=0)
    grid = {"prior__scale": [1e-3, 1], "sampler__excess_rate": [0.25]}
    best = (
        GridSearchCV(model, grid, scoring="neg_log_loss", cv=3)
        .fit(X, Y)
        .best_estimator_
    )
    assert best.prior.scale == 1
    assert best.sampler_.excess_rate == 0.25
    assert_array_equal(draws_of(clone(best).fit(X, Y)), draws_of(best))


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_attributes_and_predictions_follow_the_draws(fit_intercept):
    model = fit(X, Y, n_chains=3, n_draws=501, fit_intercept=fit_intercept)
    coef, intercept = model.posterior_["coef"], model.posterior_["intercept"]
    assert (coef.shape, intercept.shape) == ((3, 501, 4), (3, 501))
    assert intercept.any() == fit_intercept
    assert_allclose(model.coef_, [coef.mean(axis=(0, 1))])
    assert_allclose(model.intercept_, [intercept.mean()])
    rows = simulate(10_000, 4, seed=1)[0]
    p = expit(coef @ rows.T + intercept[:, :, None]).mean(axis=(0, 1))
    assert_allclose(model.predict_proba(rows), np.column_stack([1 - p, p]), atol=1e-6)
    assert_allclose(model.predict_log_proba(rows)[:, 1], np.log(p), atol=1e-5)
    assert_allclose(model.decision_function(rows), logit(p), atol=1e-5)
    assert_array_equal(model.predict(rows), p > 0.5)


def test_sample_posterior():
    model = fit(X, Y)
    everything, some = (
        model.sample_posterior(),
        model.sample_posterior(50, random_state=1),
    )
    assert_array_equal(everything["coef"], model.posterior_["coef"].reshape(4000, 4))
    pairs = {
        (a, *b)
        for a, b in zip(everything["intercept"], everything["coef"], strict=True)
    }
    assert {
        (a, *b) for a, b in zip(some["intercept"], some["coef"], strict=True)
    } < pairs
    assert some["coef"].shape == (50, 4)
    assert_array_equal(model.sample_posterior(50, random_state=1)["coef"], some["coef"])
    everything["coef"][:] = 0
    assert model.posterior_["coef"].all()
    with pytest.raises(ValueError, match="n_draws"):
        model.sample_posterior(4001)


def test_summary():
    model = fit(pd.DataFrame(X, columns=["a", "b", "c", "d"]), Y)
    summary = model.summary(level=0.8)
    table = pd.DataFrame(dict(summary)).set_index("parameter")
    draws = draws_of(model).reshape(4000, 5)
    assert table.index.tolist() == ["intercept", "a", "b", "c", "d"]
    assert_allclose(table["mean"], draws.mean(axis=0))
    assert_allclose(table["sd"], draws.std(axis=0, ddof=1))
    assert_allclose(table["10%"], np.quantile(draws, 0.1, axis=0))
    assert len({len(line) for line in repr(summary).splitlines()[1:]}) == 1
    assert model.summary(feature_names="wxyz")["parameter"][1] == "w"
    assert fit(X, Y, fit_intercept=False).summary()["parameter"][0] == "x0"
