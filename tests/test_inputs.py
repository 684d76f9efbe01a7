"""Bad input names its cause."""

import numpy as np
import pytest
from helpers import fit, simulate
from scipy import sparse
from sklearn.exceptions import NotFittedError

from skmcmc import BayesianLogisticRegression
from skmcmc.priors import Normal
from skmcmc.samplers import HMC, NUTS, ZigZag

X, Y = simulate(80, 3)
X = np.round(3 * X)


def test_classes_are_sorted():
    model = fit(X, ["yes"] * len(X), classes=["yes", "no"])
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.predict_proba(X)[:, 1].min() > 0.5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X[:0], Y[:0]), "0 sample"),
        ((X[:, :0], Y), "0 feature"),
        ((X[:, 0], Y), "2D array"),
        ((X, Y[1:]), "inconsistent numbers"),
        ((X * 1e-200, Y), "standard deviation below"),
        ((sparse.csr_array((2, 10**6)), [0, 1]), "29.8 GiB.*n_draws"),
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
