"""What each display draws, and that ArviZ's plots take a fit."""

import arviz_plots
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from simulation import CLASSIFIERS, MODELS, ORDER, estimator, fitted, mean_prediction
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skmcmc.plots import (
    CoefficientDisplay,
    EffectDisplay,
    PathDisplay,
    PredictiveCheckDisplay,
    TraceDisplay,
)
from skmcmc.samplers import Boomerang, ZigZag


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def test_coefficients():
    model = fitted("linear")[0]
    ax = CoefficientDisplay.from_estimator(model, features=["x2", 0], level=0.8).ax_
    coef = model.sample_posterior()["coef"][:, [2, 0]]
    assert texts(ax.get_yticklabels()) == ["x2", "x0"]
    thin = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(thin, np.quantile(coef, [0.1, 0.9], axis=0).T)
    assert_allclose(ax.lines[-1].get_xdata(), np.median(coef, axis=0))


def test_softmax_coefficients_lose_their_common_shift():
    model = fitted("softmax")[0]
    draws = CoefficientDisplay.from_estimator(model).draws.reshape(3, 3, -1)
    coef = model.sample_posterior()["coef"]
    assert_allclose(draws.sum(axis=0), 0, atol=1e-12)
    assert_allclose(draws[2] - draws[0], (coef[:, 2] - coef[:, 0]).T, atol=1e-12)


def test_traces():
    model = fitted("softmax")[0]
    name = f"x1[{model.classes_[2]}]"
    (panel,) = TraceDisplay.from_estimator(model, parameters=name).axes_
    chains = [line.get_ydata() for line in panel.lines]
    assert_array_equal(chains, model.posterior_["coef"][:, :, 2, 1])
    assert len(TraceDisplay.from_estimator(model).axes_) == 8
    assert {"sigma", "df"} < set(TraceDisplay.from_estimator(fitted("robust")[0]).names)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("prior", [False, True])
def test_predictive_check(name, prior):
    model, X, y = fitted(name)
    options = {"n_samples": 30, "random_state": 0}
    display = PredictiveCheckDisplay.from_estimator(model, X, y, prior=prior, **options)
    if prior:
        simulated = model.sample_prior_predictive(X, y, **options)
    else:
        simulated = model.sample_posterior_predictive(X, **options)
    assert_array_equal(display.simulated, simulated)
    if name in CLASSIFIERS:
        labels = ORDER if name == "ordinal" else model.classes_
        heights = [bar.get_height() for bar in display.ax_.patches]
        assert heights == [np.sum(y == label) for label in labels]
    else:
        assert display.ax_.lines[-1].get_xdata()[250] == pytest.approx(np.median(y))


def test_predictive_check_of_a_statistic():
    model, X, y = fitted("poisson")
    ax = PredictiveCheckDisplay.from_estimator(model, X, y, statistic=np.max).ax_
    assert ax.lines[0].get_xdata()[0] == y.max()
    assert sum(bar.get_height() for bar in ax.patches) == 200


@pytest.mark.parametrize("name", MODELS)
def test_an_effect_is_the_partial_dependence(name):
    model, X, _ = fitted(name)
    X = X[:30].round().astype(int)
    display = EffectDisplay.from_estimator(model, X, 1, grid=[-1, 0.5, 2])
    means = mean_prediction(model, X * [1, 0, 1] + [0, 0.5, 0]).mean(axis=0)
    drawn = [line.get_ydata()[1] for line in display.ax_.lines]
    assert_allclose(drawn, np.atleast_1d(means)[-len(drawn) :])
    assert len(display.ax_.collections) == len(drawn)


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_names_in_a_pipeline_stay_text(library):
    _, X, y = fitted("linear")
    bands, price = np.where(X[:, 1] > 0, "$5 to $^", "$_ to $5").tolist(), r"$\price$"
    frame = library.DataFrame({price: X[:, 0], "band": bands})
    columns = make_column_transformer(
        (OneHotEncoder(), ["band"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    steps = make_pipeline(columns, estimator("linear")).fit(frame, y)
    displays = [
        CoefficientDisplay.from_estimator(steps),
        TraceDisplay.from_estimator(steps),
        EffectDisplay.from_estimator(steps, frame, price),
        EffectDisplay.from_estimator(steps, frame, "band"),
    ]
    for display in displays:
        display.figure_.canvas.draw()  # none of these names would parse as a formula
    assert displays[0].names == ["band_$5 to $^", "band_$_ to $5", price]
    assert_allclose(displays[2].grid[[0, -1]], np.quantile(X[:, 0], [0.01, 0.99]))
    assert displays[3].grid.tolist() == ["$5 to $^", "$_ to $5"]


def test_an_effect_skips_missing_values():
    model, X, _ = fitted("linear")
    X = X[:30].round()
    grid, X[0, 1] = np.unique(X[1:, 1]), np.nan
    assert_array_equal(EffectDisplay.from_estimator(model, X, "x1").grid, grid)


@pytest.mark.parametrize("sampler", [ZigZag, Boomerang])
def test_a_path_joins_its_events(sampler):
    _, X, y = fitted("logistic")
    model = estimator("logistic", sampler=sampler(keep_path=True)).fit(X, y)
    options = {"parameters": ["x2", "intercept"], "chain": 1, "n_events": 20}
    ax = PathDisplay.from_estimator(model, **options).ax_
    line, events = ax.lines[0].get_xydata(), model.paths_[1].positions[:21, [3, 0]]
    gaps = np.linalg.norm(line[:, None] - events, axis=2).min(axis=0)
    assert gaps.max() < 1e-9
    assert (len(line) > len(events)) == (sampler is Boomerang)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x2", "intercept")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X: CoefficientDisplay.from_estimator(m, features=["a"]), "'x0'"),
        (lambda m, X: CoefficientDisplay.from_estimator(m, level=90), "level"),
        (lambda m, X: TraceDisplay.from_estimator(m, parameters=[]), "no parameters"),
        (lambda m, X: TraceDisplay.from_estimator(m, ax=plt.gca()), "1 axes"),
        (lambda m, X: EffectDisplay.from_estimator(m, X, 3), "position"),
        (lambda m, X: EffectDisplay.from_estimator(m, X, 0, grid=[]), "grid"),
        (lambda m, X: PathDisplay.from_estimator(m), "keep_path"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(*fitted("logistic")[:2])


@pytest.mark.filterwarnings("ignore:Dataset.to_array is deprecated")  # inside ArviZ
@pytest.mark.parametrize("plot", ["plot_trace", "plot_forest", "plot_ppc_dist"])
def test_arviz_plots(plot):
    _, X, y = fitted("linear")
    tree = estimator("linear", n_draws=100).fit(X, y).to_arviz(X, y)
    figure = getattr(arviz_plots, plot)(tree, backend="matplotlib").viz["figure"].item()
    assert any(ax.lines for ax in figure.axes)
