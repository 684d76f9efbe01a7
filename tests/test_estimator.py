"""scikit-learn's contract, and what a fitted estimator offers."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLERS, draws_of, fit, simulate
from models import MODELS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skmcmc import BayesianLogisticRegression, BayesianOrdinalRegression
from skmcmc.estimators._base import PICKLE_FORMAT
from skmcmc.priors import Normal
from skmcmc.samplers import ZigZag

X, Y = simulate(300, 4)

MONTE_CARLO = "draws differ; test_models.py compares the two within Monte Carlo error"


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


def test_cross_validation_with_a_column_constant_in_one_fold():
    rare = np.column_stack([X, np.arange(300) < 5])
    pipeline = make_pipeline(
        StandardScaler(), BayesianLogisticRegression(random_state=0)
    )
    scores = cross_val_score(pipeline, rare, Y, cv=KFold(3), scoring="neg_log_loss")
    expected = cross_val_score(
        LogisticRegression(), rare, Y, cv=KFold(3), scoring="neg_log_loss"
    )
    assert_allclose(scores, expected, atol=0.02)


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


def test_rows_far_outside_the_training_range():
    model = fit(X[:, :1], X[:, 0] + X[:, 1] > 0)
    far = np.geomspace(10, 1e100, 400)
    rows = np.concatenate([-far[::-1], far])[:, None]
    decision = model.decision_function(rows)
    assert np.isfinite(model.predict_log_proba(rows)).all()
    assert (np.diff(decision) > 0).all()
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert decision[-1] == pytest.approx(1e100 * model.posterior_["coef"].min())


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
    model = fit(pd.DataFrame(X, columns=["<b>x</b>", "b", "c", "d"]), Y)
    summary = model.summary(level=0.8)
    table = pd.DataFrame(dict(summary)).set_index("parameter")
    draws = draws_of(model).reshape(4000, 5)
    assert table.index.tolist() == ["intercept", "<b>x</b>", "b", "c", "d"]
    assert_allclose(table["mean"], draws.mean(axis=0))
    assert_allclose(table["sd"], draws.std(axis=0, ddof=1))
    assert_allclose(table["10%"], np.quantile(draws, 0.1, axis=0))
    assert len({len(line) for line in repr(summary).splitlines()[1:]}) == 1
    assert "&lt;b&gt;x&lt;/b&gt;" in summary._repr_html_()
    assert "<b>" not in summary._repr_html_()
    assert model.summary(feature_names="wxyz")["parameter"][1] == "w"
    assert fit(X, Y, fit_intercept=False).summary()["parameter"][0] == "x0"


@pytest.mark.parametrize("make", [int, np.random.default_rng, np.random.RandomState])
def test_seeds(make):
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, again, other = (draws_of(fit(X, Y, random_state=make(k))) for k in (1, 1, 2))
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert_array_equal(first, again)
    assert not np.isin(first, other).any()
    assert not np.isin(first[0], first[1:]).any()


def test_no_seed_gives_new_draws():
    first, second = (draws_of(fit(X, Y, random_state=None)) for _ in range(2))
    assert not np.isin(first, second).any()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_pickle_holds_public_classes_and_no_rows(sampler):
    model = fit(*simulate(9000, 4), sampler=sampler, prior=Normal(), n_draws=50)
    stored = pickle.dumps(model, protocol=2)
    classes = [arg for op, arg, _ in pickletools.genops(stored) if op.name == "GLOBAL"]
    ours = {name.split()[0] for name in classes if name.startswith("skmcmc")}
    assert ours == {"skmcmc", "skmcmc.priors", "skmcmc.samplers"}
    assert not any("sklearn" in name and "._" in name for name in classes)
    assert len(stored) < 20_000
    assert_array_equal(pickle.loads(stored).predict_proba(X), model.predict_proba(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("number", range(1, PICKLE_FORMAT + 1))
def test_every_stored_format_opens(number):
    with (Path(__file__).parent / "stored" / f"format_{number}.pickle").open(
        "rb"
    ) as file:
        models, rows, expected = pickle.load(file)
    for model, predictions in zip(models, expected, strict=True):
        predict = getattr(model, "predict_proba", model.predict)
        assert_allclose(predict(rows), predictions, 1e-12)
        assert model.summary()["parameter"].tolist() == model.diagnostics_.parameters
        assert vars(clone(model)).keys() <= vars(model).keys()
        y = np.resize(getattr(model, "classes_", [1, 2, 4]), len(X))
        model.set_params(warm_start=True).fit(X[:, : rows.shape[1]], y)
        assert model.diagnostics_.converged


def test_a_later_format_is_refused():
    state = {**fit(X, Y).__getstate__(), "_format": 99}
    with pytest.raises(ValueError, match="format 99"):
        BayesianLogisticRegression().__setstate__(state)
