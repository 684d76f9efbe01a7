"""Ordinary inputs of the kinds that break fits, and the right result for each."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import (
    CASES,
    CLASSIFIERS,
    assert_moments,
    assert_same_law,
    cases,
    centred,
    densities,
    every_case,
    every_model,
)
from helpers import SAMPLERS, draws_of, fit
from models import MODELS, stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from simulation import mean_prediction
from sklearn.exceptions import DataConversionWarning
from sklearn.model_selection import KFold, cross_val_score

from skmcmc.metrics import LogPredictiveDensity
from skmcmc.priors import Normal

QUICK = {"n_draws": 20, "min_ess": 1}  # enough where draws must be equal


@pytest.mark.parametrize("sampler", SAMPLERS)
class TestKnownPosteriors:
    """The logistic model's, by quadrature."""

    def test_only_a_constant_column(self, sampler):
        model = fit(np.full((1000, 1), 3.0), np.arange(1000) < 280, sampler=sampler)
        assert_moments(draws_of(model)[:, :, :1], -0.945, 0.070)
        assert not model.posterior_["coef"].any()

    def test_no_events_yet(self, sampler):
        model = fit(np.ones((40, 1)), np.ones(40, int), classes=[0, 1], sampler=sampler)
        assert_moments(draws_of(model)[:, :, :1], 4.558, 1.234)

    def test_separated(self, sampler):
        model = fit([[-2], [-1], [1], [2]], [0, 0, 1, 1], sampler=sampler)
        assert_moments(model.posterior_["coef"], 1.981, 1.031)

    @pytest.mark.parametrize("as_counts", [False, True])
    def test_weights_count_repeats(self, sampler, as_counts):
        X, y = np.array([[0], [0], [1], [1]]), np.array([1, 0, 1, 0])
        counts = np.array([30, 970, 45, 955])
        data = (X, y, counts) if as_counts else (X.repeat(counts, 0), y.repeat(counts))
        draws = centred(draws_of(fit(*data, sampler=sampler)), X)
        assert_moments(draws, [-3.271, 0.420], [0.120, 0.240])

    @pytest.mark.parametrize("unit", [1, 1e5, 1e9])
    def test_identical_columns(self, sampler, unit):
        assert_only_their_sum_is_learned(CASES["logistic"], unit, sampler=sampler)


def assert_only_their_sum_is_learned(case, unit, **settings):
    X, y = case.simulate(500, 1)
    model = case.fit(np.c_[X, X] * unit, y, prior=Normal(0, 1), **settings)
    coef = model.posterior_["coef"].reshape(4, 1000, -1, 2)
    assert_moments(
        np.diff(coef)[..., 0], [0] * coef.shape[2], [2**0.5] * coef.shape[2], 0
    )
    alone = case.fit(X, y, prior=Normal(0, np.sqrt(2) * unit), random_state=1)
    rows = np.c_[X, X][:2] * unit
    assert_same_law(densities(model, rows, y[:2]), densities(alone, X[:2], y[:2]))


@cases([name for name in MODELS if name != "logistic"])
@pytest.mark.parametrize("unit", [1, 1e5])
def test_identical_columns_keep_the_prior_on_their_difference(case, unit):
    assert_only_their_sum_is_learned(case, unit)


@every_model
def test_only_a_constant_column_predicts_the_average(case):
    X, y = np.full((1000, 1), 3.0), case.simulate(1000, signal=0)[1]
    model = case.fit(X, y)
    assert not model.posterior_["coef"].any()
    outcomes = np.eye(case.model.n_classes)[y] if case.model.n_classes else y
    error = outcomes.std(axis=0) / np.sqrt(1000)
    # The robust model's centre is another estimate; the rest have the sample's own.
    allowed = 3 if "df" in case.model.extras else 0.2
    found = mean_prediction(model, X[:1])[0]
    assert (np.abs(found - outcomes.mean(axis=0)) < allowed * error).all()


@cases(CLASSIFIERS)
def test_one_class_needs_the_others_named(case):
    X, y = case.simulate(40, 2)[0], np.ones(40, int)
    assert case.fit(X, y).predict_proba(X)[:, 1].mean() > 0.8
    with pytest.raises(ValueError, match="one class.*`classes`"):
        case.fit(X, y, classes=None)


def test_counts_that_are_all_zero():
    X, y = CASES["poisson"].simulate(30, 2)[0], np.zeros(30)
    assert CASES["poisson"].fit(X, y).predict(X).mean() < 0.05
    counts = CASES["negative binomial"].fit(X, y).sample_posterior_predictive(X)
    assert (counts == 0).mean() > 0.95


@cases(CLASSIFIERS)
def test_separated_classes(case):
    y = np.arange(case.model.n_classes).repeat(2)
    X = 3.0 * y[:, None] + np.resize([[0], [1]], (len(y), 1))
    ends = X[[0, -1]]
    assert_array_equal(case.fit(X, y).predict(ends), y[[0, -1]])


@every_case
@pytest.mark.parametrize(
    ("value", "form", "weight"),
    [
        (0, sparse.csr_array, None),
        (0.1, np.array, None),
        (0, np.array, 1),
        (0.1, sparse.csc_array, 1),
    ],
)
def test_a_constant_column_is_as_if_absent(case, value, form, weight):
    X, y = case.simulate(60, 5)
    weight = weight and np.linspace(0.3, 3, 60)
    padded = np.insert(X, 2, value, axis=1)
    model, without = case.fit(form(padded), y, weight), case.fit(X, y, weight)
    assert not model.posterior_["coef"][..., 2].any()
    assert_same_law(
        densities(model, padded[:2], y[:2]), densities(without, X[:2], y[:2])
    )


@every_case
def test_a_column_that_is_constant_in_one_fold(case):
    X, y = case.simulate(150)
    rare, plain = (
        cross_val_score(
            case.estimator(), data, y, cv=KFold(3), scoring=LogPredictiveDensity()
        )
        for data in (np.c_[X, np.arange(150) < 5], X)
    )
    assert np.isfinite(rare).all()
    assert rare[0] == pytest.approx(plain[0], abs=0.02)


@every_case
def test_a_row_of_weight_zero_is_no_row(case):
    X, y = case.simulate(60)
    X[:, -1], X[:10] = X[:, -1] > 0, 1e100
    weight = np.where(np.arange(60) < 10, 0, 2.0)
    expected = stacked(case.fit(X[10:], y[10:], 2.0, **QUICK))
    for form in np.array, sparse.csc_array:
        assert_allclose(stacked(case.fit(form(X), y, weight, **QUICK)), expected, 1e-6)


@pytest.mark.parametrize("level", [0.5, 15])
def test_a_negative_binomial_on_poisson_counts(level):
    """At level 15 the counts are in the millions, and a column runs to 3,000."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 3000, (500, 2))
    y = rng.poisson(np.exp(level + X @ [5e-4, -2e-4]))
    poisson, model = (
        CASES[name].fit(X, y) for name in ("poisson", "negative binomial")
    )
    assert model.size_ > 10 * y.mean()
    sd = poisson.posterior_["coef"].std(axis=(0, 1))
    assert (np.abs(model.coef_ - poisson.coef_) < 0.3 * sd).all()
    assert (np.abs(poisson.coef_ - [5e-4, -2e-4]) < 4 * sd).all()


@cases([name for name in CLASSIFIERS if CASES[name].model.n_classes == 2])
def test_rows_far_outside_the_training_range(case):
    """test_prediction.py has every method of every model on such rows."""
    X, _ = case.simulate(300, 2)
    model = case.fit(X[:, :1], X.sum(axis=1) > 0)
    far = np.geomspace(10, 1e100, 400)
    rows = np.concatenate([-far[::-1], far])[:, None]
    decision = model.decision_function(rows)
    assert np.isfinite(model.predict_log_proba(rows)).all()
    assert (np.diff(decision) > 0).all()
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    least = 1e100 * model.posterior_["coef"].min()
    is_probit = case is CASES["probit"]
    assert decision[-1] == pytest.approx(least**2 / 2 if is_probit else least)


@cases(["linear", "robust", "gamma", "horseshoe"])
@pytest.mark.parametrize("slope", [0, 0.5])
def test_a_constant_outcome_or_an_exact_fit_is_predicted(case, slope):
    X, _ = case.simulate(40, 2)
    y = np.exp(slope * X[:, 0]) if case is CASES["gamma"] else 3 + slope * X[:, 0]
    assert_allclose(case.fit(X, y).predict(X), y, 1e-5)


@every_model
@pytest.mark.parametrize("n", [1, 2])
def test_the_prior_carries_one_or_two_rows(case, n):
    """The rows cannot tell apart three columns, so their contrast keeps its prior."""
    y = case.simulate(n)[1]
    X = np.array([[1.0, 1, 1], [2, 2, 2]])[:n]
    coef = case.fit(X, y).posterior_["coef"]
    if n == 1:
        assert not coef.any()
        return
    unit = (
        y.std()
        if "sigma" in case.model.extras
        else min(case.model.n_predictors, 2) ** -0.5
    )
    contrast = (coef[..., 0] - coef[..., 1]).reshape(4, 1000, -1)[..., :1]
    assert_moments(contrast, 0, 2.5 * unit * np.sqrt(2), 0)


@cases(["softmax", "ordinal"])
def test_more_classes_than_rows(case):
    X, y = np.array([[0.0], [1], [3]]), [2, 5, 5]
    chances = case.fit(X, y, classes=range(9)).predict_proba(X).mean(axis=0)
    assert chances.argmax() == 5
    assert chances.min() > 0.02


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    records = np.zeros(len(X), [("pad", "u1"), ("row", "f8", X.shape[1])])
    records["row"] = X
    return records["row"]


def repeated_entries(X):
    half = sparse.coo_array(X / 2)
    return sparse.coo_array(
        (np.tile(half.data, 2), (np.tile(half.row, 2), np.tile(half.col, 2))), X.shape
    )


def disordered(X):
    """CSR with each entry in two halves, and its columns in falling order."""
    n, d = X.shape
    parts = np.tile(X[:, ::-1] / 2, 2).ravel(), np.tile(np.arange(d)[::-1], 2 * n)
    return sparse.csr_array((*parts, 2 * d * np.arange(n + 1)), X.shape)


def frame(X):
    return pd.DataFrame(X, columns=list("abcd")[: X.shape[1]])


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "int8": lambda X: X.astype(np.int8),
    "object": lambda X: X.astype(object),
    "list": np.ndarray.tolist,
    "csr": sparse.csr_array,
    "csr in disorder": disordered,
    "csc": sparse.csc_matrix,
    "coo with repeats": repeated_entries,
    "pandas": frame,
    "nullable": lambda X: frame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, schema=list(frame(X)), orient="row"),
}


@pytest.mark.parametrize(
    ("name", "n"), [*((name, 80) for name in CASES), ("logistic", 8000)]
)
def test_forms_of_x_give_the_same_draws_and_are_left_alone(name, n):
    case = CASES[name]
    X, y = case.simulate(n)
    X = np.round(3 * X)
    clean = case.fit(X, y, **QUICK)
    for form, make in FORMS.items():
        given = make(X.copy())
        before = pickle.dumps(given) if sparse.issparse(given) else None
        model = case.fit(given, y, **QUICK)
        # The selection priors' chains sum a sparse column in another order.
        slack = 1e-9 * (case.selects and sparse.issparse(given))
        assert_allclose(stacked(model), stacked(clean), 0, slack, err_msg=form)
        means = mean_prediction(model, given), mean_prediction(clean, X)
        assert_allclose(*means, 0, slack, err_msg=form)
        if before:
            kept = pickle.loads(before)
            assert_array_equal(given.data, kept.data, form)
            given = given.toarray()
        assert_array_equal(given, X, form)
    flags = (case.fit(form, y, **QUICK) for form in (X > 0, 1.0 * (X > 0)))
    assert_array_equal(*map(stacked, flags))


@cases(CLASSIFIERS)
@pytest.mark.parametrize(
    ("labels", "wrap"),
    [
        (["a", "b", "c", "d"], np.array),
        (["a", "b", "c", "d"], pd.Series),
        (["a", "b", "c", "d"], pd.Categorical),
        (["a", "b", "c", "d"], pl.Series),
        ([False, True], list),
        ([-1, 1, 2, 3], np.array),
        ([2.0, 7.0, 8.0, 9.0], np.array),
    ],
)
def test_forms_of_labels(case, labels, wrap):
    X, y = case.simulate(80)
    labels = labels[: case.model.n_classes]
    y, settings = y % len(labels), QUICK | {"classes": None}
    order = {"order": labels} if case is CASES["ordinal"] else {}
    model = case.fit(X, wrap([labels[k] for k in y]), **settings, **order)
    clean = case.fit(X, y, **settings)
    assert model.classes_.tolist() == labels
    assert model.predict(X).tolist() == [labels[k] for k in clean.predict(X)]
    assert_array_equal(stacked(model), stacked(clean))


@every_case
def test_y_as_a_column(case):
    X, y = case.simulate(40)
    with pytest.warns(DataConversionWarning):
        model = case.fit(X, y[:, None], **QUICK)
    assert_array_equal(stacked(model), stacked(case.fit(X, y, **QUICK)))


@every_case
def test_bad_values_name_their_column(case):
    X, y = case.simulate(80)
    good = frame(X)
    model = case.fit(good, y, **QUICK)

    def spoilt(value, kind=float):
        return good.assign(
            b=good["b"].round().mask(good.index == 70, value).astype(kind)
        )

    for bad, message in [
        (spoilt(np.nan), "contains NaN"),
        (spoilt(np.nan, "Float64"), "contains NaN"),
        (spoilt(np.nan, "Int64"), "contains NaN"),
        (spoilt(-np.inf), "contains infinity"),
        (spoilt(np.inf).astype("float32"), "contains infinity"),
        (spoilt(1e200), "contains a value beyond"),
        (good.assign(b="text"), "is not numeric"),
        (pl.DataFrame(good.to_dict("list") | {"b": ["text"] * 80}), "is not numeric"),
    ]:
        for weight in (None, np.arange(80) < 60):
            with pytest.raises(ValueError, match=f"'b' of X {message}"):
                case.fit(bad, y, weight)
        with pytest.raises(ValueError, match=f"'b' of X {message}"):
            model.predict(bad)


@every_case
def test_columns_reordered_or_missing_at_prediction(case):
    X, y = case.simulate(40)
    X, offset = frame(X), None if case is CASES["softmax"] else "c"
    model = case.fit(X, y, offset_column=offset, **QUICK)
    for rows in X.iloc[:, ::-1], X.drop(columns="c"), X.drop(columns="a"):
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(rows)


@every_case
@pytest.mark.parametrize("make", [int, np.random.default_rng, np.random.RandomState])
def test_seeds(case, make):
    X, y = case.simulate(40)

    def draws(seed):
        values = stacked(case.fit(X, y, random_state=seed, **QUICK))
        return values.sum(axis=2)

    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, again, other = (draws(make(k)) for k in (1, 1, 2))
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert_array_equal(first, again)
    assert not np.isin(first, other).any()
    assert not np.isin(first[0], first[1:]).any()


@every_case
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_no_seed_gives_new_draws(case):
    data = case.simulate(40)
    first, second = (stacked(case.fit(*data, random_state=None, **QUICK)) for _ in "ab")
    assert not np.isin(first.sum(axis=2), second.sum(axis=2)).any()


@every_case
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_chains": 0}, "n_chains"),
        ({"n_draws": 10**12}, "n_draws"),
        ({"n_draws": 10**8}, "GiB.*n_draws"),
    ],
)
def test_absurd_sizes_are_refused(case, settings, message):
    with pytest.raises(ValueError, match=message):
        case.fit(*case.simulate(40), **settings)


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_a_summary_of_coefficients_whose_squares_are_out_of_range(unit):
    case = CASES["linear"]
    X, y = case.simulate(40)
    plain, other = (case.fit(X / u, y * u).summary()["sd"][1:4] for u in (1, unit))
    assert_allclose(other / unit / unit, plain, 0.1)


@every_case
def test_markup_in_a_name_is_shown_as_text(case):
    X, y = case.simulate(40)
    X = frame(X).rename(columns={"a": "<b>x</b>"})
    shown = case.fit(X, y, **QUICK).summary()._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in shown
    assert "<b>" not in shown
