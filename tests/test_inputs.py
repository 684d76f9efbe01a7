"""Data as people hold it gives the clean result; bad input names its cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import draws_of, fit, simulate
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from skmcmc import BayesianLogisticRegression
from skmcmc.priors import Normal
from skmcmc.samplers import HMC, NUTS, ZigZag

X, Y = simulate(80, 3)
X = np.round(3 * X)
NAMES = ["a", "b", "c"]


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
    "csc": sparse.csc_matrix,
    "coo with repeats": repeated_entries,
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "nullable": lambda X: pd.DataFrame(X, columns=NAMES).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n", [80, 8000])
def test_forms_of_x(form, n):
    X, y = simulate(n, 3)
    X = np.round(3 * X)
    clean, given = fit(X, y), FORMS[form](X.copy())
    model = fit(given, y)
    assert_array_equal(draws_of(model), draws_of(clean))
    assert_array_equal(model.predict_proba(given), clean.predict_proba(X))
    assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


def test_boolean_x():
    assert_array_equal(draws_of(fit(X > 0, Y)), draws_of(fit((X > 0) * 1.0, Y)))


@pytest.mark.parametrize(
    ("labels", "wrap"),
    [
        (["no", "yes"], np.array),
        (["no", "yes"], pd.Series),
        (["no", "yes"], pd.Categorical),
        (["no", "yes"], pl.Series),
        ([False, True], list),
        ([-1, 1], np.array),
        ([2.0, 7.0], np.array),
    ],
)
def test_forms_of_y(labels, wrap):
    model = fit(X, wrap([labels[k] for k in Y]))
    assert model.classes_.tolist() == labels
    assert set(model.predict(X)) == set(labels)
    assert_array_equal(draws_of(model), draws_of(fit(X, Y)))


def test_classes_are_sorted():
    model = fit(X, ["yes"] * len(X), classes=["yes", "no"])
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.predict_proba(X)[:, 1].min() > 0.5


def spoilt(value):
    frame = pd.DataFrame(X, columns=NAMES)
    frame.loc[70, "b"] = value
    return frame


BAD_X = [
    (spoilt(np.nan), "'b' of X contains NaN"),
    (spoilt(np.nan).astype("Float64"), "'b' of X contains NaN"),
    (spoilt(-np.inf), "'b' of X contains infinity"),
    (spoilt(np.inf).astype("float32"), "'b' of X contains infinity"),
    (spoilt(1e200), "'b' of X contains a value beyond"),
    (spoilt(0).assign(b="text"), "'b' of X is not numeric"),
    (pl.DataFrame({"a": X[:, 0], "b": ["text"] * 80, "c": X[:, 2]}), "'b' of X is not"),
]


@pytest.mark.parametrize(("bad", "message"), BAD_X)
def test_bad_values_name_their_column(bad, message):
    for weight in (None, np.arange(80) < 60):
        with pytest.raises(ValueError, match=message):
            fit(bad, Y, weight)
    with pytest.raises(ValueError, match=message):
        fit(spoilt(0), Y).predict(bad)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X[:0], Y[:0]), "0 sample"),
        ((X[:, :0], Y), "0 feature"),
        ((X[:, 0], Y), "2D array"),
        ((X, Y[1:]), "inconsistent numbers"),
        ((X * 1e-200, Y), "standard deviation below"),
        ((sparse.csr_array((2, 10**6)), [0, 1]), "29.8 GiB.*n_draws"),
        ((X, np.ones(80)), "one class.*`classes`"),
        ((np.zeros((1001, 1)), np.arange(1001)), "1001 classes"),
        ((X, X[:, 0] / 7), "continuous"),
        ((X, np.where(Y, np.nan, 0)), "NaN"),
        ((X, np.where(Y, None, "a")), "missing label"),
        ((X, Y, -Y), "Negative.*sample_weight"),
        ((X, Y, np.zeros(80)), "sample_weight is zero"),
        ((X, Y, np.full(80, np.nan)), "sample_weight contains NaN"),
        ((X, Y, np.full(80, 1e308)), "sample_weight sums to more"),
        ((X, Y, np.ones(79)), "sample_weight has shape"),
    ],
)
def test_bad_data(data, message):
    model = BayesianLogisticRegression()
    with pytest.raises(ValueError, match=message):
        model.fit(*data)
    assert vars(model) == model.get_params(deep=False)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sampler": "gibbs"}, "Unknown sampler 'gibbs'.*zigzag"),
        ({"sampler": ZigZag}, "Unknown sampler"),
        ({"sampler": ZigZag(-1)}, "excess_rate"),
        ({"sampler": HMC(2.5)}, "n_steps"),
        ({"sampler": NUTS(max_depth=99)}, "max_depth"),
        ({"sampler": "nuts", "subsample": True}, "cannot.*hmc.*mala.*zigzag"),
        ({"subsample": 0.1}, "no rows are thrown away"),
        ({"subsample": 1}, "no rows are thrown away"),
        ({"n_chains": 0}, "n_chains"),
        ({"n_draws": 10**12}, "n_draws"),
        ({"n_draws": 10**8}, "GiB.*n_draws"),
        ({"min_ess": np.nan}, "min_ess"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"fit_intercept": "yes"}, "fit_intercept"),
        ({"classes": [0]}, "two different labels"),
        ({"classes": ["a", "b"]}, "not in classes.*integer codes"),
        ({"prior": "normal"}, "skmcmc.priors"),
        ({"prior": Normal(0, 0)}, "prior.scale must be positive"),
        ({"prior": Normal(0, np.inf)}, "prior.scale must be finite"),
        ({"prior": Normal(0, 1e-200)}, "prior's scale"),
        ({"prior": Normal(1e20, 1)}, "prior's loc"),
        ({"prior": Normal([0, 1], 1)}, "prior.loc must be one number or 3"),
        ({"intercept_prior": Normal(0, -1)}, "intercept_prior.scale"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        fit(X, Y, **settings)


def test_columns_that_float64_cannot_tell_apart():
    with pytest.raises(ValueError, match="collinear"):
        fit(X[:, [0, 0]] * 1e30, Y, prior=Normal(0, 1))


def test_zigzag_refuses_hopeless_bounds():
    with pytest.raises(ValueError, match="sampler='auto'"):
        fit([[-1], [1]], [0, 1], sampler="zigzag", prior=Normal(0, 1e7))


def test_weights_that_sum_to_one_warn():
    with pytest.warns(UserWarning, match="sums to about 1") as caught:
        fit(X, Y, np.full(80, 1 / 80))
    assert caught[0].filename.endswith("helpers.py")


def test_reordered_columns_at_prediction():
    frame = pd.DataFrame(X, columns=NAMES)
    with pytest.raises(ValueError, match="feature names"):
        fit(frame, Y).predict(frame[NAMES[::-1]])
