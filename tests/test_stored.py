"""What a pickle holds, and that those of earlier releases load and predict the same.

`python tests/test_stored.py` writes every case in the present format, if that is new.
"""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import CASES, every_case
from helpers import SAMPLERS, fit, simulate
from numpy.testing import assert_allclose, assert_array_equal
from simulation import mean_prediction
from sklearn.base import clone

from skmcmc import BayesianLogisticRegression
from skmcmc.estimators._results import PICKLE_FORMAT
from skmcmc.priors import Normal

STORED = Path(__file__).parent / "stored"
X, Y = simulate(300, 4)

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning"
)


def assert_small_and_public(model, rows):
    stored = pickle.dumps(model, protocol=2)
    classes = [arg for op, arg, _ in pickletools.genops(stored) if op.name == "GLOBAL"]
    ours = {name.split()[0] for name in classes if name.startswith("skmcmc")}
    assert ours == {"skmcmc", "skmcmc.priors", "skmcmc.samplers"}
    assert not any("sklearn" in name and "._" in name for name in classes)
    assert len(stored) < 20_000
    assert_array_equal(
        mean_prediction(pickle.loads(stored), rows), mean_prediction(model, rows)
    )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler_stores_public_classes_and_no_rows(sampler):
    model = fit(*simulate(9000, 4), sampler=sampler, prior=Normal(), n_draws=50)
    assert_small_and_public(model, X)


@every_case
def test_each_case_stores_public_classes_and_no_rows(case):
    X, y = case.simulate(9000, 2)
    model = case.model.under_fixed_priors(1, n_draws=20, **case.settings)
    assert_small_and_public(model.fit(X, y), X[:2000])


@pytest.mark.parametrize("number", range(1, PICKLE_FORMAT + 1))
def test_every_stored_format_opens(number):
    models, rows, expected = pickle.loads(
        (STORED / f"format_{number}.pickle").read_bytes()
    )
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


def results(model, columns, y):
    """With groups, the last row has a new label."""
    X = pd.DataFrame(columns)
    rows = X[:4].copy()
    if model.groups_:
        rows.loc[3, "a"] = "new"
    return {
        "mean": mean_prediction(model, rows),
        "interval": model.predict_interval(rows, kind="mean"),
        "log likelihood": model.log_likelihood(rows, y[:4]),
        "summary": model.summary()["mean"],
        "loo": model.loo(X, y).elpd,
    }


@pytest.mark.filterwarnings("ignore:.*Pareto")
@pytest.mark.parametrize("name", CASES)
def test_stored_cases_predict_the_same(name):
    files = [pickle.loads(path.read_bytes()) for path in STORED.glob("cases_*.pickle")]
    entries = [file[name] for file in files if name in file]
    assert entries
    for model, columns, y, expected in entries:
        found = results(model, columns, y)
        for key, values in expected.items():
            assert_allclose(found[key], values, 1e-9, err_msg=key)


def store():
    entries = {}
    for name, case in CASES.items():
        X, y = case.simulate(30, 2)
        columns = dict(zip("abc", X.T.copy(), strict=False))
        if case.is_grouped:
            columns["a"] = np.array(list("wxyz"))[X[:, 0].astype(int)]
        model = case.fit(pd.DataFrame(columns), y, n_chains=2, n_draws=50)
        entries[name] = model, columns, y, results(model, columns, y)
    with (STORED / f"cases_{PICKLE_FORMAT}.pickle").open("xb") as file:
        pickle.dump(entries, file, protocol=4)


if __name__ == "__main__":
    store()
