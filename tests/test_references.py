"""Posteriors that others have published."""

import json

import numpy as np
import pytest
from helpers import mean_and_error
from numpy.testing import assert_allclose

import skmcmc
from skmcmc.priors import Exponential, Flat, Normal, StudentT

NAMES = [
    "diamonds-diamonds",
    "earnings-earn_height",
    "earnings-logearn_interaction",
    "german_credit_numeric_logistic_regression",
    "german_credit_numeric_probit_regression",
    "kidiq-kidscore_interaction",
    "kidiq-kidscore_momhsiq",
    "kidiq_with_mom_work-kidscore_interaction_z",
    "kilpisjarvi_mod-kilpisjarvi",
    "mesquite-logmesquite",
    "mesquite-logmesquite_logvolume",
    "nes1972-nes",
    "sblrc-blr",
]
ESTIMATORS = {
    "identity": skmcmc.BayesianLinearRegression,
    "logit": skmcmc.BayesianLogisticRegression,
    "probit": skmcmc.BayesianProbitRegression,
}


def prior_from(words):
    family, loc = words["family"].removeprefix("half_"), words.get("loc", 0)
    if family == "flat":
        return Flat()
    if family == "normal":
        return Normal(loc, words["scale"])
    return StudentT(1 if family == "cauchy" else words["df"], loc, words["scale"])


@pytest.mark.parametrize("name", NAMES)
def test_reference(data_folder, name):
    reference = json.loads((data_folder / "reference" / f"{name}.json").read_text())
    with np.load(data_folder / "reference" / f"{name}.npz") as data:
        X, y = data["X"], data["y"]
    priors = reference["priors"]
    settings = {
        "prior" if key == "coef" else f"{key}_prior": prior_from(words)
        for key, words in priors.items()
        if words
    }
    centred = bool(priors["intercept"] and priors["intercept"]["centred"])
    model = ESTIMATORS[reference["link"]](
        fit_intercept=reference["fit_intercept"], center_intercept=centred,
        n_draws=5000, random_state=0, **settings,
    ).fit(X, y)  # fmt: skip
    coef, intercept, *sigma = model.posterior_.values()
    intercept = intercept + centred * coef @ X.mean(axis=0)
    draws = np.dstack([intercept] * reference["fit_intercept"] + [coef, *sigma])
    mean, error = mean_and_error(draws)
    gaps = np.abs(mean - reference["mean"]) / np.hypot(error, reference["mcse_mean"])
    sd_errors = np.abs(draws.std(axis=(0, 1)) / reference["sd"] - 1)
    print(f"largest gap {gaps.max():.1f} s.e.; in an sd {sd_errors.max():.1%}")
    assert gaps.max() < 4
    assert sd_errors.max() < 0.05


def medians(model):
    summary = model.summary()
    return summary["50%"], summary["sd"]


def test_wells(data_folder):
    """Published medians are from one run, so their error is about sd / 40."""
    with np.load(data_folder / "sets" / "wells.npz") as data:
        columns = dict(zip(data["feature_names"], data["X"].T, strict=True))
        X, y = np.c_[columns["dist"] / 100, columns["arsenic"]], data["y"]
    prior = StudentT(7, 0, 2.5)
    model = skmcmc.BayesianLogisticRegression(
        prior=prior, intercept_prior=prior, n_draws=5000, random_state=0
    )
    median, sd = medians(model.fit(X, y))
    print(median)
    assert (np.abs(median - [0.002, -0.896, 0.462]) < 4 * sd / 40).all()


def test_roaches(data_folder):
    with np.load(data_folder / "sets" / "roaches.npz") as data:
        X, y = np.c_[data["X"] / [100, 1, 1], np.log(data["exposure"])], data["y"]
    model = skmcmc.BayesianNegativeBinomialRegression(
        prior=Normal(0, [3.32, 5.10, 5.42, 1]), intercept_prior=Normal(0, 2.5),
        size_prior=Exponential(1), offset_column=3, n_draws=5000, random_state=0,
    )  # fmt: skip
    median, sd = (np.delete(values, 4) for values in medians(model.fit(X, y)))
    print(median, sd)
    published = [2.84, 1.31, -0.79, -0.34, 0.27]
    assert (np.abs(median - published) < 4 * sd / 40 + 0.005).all()
    assert_allclose(sd, [0.23, 0.25, 0.24, 0.27, 0.03], rtol=0.1, atol=0.005)
