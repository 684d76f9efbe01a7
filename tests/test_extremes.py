"""Any finite input gives finite results or a clear error.

NumPy draws the inputs, so that every run tries the same ones. Hypothesis's change with
its version, and with the constants in whichever modules happen to be loaded.
"""

import re
import warnings

import numpy as np
import pytest
from cases import CASES, cases, every_case
from models import stacked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from simulation import mean_prediction
from sklearn.exceptions import ConvergenceWarning

from skmcmc.priors import Normal, SpikeSlab

ROUND = [0, 1, 2, 1e-300, 1e-100, 1e-8, 1e8, 1e100]
EDGES = [5e-324, 2e-309, 1e-160, 1e-139, 1e-24, 1e-16, 0.5, 1e12, 1e15, 2**53, 1e139]
# Each names a documented limit, or what the model cannot take.
CLEAR = (
    "a value beyond|standard deviation|sample_weight|impossible|y must be from"
    "|counts in y|No column of X varies|apart in float64|is a constant below"
)


def numbers(rng, shape, signs=(1,)):
    """Mostly within the documented limits, so that most fits go ahead."""
    kinds = [
        rng.choice(ROUND, shape),
        rng.uniform(0, 10, shape),
        10 ** rng.uniform(-323, 308, shape),
        10 ** rng.uniform(-24, 12, shape),
        rng.choice(EDGES, shape),
        rng.integers(0, 3, shape),
    ]
    shares = rng.dirichlet([0.8, 0.8, 0.1, 0.5, 0.2, 0.5])
    values = np.choose(rng.choice(len(kinds), shape, p=shares), kinds)
    values *= rng.choice(signs, shape)
    is_repeat = rng.random(shape) < rng.choice([0, 0, 0.5, 0.9])
    return np.where(is_repeat, values.flat[0], values)


def finite_input(case, seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(1, 9), rng.integers(1, 5)
    if case.model.n_classes:
        y = rng.integers(case.model.n_classes, size=n)
    else:
        y = numbers(rng, n, (-1, 1) if "sigma" in case.model.extras else (1,))
    weight = numbers(rng, n) if rng.random() < 0.6 else None
    form = sparse.csr_array if rng.random() < 0.2 else np.array
    return form(numbers(rng, (n, d), (-1, 1))), y, weight


def quick_fit(case, X, y, weight, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "sample_weight sums to about 1")
        return case.fit(X, y, weight, n_draws=25, min_ess=None, **settings)


def is_fitted(case, X, y, weight):
    """If not, the error was clear."""
    try:
        model = quick_fit(case, X, y, weight)
    except ValueError as error:
        if re.search(CLEAR, str(error)):
            return False
        raise
    assert np.isfinite(stacked(model)).all()
    assert np.isfinite(model.summary()["mean"]).all()
    assert np.isfinite(mean_prediction(model, X)).all()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Pareto k|sample_weight sums to about 1")
        assert not np.isnan(model.loo(X, y, weight).se)
    return True


@every_case
def test_any_finite_input(case, pytestconfig):
    fitted = []
    for seed in range(pytestconfig.getoption("inputs")):
        print("seed", seed)
        fitted.append(is_fitted(case, *finite_input(case, seed)))
    assert np.mean(fitted) > 0.2


@every_case
@pytest.mark.parametrize("tiny", [2.2e-309, 1e-100, 9e-25])
def test_a_negligible_weight_is_zero(case, tiny):
    X, y = case.simulate(12)
    X[0], weight = 1e100, np.r_[tiny, np.ones(11)]
    y = y if case.model.n_classes else np.r_[1e100, y[1:]]
    found = stacked(quick_fit(case, X, y, weight))
    assert_array_equal(found, stacked(quick_fit(case, X, y, weight.round())))
    assert weight[0] == tiny
    with pytest.raises(ValueError, match="Every sample_weight is zero, or below 1e-24"):
        case.fit(X, y, tiny)


def test_a_huge_value_is_named_under_small_weights():
    with pytest.raises(ValueError, match=r"'x0' of X contains a value beyond"):
        CASES["logistic"].fit([[0], [1e160]], [0, 1], 1e-20)


def test_a_light_row_far_out_is_a_wall():
    """The heavy rows fix their rates, and a short step from the mode overflows."""
    X = [
        [1, 3.6, 5.8, 0],
        [2, 0, 0, -1e8],
        [3, 3e11, 0, 0],
        [4, 0, 0, 1.2],
        [5, 0, 0, -9.4],
    ]
    y, weight = [1, 0, 2, 0, 1], [5.6, 1e-8, 1e8, 1.2, 1e8]
    model = quick_fit(CASES["groups"], X, y, weight)
    assert_allclose(model.predict([X[2], X[4]]), [2, 1], 1e-3)


def test_the_advice_for_an_exact_fit_works():
    X, y = np.array([[3, 1, 1], [2, 2, 5], [-1, -3, 7]]), np.full(3, 4.0)
    weight = [1e11, 1e11, 1e-6]
    with pytest.raises(ValueError, match="sigma_prior=0.01"):
        quick_fit(CASES["linear"], X, y, weight)
    model = quick_fit(CASES["linear"], X, y, weight, sigma_prior=0.01)
    assert_allclose(model.predict(X[:2]), y[:2], atol=1e-5)


@cases(["groups", "spike and slab"])
def test_zeros_that_are_all_in_light_rows(case):
    """Beside the intercept, such a column has only its prior."""
    X, y = case.simulate(40)
    X[:, 1], weight = np.arange(40) > 2, np.where(np.arange(40) > 2, 1.1, 1e-18)
    prior = SpikeSlab(slab_scale=2.5) if case.selects else None
    model = case.fit(sparse.csr_array(X), y, weight, prior=prior)
    draws = model.posterior_["coef"][:, :, 1]
    assert draws[draws != 0].std() == pytest.approx(2.5, 0.1)


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_loo_ignores_what_a_row_of_no_weight_holds():
    X, y = CASES["linear"].simulate(30)
    X[0], y, weight = 1e139, y * 1e-30, np.arange(30) > 0
    X[1:] *= 1e-60
    found = quick_fit(CASES["linear"], X, y, weight).loo(X, y, weight)
    expected = quick_fit(CASES["linear"], X[1:], y[1:], None).loo(X[1:], y[1:])
    assert_allclose([found.se, found.p_loo], [expected.se, expected.p_loo])


def test_a_bounded_prior_on_an_exact_fit():
    """Two rows can be fitted exactly within the bounds, if one is the last."""
    X, y = [[0, 7.36], [-6.71, 0], [2, -3.02]], [0.5, 5.92, -2.05]
    model = quick_fit(CASES["robust"], X, y, 7.79, prior=Normal(0, 1, lower=0))
    assert model.posterior_["coef"].min() >= 0
    assert_allclose(model.predict(X)[2], y[2], 1e-5)


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        ([[5e-324], [5e-324]], {"fit_intercept": False}, "'x0' of X is a constant"),
        ([[0, 2], [1, 1e139]], {"offset_column": 1}, r"value beyond 1e\+40"),
    ],
)
def test_limits(X, settings, message):
    with pytest.raises(ValueError, match=message):
        CASES["probit"].fit(X, [0, 0], **settings)
