"""`skmcmc.sample`: users' functions, built-in targets, and paths."""

import ctypes
import pickle

import numpy as np
import pytest
from helpers import KINDS, LIMIT, SAMPLERS, draws_of, fit, gap, quantile_gap, simulate
from numpy.testing import assert_allclose, assert_array_equal
from scipy import LowLevelCallable, sparse, stats
from scipy.special import expit

import skmcmc
from skmcmc.samplers import BPS, MALA, ULA, Boomerang, ZigZag
from skmcmc.targets import Gaussian, Product, StudentT

# Two independent skewed logistic variables, mixed: z = UNMIX @ (x - CENTRE).
UNMIX = np.array([[1.0, 0.6], [-0.3, 1.2]])
CENTRE = np.array([0.5, -1.0])
SMOOTHNESS = np.linalg.norm(UNMIX, 2) ** 2
SKEWED = stats.genlogistic(3)


def potential(x):
    z = UNMIX @ (x - CENTRE)
    return (z + 4 * np.logaddexp(0, -z)).sum()


def grad(x):
    return (1 - 4 * expit(UNMIX @ (CENTRE - x))) @ UNMIX


def sample(function=potential, x0=(0, 0), **options):
    options = {"grad": grad, "smoothness": SMOOTHNESS, "random_state": 0, **options}
    return skmcmc.sample(function, x0, **options)


@pytest.mark.parametrize("precondition", [False, True])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_python_functions(sampler, precondition):
    result = sample(sampler=sampler, precondition=precondition, n_draws=2500)
    assert result.draws.shape == (4, 2500, 2)
    assert quantile_gap((result.draws - CENTRE) @ UNMIX.T, SKEWED) < LIMIT


@pytest.mark.parametrize("precondition", [False, True])
@pytest.mark.parametrize("sampler", ["ula", "ulmc", "midpoint"])
def test_biased_samplers_come_close_and_say_so(sampler, precondition):
    result = sample(sampler=sampler, precondition=precondition)
    z = (result.draws - CENTRE) @ UNMIX.T
    assert_allclose(z.std(axis=(0, 1)), SKEWED.std(), rtol=0.12)
    assert "(biased)" in repr(result.summary())


def chain_precision(d):
    return sparse.diags_array([-0.9, 2.0, -0.9], offsets=[-1, 0, 1], shape=(d, d))


@pytest.mark.parametrize("precondition", [False, True])
@pytest.mark.parametrize("sampler", SAMPLERS)
class TestBuiltIn:
    def draws(self, target, sampler, precondition):
        return skmcmc.sample(
            target, sampler=sampler, precondition=precondition, n_draws=20_000,
            random_state=0,
        ).draws  # fmt: skip

    @pytest.mark.parametrize("form", [sparse.coo_array, lambda p: p.toarray()])
    def test_gaussian(self, sampler, precondition, form):
        precision, mean = chain_precision(5), np.arange(5)
        draws = self.draws(Gaussian(mean, form(precision)), sampler, precondition)
        z = (draws - mean) @ np.linalg.cholesky(precision.toarray())
        assert quantile_gap(z, stats.norm) < LIMIT

    @pytest.mark.parametrize(
        ("target", "marginal", "together"),
        [
            (StudentT(5, 3), stats.t(5), 3 * stats.f(3, 5).median()),
            (Product(StudentT(5), 3), stats.t(5), None),
            (Product(Gaussian(2, 4), 3), stats.norm(2, 0.5), None),
        ],
    )
    def test_marginals(self, sampler, precondition, target, marginal, together):
        draws = self.draws(target, sampler, precondition)
        assert quantile_gap(draws, marginal) < LIMIT
        if together:
            assert gap((draws**2).sum(axis=2) < together, 0.5) < LIMIT
        else:
            far = np.abs(marginal.cdf(draws) - 0.5) > 0.25
            assert gap(far.all(axis=2), 1 / 8) < LIMIT


def test_a_sparse_zigzag_asks_for_no_whole_gradient():
    result = skmcmc.sample(
        Gaussian(0, chain_precision(20_000)), sampler="zigzag", n_chains=1, n_draws=8,
        min_ess=0, random_state=0,
    )  # fmt: skip
    assert result.diagnostics.n_gradients == 0
    assert result.diagnostics.n_events == result.diagnostics.n_proposals > 100_000


VECTOR = ctypes.POINTER(ctypes.c_double)


@ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, VECTOR, ctypes.c_void_p)
def c_potential(d, x, data):
    return potential(np.array(x[:d])) * ctypes.cast(data, VECTOR)[0]


@ctypes.CFUNCTYPE(None, ctypes.c_int, VECTOR, VECTOR, ctypes.c_void_p)
def c_grad(d, x, out, data):
    np.ctypeslib.as_array(out, (d,))[:] = grad(np.array(x[:d]))


@pytest.mark.parametrize("sampler", ["nuts", "zigzag"])
def test_low_level_callables_give_the_same_draws(sampler):
    one = ctypes.c_double(1)
    value = LowLevelCallable(
        c_potential, ctypes.cast(ctypes.pointer(one), ctypes.c_void_p)
    )
    options = {"sampler": sampler, "n_draws": 100}
    compiled = sample(value, grad=LowLevelCallable(c_grad), n_jobs=2, **options)
    assert_array_equal(compiled.draws, sample(**options).draws)


@pytest.mark.parametrize("sampler", KINDS)
def test_every_query_is_counted(sampler):
    calls = []
    report = sample(
        lambda x: calls.append("V") or potential(x),
        grad=lambda x: calls.append("grad") or grad(x),
        sampler=sampler,
        n_draws=50,
    ).diagnostics
    assert (report.n_potentials, report.n_gradients) == (
        calls.count("V"),
        calls.count("grad"),
    )


@pytest.mark.parametrize("sampler", ["nuts", "hmc", "mala", "mrw"])
def test_a_density_that_is_zero_in_places(sampler):
    def cut_off(x):
        return x[0] if x[0] > 0 else np.inf

    result = sample(cut_off, 1.0, grad=lambda x: 1.0, sampler=sampler, n_draws=2500)
    assert quantile_gap(result.draws, stats.expon) < LIMIT


def fails_later(function, how):
    calls = iter(range(300))
    return lambda x: function(x) if next(calls, None) is not None else how(x)


@pytest.mark.parametrize("precondition", [False, True])
@pytest.mark.parametrize("sampler", KINDS)
def test_failures_reach_the_user(sampler, precondition):
    name, function = ("function", potential) if sampler == "mrw" else ("grad", grad)
    options = {"sampler": sampler, "precondition": precondition, "n_jobs": 2}
    with pytest.raises(ZeroDivisionError) as caught:
        sample(**{name: fails_later(function, lambda x: 1 / 0)}, **options)
    assert "at x = [" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match=r"returned NaN at x = \["):
        sample(
            **{name: fails_later(function, lambda x: function(x) * np.nan)}, **options
        )


@pytest.mark.parametrize("sampler", ["zigzag", "bps", "boomerang"])
def test_smoothness_is_needed_and_checked(sampler):
    with pytest.raises(ValueError, match="needs smoothness="):
        sample(sampler=sampler, smoothness=None)
    with pytest.raises(ValueError, match="faster than smoothness=0.01"):
        sample(sampler=sampler, smoothness=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": 3}, "potential must be callable"),
        ({"function": lambda x: x}, "potential must return 1 real number"),
        ({"function": lambda x: np.inf}, "infinite at x0"),
        ({"function": lambda x: -np.inf}, "returned -inf"),
        ({"function": LowLevelCallable(c_grad)}, "must have the signature"),
        ({"grad": lambda x: 1.0}, "grad must return 2 real numbers"),
        ({"grad": None, "sampler": "mala"}, "MALA needs grad="),
        ({"x0": None}, "x0 must give"),
        ({"x0": [np.nan, 0]}, "x0 must be finite"),
        ({"x0": np.zeros((3, 2))}, "x0 must have shape"),
        ({"function": lambda x: 0, "grad": np.zeros_like}, "finite integral"),
        ({"function": lambda x: -x @ x, "grad": lambda x: -2 * x}, "minus the log"),
        ({"sampler": "bps", "smoothness": 1e30}, "a million events"),
        ({"smoothness": -1}, "smoothness"),
        ({"n_draws": 10**8}, "GiB"),
        ({"sampler": "gibbs"}, r"'ula' \(biased\)"),
        ({"sampler": MALA(step_size=0)}, "step_size"),
        ({"sampler": BPS(velocity="cube")}, "velocity"),
        ({"sampler": ZigZag(lambda x, v, j: 1)}, "max_excess_rate"),
        ({"sampler": ZigZag(lambda x, v, j: 2, 1)}, "up to max_excess_rate"),
        ({"function": Gaussian([0, 0])}, "its own grad"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        sample(**options)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Gaussian([0, 0], np.eye(3)), "does not go with"),
        (Gaussian(0, [[1, 2], [0, 1]]), "symmetric"),
        (Gaussian(0, [[1, 2], [2, 1]]), "positive definite"),
        (Gaussian(0, sparse.csr_array([[1, 2], [2, 1]])), "positive definite"),
        (Gaussian(0, [1, 0]), "positive definite"),
        (StudentT(0), "df"),
        (Product(StudentT(3, 2), 4), "one-dimensional"),
    ],
)
def test_bad_targets(target, message):
    with pytest.raises(ValueError, match=message):
        skmcmc.sample(target)


def test_an_unstable_step_is_an_error():
    with pytest.raises(ValueError, match="diverged: step_size=3"):
        skmcmc.sample(Gaussian(), sampler=ULA(3))


@pytest.mark.parametrize("dense", [False, True], ids=["local", "general"])
def test_an_excess_rate_that_depends_on_the_state(dense):
    def excess(x, v, j):
        assert v[j] == 0
        return 2.0 * (x[j] > 1) * (v[1 - j] > 0)

    result = skmcmc.sample(
        Gaussian([1, 1], np.eye(2) if dense else 1), sampler=ZigZag(excess, 2),
        n_draws=2500, n_warmup=0, random_state=0,
    )  # fmt: skip
    assert quantile_gap(result.draws - 1, stats.norm) < LIMIT
    rate = result.diagnostics.n_events / (10_000 * 1.5 * 2)
    assert rate == pytest.approx(0.399 + 2 / 4, rel=0.04)


@pytest.mark.parametrize("kind", [ZigZag, BPS, Boomerang])
@pytest.mark.parametrize("where", ["estimator", "function", "sparse"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_path_has_exact_time_averages(kind, where):
    sampler = kind(interval=0.001, keep_path=True)
    options = {"sampler": sampler, "n_draws": 20_000, "n_chains": 2, "min_ess": None}
    if where == "estimator":
        model = pickle.loads(
            pickle.dumps(fit(*simulate(200, 2), subsample=True, **options))
        )
        draws, paths = draws_of(model), model.paths_
        assert not hasattr(
            model.set_params(sampler="auto").fit(*simulate(50, 2)), "paths_"
        )
    else:
        result = (
            sample(**options)
            if where == "function"
            else skmcmc.sample(
                Gaussian(5, chain_precision(4)), random_state=0, **options
            )
        )
        draws, paths = result.draws, result.paths
    for path, fine in zip(paths, draws, strict=True):
        assert path.times[[0, -1]] == pytest.approx([0, 20])
        assert_allclose(path.positions[-1], fine[-1])
        assert_allclose(
            path.mean(), fine.mean(axis=0), atol=5e-4 * fine.std(axis=0).max()
        )
        covariance = np.cov(fine.T, ddof=0)
        assert_allclose(path.covariance(), covariance, atol=1e-3 * covariance.max())
