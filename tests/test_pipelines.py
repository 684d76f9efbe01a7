"""Pipelines, searches, metadata routing, and what importing costs."""

import inspect
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from simulation import estimator, fitted, simulate
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import skmcmc
from skmcmc.metrics import IntervalCoverage, LogPredictiveDensity, NegativeCRPS
from skmcmc.priors import Normal

X, Y, _ = simulate("poisson", 300)
TOWNS = np.array(["Ayr", "Bath", "Cork"])[np.digitize(X[:, 2], [-0.5, 0.5])]
COLUMNS = {"age": X[:, 0], "town": TOWNS.tolist(), "size": X[:, 1]}
NAMES = ["text__town_Bath", "text__town_Cork", "rest__age", "rest__size"]
WEIGHT = 1.0 + np.arange(300) % 3


def pipeline():
    columns = ColumnTransformer(
        [
            ("text", OneHotEncoder(drop="first"), ["town"]),
            ("rest", StandardScaler(), ["age", "size"]),
        ]
    )
    return Pipeline(
        [("columns", columns), ("glm", estimator("poisson", prior=Normal()))]
    )


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_a_frame_with_text_goes_through_a_search_and_a_file(library, tmp_path):
    frame, grid = library.DataFrame(COLUMNS), {"glm__prior__scale": [1e-3, 1]}
    search = GridSearchCV(pipeline(), grid, scoring=LogPredictiveDensity(), n_jobs=2)
    joblib.dump(search.fit(frame, Y), tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")

    assert loaded.best_params_ == {"glm__prior__scale": 1}
    assert skmcmc.summary(loaded)["parameter"].tolist() == ["intercept", *NAMES]
    tree = skmcmc.to_arviz(loaded, frame, Y)
    assert tree.posterior["feature"].values.tolist() == NAMES
    model, rows = search.best_estimator_[-1], search.best_estimator_[0].transform(frame)
    assert_array_equal(
        skmcmc.predict_interval(loaded, frame), model.predict_interval(rows)
    )
    assert skmcmc.loo(loaded, frame, Y).elpd == model.loo(rows, Y).elpd


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("predict", {"return_std": True}),
        ("predict_interval", {"level": 0.5, "kind": "mean"}),
        ("sample_linear_predictor", {"n_samples": 9, "random_state": 0}),
        ("sample_expected_outcome", {"n_samples": 9, "random_state": 0}),
        ("sample_posterior_predictive", {"n_samples": 9, "random_state": 0}),
        ("sample_prior_predictive", {"y": Y, "n_samples": 9, "random_state": 0}),
        ("log_likelihood", {"y": Y}),
        ("bayes_r2", {"sample_weight": WEIGHT}),
    ],
)
def test_each_function_is_its_method(name, options):
    frame, function = pd.DataFrame(COLUMNS), getattr(skmcmc, name)
    steps = pipeline().fit(frame, Y)
    result = getattr(steps[-1], name)(steps[0].transform(frame), **options)
    assert_array_equal(function(steps, frame, **options), result)
    assert list(inspect.signature(function).parameters)[:2] == ["estimator", "X"]


def test_names_pass_through_nested_steps():
    inner = make_pipeline("passthrough", StandardScaler(), estimator("poisson"))
    search = GridSearchCV(inner, {"bayesianpoissonregression__n_draws": [500]}, cv=2)
    steps = make_pipeline(pipeline()[0], search).fit(pd.DataFrame(COLUMNS), Y)
    assert skmcmc.summary(FrozenEstimator(steps))["parameter"].tolist()[1:] == NAMES
    assert skmcmc.summary(steps, feature_names="abcd")["parameter"][1] == "a"
    assert skmcmc.sample_posterior(steps, 7)["coef"].shape == (7, 4)


@pytest.mark.parametrize("nested", [False, True])
def test_a_step_that_gives_no_names(nested):
    step = FunctionTransformer(np.tanh)
    step = make_pipeline(step, StandardScaler()) if nested else step
    steps = make_pipeline(step, estimator("poisson")).fit(X, Y)
    assert skmcmc.summary(steps)["parameter"].tolist()[1:] == ["x0", "x1", "x2"]


def test_what_cannot_be_unwrapped():
    grid = {"n_draws": [500]}
    with pytest.raises(TypeError, match="found Ridge"):
        skmcmc.summary(make_pipeline(Ridge()).fit(X, Y))
    with pytest.raises(TypeError, match="refit=True"):
        skmcmc.summary(GridSearchCV(estimator("poisson"), grid, refit=False).fit(X, Y))
    for unfitted in GridSearchCV(estimator("poisson"), grid), pipeline():
        with pytest.raises(NotFittedError):
            skmcmc.predict_interval(unfitted, X)
        with pytest.raises(NotFittedError):
            skmcmc.summary(unfitted)


def by_hand(scorer, score_weight):
    scores = []
    for train, test in KFold(3).split(X):
        model = estimator("poisson").fit(X[train], Y[train], WEIGHT[train])
        scores.append(scorer(model, X[test], Y[test], score_weight[test]))
    return scores


def test_weights_are_routed_to_the_fit_and_the_scorers_that_ask():
    with sklearn.config_context(enable_metadata_routing=True):
        model = estimator("poisson").set_fit_request(sample_weight=True)
        options = {"cv": KFold(3), "params": {"sample_weight": WEIGHT}}
        with pytest.raises(UnsetMetadataPassedError):
            cross_validate(model, X, Y, scoring=NegativeCRPS(), **options)
        scoring = {
            "crps": NegativeCRPS().set_score_request(sample_weight=True),
            "coverage": IntervalCoverage().set_score_request(sample_weight=False),
        }
        scores = cross_validate(make_pipeline(model), X, Y, scoring=scoring, **options)
        steps = make_pipeline(model.set_predict_request(return_std=True)).fit(X, Y)
        assert len(steps.predict(X, return_std=True)) == 2
    assert_allclose(scores["test_crps"], by_hand(NegativeCRPS(), WEIGHT))
    assert_allclose(scores["test_coverage"], by_hand(IntervalCoverage(), WEIGHT**0))


@pytest.mark.parametrize("several", [False, True])
def test_a_search_weights_the_scores_without_routing(several):
    def scores(model, X, y, sample_weight):
        return {"score": NegativeCRPS()(model, X, y, sample_weight)}

    scoring = scores if several else NegativeCRPS()
    search = GridSearchCV(estimator("poisson"), {}, scoring=scoring, refit=False, cv=3)
    score = search.fit(X, Y, sample_weight=WEIGHT).cv_results_["mean_test_score"]
    assert_allclose(score, np.mean(by_hand(NegativeCRPS(), WEIGHT)))


def test_a_classifier_is_scored_as_by_scikit_learn():
    _, X, y = fitted("softmax")
    scoring = {"ours": LogPredictiveDensity(), "theirs": "neg_log_loss"}
    scores = cross_validate(estimator("softmax"), X, y, scoring=scoring, cv=2)
    assert_allclose(scores["test_ours"], scores["test_theirs"])


def test_importing_loads_no_optional_package():
    code = (
        "import sys, sklearn.linear_model; before = set(sys.modules); import skmcmc; "
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
    assert "skmcmc" in loaded
    assert not loaded & {"matplotlib", "xarray", "arviz_base", "arviz_stats", "pandas"}
