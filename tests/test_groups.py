"""Varying intercepts."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import LIMIT, gap, gap_between, mean_and_error
from models import MODELS, stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.model_selection import GroupKFold, cross_val_score

from skmcmc import BayesianLinearRegression
from skmcmc._target.sparse import metric
from skmcmc.priors import (
    Exponential,
    Flat,
    Gamma,
    MultivariateNormal,
    Normal,
    StudentT,
)


def simulate(name, n, sizes, scales, rng):
    """X is a column and then each factor's codes; the truth is in `stacked`'s order."""
    model = MODELS[name]
    m, x = model.n_predictors, rng.standard_normal(n)
    codes = [rng.permutation(np.arange(n) % size) for size in sizes]
    coef, intercept = rng.standard_normal((2, m))
    effects = [
        s * rng.standard_normal((m, k)) for s, k in zip(scales, sizes, strict=True)
    ]
    eta = np.outer(x, coef) + intercept * (name != "ordinal")
    eta += sum(effect[:, code].T for effect, code in zip(effects, codes, strict=True))
    extras = model.draw_extras(rng)
    y = model.law(eta if m > 1 else eta[:, 0], **extras).rvs(random_state=rng)
    parts = [coef, *[intercept] * (name != "ordinal"), np.hstack(effects).ravel()]
    return (
        np.column_stack([x, *codes]),
        y,
        np.hstack([*parts, *extras.values(), scales]),
    )


def free(model):
    """The draws, less the group columns' coefficients."""
    draws = stacked(model)
    return draws[:, :, np.ptp(draws, axis=(0, 1)) > 0]


@pytest.mark.parametrize(
    ("name", "shape", "border"),
    [(name, 2, 300) for name in ("logistic", "softmax", "ordinal", "gamma")]
    + [("linear", 0.5, 300), ("linear", 2, 2), ("poisson", 0.5, 2)],
)
def test_simulation_based_calibration(monkeypatch, name, shape, border):
    """With a shape of 0.5, a tenth of the scales are below 0.005."""
    monkeypatch.setattr(metric, "MAX_BORDER", border)
    rng, ranks = np.random.default_rng(0), []
    for seed in range(100):
        X, y, truth = simulate(name, 30, [5, 3], rng.gamma(shape, 0.4, 2), rng)
        model = MODELS[name].under_fixed_priors(
            1, group_columns=[1, 2], group_scale_prior=Gamma(shape, 2.5), n_draws=100,
            n_jobs=1, random_state=seed,
        )  # fmt: skip
        draws = free(model.fit(X, y))[:, ::4].reshape(100, -1)
        ranks.append(((draws < truth).sum(axis=0) + rng.random(len(truth))) / 101)
    assert stats.kstest(np.array(ranks), "uniform").pvalue.min() > 1e-4


@pytest.mark.parametrize("name", MODELS)
def test_a_fixed_scale_is_a_prior_on_indicators(name):
    X, y, _ = simulate(name, 60, [4], [0.7], np.random.default_rng(1))
    weight = np.arange(60) % 3 * 0.8
    under = MODELS[name].under_fixed_priors
    grouped = under(1, group_columns=1, group_scale_prior=0.7, n_draws=2500)
    plain = under(1, prior=Normal(0, [1, 0.7, 0.7, 0.7, 0.7]), n_draws=2500)
    grouped.fit(X, y, weight)
    indicators = np.c_[X[:, 0], np.eye(4)[X[:, 1].astype(int)]]
    plain.fit(indicators, y, weight)
    own = grouped.posterior_
    assert not own["coef"][..., 1].any()
    coef = np.concatenate([own["coef"][..., :1], own["group_intercept"]], axis=-1)
    assert (
        gap_between(*(c.reshape(4, 2500, -1) for c in (coef, plain.posterior_["coef"])))
        < LIMIT
    )
    predict = "predict_proba" if MODELS[name].n_classes else "predict"
    found, expected = getattr(grouped, predict)(X), getattr(plain, predict)(indicators)
    assert_allclose(found, expected, 0.06, 0.03)


def read_reference(folder, name):
    stem = folder / "reference" / name
    with np.load(stem.with_suffix(".npz")) as data:
        return dict(data), json.loads(stem.with_suffix(".json").read_text())


def assert_agrees(model, draws, reference):
    mean, error = mean_and_error(draws)
    gaps = np.abs(mean - reference["mean"]) / np.hypot(error, reference["mcse_mean"])
    sd_errors = np.abs(draws.std(axis=(0, 1)) / reference["sd"] - 1)
    print(f"largest gap {gaps.max():.1f} s.e.; in an sd {sd_errors.max():.1%}")
    assert gaps.max() < LIMIT
    assert sd_errors.max() < 0.05
    assert model.diagnostics_.divergences == 0


@pytest.mark.parametrize("state", ["minnesota", "indiana"])
@pytest.mark.parametrize("prior", ["", "_halfnormal"])
def test_radon(data_folder, state, prior):
    name = f"radon_contextual_effects_{state}{prior}"
    data, reference = read_reference(data_folder, name)
    positive = Normal(0, 1) if prior else Flat(upper=100)
    model = BayesianLinearRegression(
        prior=Normal(), intercept_prior=Normal(), center_intercept=False,
        sigma_prior=positive, group_scale_prior=positive, group_columns=[3],
        n_draws=5000, random_state=0,
    ).fit(np.c_[data["X"], data["groups"]], data["y"])  # fmt: skip
    coef, level, effects, sigma, scale = model.posterior_.values()
    draws = np.dstack([level, coef[:, :, :3], level[..., None] + effects, scale, sigma])
    assert_agrees(model, draws, reference)


def test_eight_schools(data_folder):
    data, reference = read_reference(
        data_folder, "eight_schools-eight_schools_noncentered"
    )
    model = BayesianLinearRegression(
        intercept_prior=Normal(0, 5), sigma_prior=10.0, group_columns=0,
        group_scale_prior=StudentT(1, 0, 5), n_draws=10_000, random_state=0,
    ).fit(data["groups"][:, None], data["y"], (10 / data["y_sd"]) ** 2)  # fmt: skip
    _, level, effects, _, scale = model.posterior_.values()
    assert_agrees(
        model, np.dstack([level, level[..., None] + effects, scale]), reference
    )


@pytest.mark.parametrize("scales", [(0.5, 1), (0, 0.5)])
@pytest.mark.parametrize("nested", [False, True])
def test_many_levels_converge_on_their_scales(scales, nested):
    rng = np.random.default_rng(0)
    fine = rng.integers(400, size=3000)
    coarse = fine % 120 if nested else rng.integers(120, size=3000)
    effects = (
        rng.normal(0, scales[0], 400)[fine] + rng.normal(0, scales[1], 120)[coarse]
    )
    X = np.c_[fine, coarse, rng.standard_normal(120)[coarse]]
    y = effects + X[:, 2] + rng.standard_normal(3000)
    model = BayesianLinearRegression(group_columns=[0, 1], random_state=0).fit(X, y)
    sd = model.posterior_["group_scale"].std(axis=(0, 1))
    assert (np.abs(model.group_scale_ - scales) < 4 * sd).all()
    assert model.diagnostics_.spacing <= 2


X, Y, _ = simulate("linear", 90, [6], [2.0], np.random.default_rng(2))
TOWNS = np.array(["Ayr", "Bath", "Cork", "Deal", "Ely", "Frome"])
FRAME = pd.DataFrame({"x": X[:, 0], "town": TOWNS[X[:, 1].astype(int)]})


def fit(X, y=Y, **settings):
    settings = {"group_columns": [1], "random_state": 0, **settings}
    return BayesianLinearRegression(**settings).fit(X, y)


@pytest.mark.parametrize(
    "form",
    [
        FRAME,
        FRAME.astype({"town": "category"}),
        pl.DataFrame({"x": X[:, 0], "town": FRAME.town.tolist()}),
        FRAME.to_numpy(),
        FRAME.to_numpy().tolist(),
        sparse.csc_array(X),
    ],
    ids=["pandas", "category", "polars", "object", "list", "sparse"],
)
def test_forms_of_labels(form):
    clean, model = fit(X), fit(form, n_jobs=1)
    assert_array_equal(stacked(model), stacked(clean))
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(form), clean.predict(X)
    )


def test_names_and_checks():
    model = fit(FRAME, group_columns="town")
    assert_array_equal(model.groups_["town"], TOWNS)
    names = ["intercept", "x", "town", *(f"town[{town}]" for town in TOWNS), "sigma"]
    assert model.summary()["parameter"].tolist() == [*names, "group_scale[town]"]
    assert model.to_arviz().posterior["group_intercept"].shape == (4, 1000, 6)
    plain = BayesianLinearRegression().fit(X[:, :1], Y)
    assert model.loo(FRAME, Y).elpd > plain.loo(X[:, :1], Y).elpd + 10
    with pytest.raises(ValueError, match="not the training data"):
        model.loo(FRAME.assign(town=FRAME.town.to_numpy()[::-1]), Y)
    assert model.sample_prior_predictive(FRAME, Y, n_samples=7).shape == (7, 90)
    scores = cross_val_score(model, FRAME, Y, groups=FRAME.town, cv=GroupKFold(2))
    assert np.isfinite(scores).all()


def test_a_new_label_gets_a_new_groups_uncertainty():
    model = fit(FRAME)
    rows = pd.DataFrame({"x": 0.0, "town": ["Ely", "York", "York", "Hull"]})
    level = model.posterior_["intercept"].reshape(-1, 1)
    ely, york, again, hull = (model.sample_linear_predictor(rows) - level).T
    assert_allclose(
        ely, model.posterior_["group_intercept"][:, :, 4].ravel(), atol=1e-12
    )
    assert_array_equal(york, again)
    z = np.c_[york, hull].reshape(4, 1000, 2) / model.posterior_["group_scale"]
    assert gap(np.dstack([z, z * z, z.prod(axis=2)]), [0, 0, 1, 1, 0]) < LIMIT
    assert_allclose(model.predict(rows[1:2]), model.predict(rows)[1])
    widths = np.diff(model.predict_interval(rows, kind="mean")).ravel()
    assert widths[1] > 4 * widths[0]


@pytest.mark.parametrize(
    "prior", [Flat(), StudentT(4), Normal(upper={0: -0.2}), Normal(0, Exponential())]
)
def test_with_no_spread_between_groups_any_prior_is_as_without_them(prior):
    grouped = fit(X, prior=prior, group_scale_prior=1e-6, n_draws=2500)
    plain = fit(X[:, :1], prior=prior, group_columns=None, n_draws=2500)
    own, other = (
        np.dstack([m.posterior_[key] for key in ("intercept", "sigma", "coef")])[
            ..., :3
        ]
        for m in (grouped, plain)
    )
    assert gap_between(own, other) < LIMIT


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        (FRAME, {"group_columns": ["city"]}, "group_columns names 'city'"),
        (FRAME, {"group_columns": ["town", 1]}, "twice"),
        (FRAME, {"group_columns": ["x"]}, "'town' of X is not numeric"),
        (FRAME, {"offset_column": 1}, "cannot be one of"),
        (FRAME.assign(town=FRAME.town.where(Y > 0)), {}, "'town' has a missing label"),
        (FRAME.assign(town=[1, "a"] * 45), {}, "mixes text with numbers"),
        (np.where(X == 3, np.nan, X), {}, "'x1' has a missing label"),
        (FRAME.assign(x=np.nan), {}, "'x' of X contains NaN"),
        (FRAME[:0], {}, "0 sample"),
        (FRAME[1:], {}, "inconsistent numbers"),
        (X, {"sampler": "zigzag"}, "ZigZag cannot be used with group_columns"),
        (X, {"subsample": True}, "subsample=True cannot"),
        (X, {"prior": MultivariateNormal([0, 0], np.eye(2))}, "MultivariateNormal"),
        (X[:, [0, 1, 0]], {"prior": Flat()}, r"improper.*\['x0', 'x2'\]"),
        (X, {"group_scale_prior": Flat()}, "flat group_scale_prior"),
    ],
)
def test_bad_input_names_its_cause(X, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **settings)


def test_labels_of_another_kind_are_refused():
    with pytest.raises(ValueError, match="labels such as 3.*'Ayr'"):
        fit(FRAME).predict(FRAME.assign(town=3))
