"""What each estimator stores and accepts, and that its defaults suit raw data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, LIMIT, gap, gap_between, moments
from models import MODELS, stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.preprocessing import scale

import skmcmc
from skmcmc.priors import Exponential, Flat, Gamma, Laplace, Normal, StudentT

every_model = pytest.mark.parametrize("name", MODELS)


def fit(name, X, y, weight=None, **settings):
    return MODELS[name].estimator(**settings).fit(X, y, weight)


@every_model
def test_shapes_and_names(name):
    X, y = MODELS[name].simulate(60, 2)
    model = fit(name, pd.DataFrame(X, columns=["a", "b"]), y, n_chains=3, n_draws=200)
    shapes = {key: draws.shape[2:] for key, draws in model.posterior_.items()}
    expected = {"coef": (2,), "intercept": ()} | dict.fromkeys(MODELS[name].extras, ())
    labels = ["intercept", "a", "b", *MODELS[name].extras]
    if name == "softmax":
        expected = {"coef": (3, 2), "intercept": (3,)}
        labels = [f"{label}[{k}]" for k in range(3) for label in labels]
    elif name == "ordinal":
        expected = {"coef": (2,), "cutpoints": (3,)}
        labels = ["a", "b", "0|1", "1|2", "2|3"]
    assert shapes == expected
    summary = model.summary()
    assert summary["parameter"].tolist() == model.diagnostics_.parameters == labels
    slope = model.posterior_["coef"][..., 1].mean(axis=(0, 1))
    assert_allclose(summary["mean"][[label[0] == "b" for label in labels]], slope)
    assert_allclose(model.coef_[..., 1], slope)
    assert model.coef_.ndim == 1 + (name in ("logistic", "probit", "softmax"))


@every_model
def test_draws_are_the_same_for_every_n_jobs(name):
    X, y = MODELS[name].simulate(6000, 5)
    first, *others = (
        stacked(fit(name, X, y, n_chains=3, n_draws=50, n_jobs=n)) for n in (1, 2, 3)
    )
    assert_array_equal(others, [first, first])


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"softmax"}))
def test_an_offset_is_a_column_whose_coefficient_is_1(name):
    X, y = MODELS[name].simulate(6000 if name == "poisson" else 50, 3)
    X = pd.DataFrame(X * [1, 0.5, 1], columns=["a", "exposure", "c"])
    under = MODELS[name].under_fixed_priors
    model = under(2, offset_column="exposure", n_draws=2500).fit(X, y)
    pinned = under(2, prior=Normal([0, 1, 0], [2, 1e-7, 2]), n_draws=2500).fit(X, y)
    assert (model.posterior_["coef"][:, :, 1] == 1).all()
    assert model.coef_[..., 1] == 1
    own, other = (np.delete(stacked(m), 1, axis=2) for m in (model, pinned))
    assert gap_between(own, other) < LIMIT


def test_the_default_priors_of_the_outcome():
    """With next to no weight on the data, the posterior is the prior."""
    X, _ = MODELS["linear"].simulate(50, 1)
    X, y, weight = 3 * scale(X), np.tile([2.0, 12.0], 25), np.full(50, 1e-12)

    def draws(name, y, X=X, **settings):
        return fit(name, X, y, weight, n_draws=5000, **settings).posterior_

    def assert_law(values, law):
        ranks = law.cdf(values).reshape(4, 5000, -1)
        assert (
            gap(moments(ranks, 0.5), np.repeat([0.5, 1 / 12], ranks.shape[2])) < LIMIT
        )

    robust = draws("robust", y)
    assert_law(robust["coef"], stats.norm(0, 5 * 2.5 / 3))
    assert_law(robust["intercept"], stats.norm(7, 5 * 2.5))
    assert_law(robust["sigma"], stats.expon(scale=5))
    assert_law(robust["df"], stats.gamma(2, scale=10))
    assert robust["df"].min() > 1
    exposed = np.c_[X, np.full(50, np.log(4))]
    counts = draws("negative binomial", y, exposed, offset_column=1)
    assert_law(counts["intercept"], stats.norm(np.log(7 / 4), 2.5))
    assert_law(counts["size"] ** -0.5, stats.expon())
    softmax = draws("softmax", np.arange(50) % 3)
    assert_law(np.diff(softmax["coef"], axis=2), stats.norm(0, 2.5 / 3))
    assert_law(np.diff(softmax["intercept"]), stats.norm(0, 2.5))
    below = stats.logistic.cdf(draws("ordinal", np.arange(50) % 4)["cutpoints"])
    assert_law(np.diff(below, prepend=0, append=1), stats.beta(1, 3))


def test_a_fixed_sigma_gives_the_conjugate_posterior():
    X, y = MODELS["linear"].simulate(10, 25)
    model = fit(
        "linear", X, y, prior=Normal(0, 2), sigma_prior=0.5, fit_intercept=False
    )
    covariance = np.linalg.inv(X.T @ X / 0.25 + np.eye(25) / 4)
    mean = covariance @ X.T @ y / 0.25
    assert (model.posterior_["sigma"] == 0.5).all()
    expected = np.r_[mean, covariance.diagonal()]
    assert gap(moments(model.posterior_["coef"], mean), expected) < LIMIT


def test_sums_of_squares_keep_their_digits():
    """A Gram matrix would lose all of them: the columns' condition number is 1e9."""
    rng = np.random.default_rng(0)
    x, other, noise = rng.standard_normal((3, 3000))
    X = np.c_[x, x + 1e-9 * other]
    y = x + 1e-6 * noise
    model = fit("linear", X, y, prior=Flat(), intercept_prior=Flat())
    assert model.sigma_ == pytest.approx(1e-6 * noise.std(), rel=0.003)
    sd = model.posterior_["coef"][:, :, 1].std()
    assert sd == pytest.approx(1e3 / np.sqrt(3000), rel=0.06)


def test_order_is_the_users_and_classes_are_sorted():
    X, y = MODELS["ordinal"].simulate(200, 2)
    order = np.array(["poor", "fair", "good", "best"])
    model = fit("ordinal", X, order[y], order=order, classes=None)
    assert model.classes_.tolist() == sorted(order)
    assert_array_equal(stacked(model), stacked(fit("ordinal", X, y)))
    assert model.diagnostics_.parameters[-1] == "good|best"


def real(data_folder, name):
    with np.load(data_folder / f"{name}.npz") as data:
        X, y = data["X"], data["y"]
        if "exposure" in data:
            return np.c_[X, np.log(data["exposure"])], y, {"offset_column": -1}
        return X, y, {}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("linear", "reference/earnings-earn_height"),
        ("robust", "reference/earnings-earn_height"),
        ("gamma", "sets/fremtpl2_severity"),
        ("linear", "sets/fremtpl2_severity"),
        ("poisson", "sets/roaches"),
        ("negative binomial", "sets/roaches"),
        ("poisson", "sets/fremtpl2"),
        ("probit", "sets/endometrial"),
    ],
)
def test_real_data_in_raw_units(data_folder, name, data):
    X, y, settings = real(data_folder, data)
    assert fit(name, X, y, **settings).diagnostics_.converged


def test_a_refit_keeps_nothing_of_the_last_model():
    X, y = MODELS["linear"].simulate(30, 3)
    model = fit("linear", X, y, prior=Normal(0, Exponential()), warm_start=True)
    assert model.coef_scale_ > 0
    assert not hasattr(model.set_params(prior=None).fit(X, y), "coef_scale_")


def test_verbose_draws_bars_and_changes_no_draw(capsys):
    X, y = MODELS["poisson"].simulate(300, 2)
    quiet = fit("poisson", X, y)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(stacked(fit("poisson", X, y, verbose=1)), stacked(quiet))
    shown = capsys.readouterr().err
    assert re.search(r"passes: [\d.]+k rows", shown)
    assert "sampling: 100%" in shown


X, Y = MODELS["poisson"].simulate(40, 2)
COLLINEAR, SEPARATING = X[:, [0, 1, 0]], np.c_[X, Y == 0]
FLAT = {"prior": Flat(), "intercept_prior": Flat()}


@pytest.mark.parametrize(
    ("name", "X", "y", "settings", "message"),
    [
        ("poisson", X, Y - 1, {}, "y is -1 in row .*impossible"),
        ("negative binomial", X, Y - 0.5, {}, "y is -0.5 in row .*not negative"),
        ("gamma", X, Y, {}, "y is 0 in row .*y > 0"),
        ("gamma", X, Y + 1e120, {}, "Rescale"),
        ("poisson", X, Y * 1e15, {}, "limit of 1e\\+15"),
        ("linear", X, ["a"] * 40, {}, "y is not numeric"),
        ("linear", X, Y * 1e200, {}, "beyond"),
        ("linear", X, Y * 1e-200, {}, "standard deviation below"),
        ("probit", X, Y % 3, {"classes": None}, "Only binary.*3 classes"),
        ("ordinal", X, Y.astype(str), {"classes": None}, "`order`"),
        ("ordinal", X, Y, {"order": [0, 1], "classes": None}, "integer codes"),
        ("ordinal", X, Y % 2, {"order": [0, 1, 0], "classes": None}, "each class once"),
        ("ordinal", X, Y % 2, {"order": [1, 0]}, "same labels"),
        ("ordinal", X, Y % 2, {"cutpoints_prior": Flat()}, "cannot be flat"),
        ("softmax", X, Y % 3, {"offset_column": 0}, "needs two classes"),
        ("poisson", X, Y, {"offset_column": 2}, "offset_column names 2"),
        ("poisson", X, Y, {"offset_column": "t"}, "set_output"),
        ("poisson", scale(X), Y, {"offset_column": 0}, "standardised.*passthrough"),
        ("poisson", X * 300, Y, {"offset_column": 0}, "logarithm of the exposure"),
        ("poisson", X - [0, np.inf], Y, {"offset_column": 1}, "'x1' of X contains inf"),
        ("linear", COLLINEAR, Y, FLAT, r"improper.*\['x0', 'x2'\].*collinear"),
        ("linear", X * [1, 0], Y, FLAT, r"improper.*\['x1'\]"),
        ("linear", X[:2], Y[:2], FLAT, "improper"),
        ("logistic", X, X[:, 0] > 0, FLAT, "improper.*separate"),
        ("probit", SEPARATING, Y > 1, FLAT, r"improper.*'x2'"),
        ("poisson", SEPARATING, Y, FLAT, r"improper.*'x2'"),
        ("poisson", SEPARATING, Y, FLAT | {"prior": Flat(upper=5)}, r"improper.*'x2'"),
        ("softmax", X, Y % 3, FLAT, "improper"),
        ("linear", X[:3], Y[:3], FLAT | {"sigma_prior": Flat()}, "flat sigma_prior"),
        ("robust", X, Y, {"df_prior": Flat()}, "flat df_prior.*improper"),
        ("negative binomial", X, Y, {"size_prior": Flat()}, "flat size_prior"),
        ("linear", X, Y, {"sigma_prior": -1}, "sigma_prior must be a number"),
        ("linear", X, Y, {"sigma_prior": "wide"}, "sigma_prior must be None"),
        ("linear", X, Y, {"sigma_prior": Normal(upper=-1)}, "no room"),
        ("gamma", X, Y + 1, {"shape_prior": Gamma(0)}, "shape_prior.shape must be pos"),
        ("linear", X, Y, {"prior": Exponential()}, "lower=0"),
        ("linear", X, Y, {"prior": StudentT(-1)}, "prior.df must be positive"),
        ("linear", X, Y, {"prior": Normal(lower=1, upper=0)}, "must be below"),
        ("linear", X, Y, {"prior": Normal(lower=np.nan)}, "must be below"),
        ("linear", X, Y, {"prior": Normal(upper={"price": 0})}, "prior.upper names"),
        ("linear", X, Y, {"prior": Laplace(0, Gamma())}, "only a Normal"),
        ("linear", X, Y, {"prior": Normal(0, Gamma(), lower=0)}, "cannot have bounds"),
        ("linear", X, Y, {"verbose": "yes"}, "verbose"),
    ],
)
def test_bad_input_names_its_cause(name, X, y, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(name, X, y, **settings)


def test_separation_by_one_row_in_tall_data_is_improper():
    X, y = MODELS["logistic"].simulate(100_000, 3)
    X[:, 2] = np.arange(len(X)) == 77
    with pytest.raises(ValueError, match=r"improper.*\['x2'\]"):
        fit("logistic", X, y, **FLAT)
    X[78, 2], y[78] = 1, 1 - y[77]
    assert fit("logistic", X, y, **FLAT).diagnostics_.subsampled


def test_a_bound_can_make_a_flat_prior_proper():
    model = fit("poisson", SEPARATING, Y, **FLAT | {"prior": Flat(lower={2: -4})})
    assert -4 < model.posterior_["coef"][:, :, 2].min() < -3.9


@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_a_bound_that_tall_data_contradict(name):
    """Against the wall the posterior is exponential, at the rate of the slope there."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50_000, 2))
    y = X[:, 0] + rng.logistic(size=len(X))
    y = y if name == "linear" else y > 0
    model = fit(name, X, y, prior=Normal(autoscale=True, upper={0: 0}))
    rate = X[:, 0] @ (y - y.mean()) / (y.var() if name == "linear" else 1)
    distance = -rate * model.posterior_["coef"][:, :, :1]
    assert distance.min() >= 0
    assert gap(moments(distance, 1), [1, 1], 0.002) < LIMIT


@pytest.mark.parametrize("name", ["linear", "softmax", "ordinal"])
def test_yesterdays_posterior_is_todays_prior(name):
    X, y = MODELS[name].simulate(4000, 2)
    X = np.c_[X + 5, np.ones(4000)]
    yesterday = fit(name, X[:3000], y[:3000], n_draws=5000)
    prior = skmcmc.priors.MultivariateNormal.from_posterior(yesterday)
    today, whole = fit(name, X[3000:], y[3000:], prior=prior), fit(name, X, y)
    own, other = (m.posterior_["coef"] for m in (today, whole))
    assert not own[..., 2].any()
    if name == "softmax":
        own, other = np.diff(own, axis=2), np.diff(other, axis=2)
    own, other, axes = own[..., :2], other[..., :2], (0, 1)
    assert_allclose(own.std(axis=axes), other.std(axis=axes), 0.1)
    assert (np.abs(own.mean(axes) - other.mean(axes)) < 0.3 * other.std(axes)).all()


PRIORS = {
    "normal, Student-t or flat": StudentT(5),
    "Laplace": Laplace(),
    "bounds": Normal(lower=-1),
    "learned scale": Normal(0, Gamma(5, 5)),
}


def table_rows():
    page = (Path(__file__).parents[1] / "docs" / "models.md").read_text()
    lines = page.split("## What runs with what")[1].split("\n## ")[0].splitlines()
    header, _, *rows = (line[2:-2].split(" | ") for line in lines if line[:1] == "|")
    return header, rows


def test_the_table_of_what_runs_with_what():
    header, rows = table_rows()
    columns = [re.findall(r"`\"?([\w=]+)\"?`", cell) for cell in header[2:]]
    assert {*sum(columns, [])} == {*KINDS, "subsample=True"}
    covered = set()
    for names, priors, *cells in rows:
        for name in names.split(", "):
            X, y = MODELS[name.lower()].simulate(5000 if name == "robust" else 600, 1)
            for key in [key for key in PRIORS if priors == "any" or key in priors]:
                covered.add((name.lower(), key))
                for ways, cell in zip(columns, cells, strict=True):
                    for way in ways:
                        how = {"sampler": way} if way in KINDS else {"subsample": True}
                        model = MODELS[name.lower()].estimator(
                            prior=PRIORS[key], n_draws=4, n_chains=1, **how
                        )
                        if cell == "yes":
                            report = model.fit(X, y).diagnostics_
                            assert report.subsampled or way in KINDS
                        else:
                            with pytest.raises(ValueError, match="'auto'"):
                                model.fit(X, y)
    assert len(covered) == len(MODELS) * len(PRIORS)
