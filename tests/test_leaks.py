"""Repeated fits give back their memory. `--fits` says how many to run."""

import gc
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from helpers import SUBSAMPLERS, fit, simulate
from models import MODELS
from scipy import sparse

import skmcmc
from skmcmc.priors import Horseshoe, SpikeSlab
from skmcmc.samplers import SAMPLERS, ZigZag

BRIEF = {"n_chains": 2, "n_draws": 10, "min_ess": None, "n_jobs": 2, "random_state": 0}


def fit_and_predict(model, X, y):
    model.estimator(**BRIEF).fit(X, y).predict(X)


def fail_in_a_chain():
    calls = iter(range(30))

    def potential(x):
        if next(calls, None) is None:
            raise OSError
        return x @ x

    with pytest.raises(OSError, match="Raised by potential"):
        skmcmc.sample(potential, np.zeros(2), precondition=False, **BRIEF)


def sample_a_series():
    precision = sparse.diags_array(
        [-0.4, 1, -0.4], offsets=[-1, 0, 1], shape=(100, 100)
    )
    skmcmc.sample(
        lambda x: x @ (precision @ x) / 2, np.zeros(100), grad=precision.dot, **BRIEF
    )


def every_kind_of_fit():
    logistic, (X, y) = partial(fit, **BRIEF), simulate(60, 2)
    gamma = MODELS["gamma"]
    return [
        *(partial(fit_and_predict, m, *m.simulate(60, 2)) for m in MODELS.values()),
        *(partial(logistic, X, y, sampler=name) for name in SAMPLERS),
        *(
            partial(logistic, *simulate(5000, 2), sampler=name, subsample=True)
            for name in SUBSAMPLERS[:2]
        ),
        partial(gamma.estimator(subsample=True, **BRIEF).fit, *gamma.simulate(500, 1)),
        sample_a_series,
        partial(logistic, X, y, sampler=ZigZag(keep_path=True)),
        partial(logistic, X, y, prior=Horseshoe()),
        partial(logistic, X, y, prior=SpikeSlab()),
        partial(logistic, np.c_[X, np.arange(60) % 4], y, group_columns=[2]),
        partial(logistic, *simulate(10, 700)),
        partial(logistic, sparse.csr_array(X), y),
        fail_in_a_chain,
    ]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fits_leak_nothing(request):
    fits = every_kind_of_fit()
    n_turns = -(-request.config.getoption("--fits") // len(fits))
    n_blocks, n_bytes = np.zeros((2, n_turns), int)
    for each in fits:  # imports and caches
        each()
    tracemalloc.start()
    for turn in range(n_turns):
        for each in fits:
            each()
        sys._clear_internal_caches()  # they keep the names that were looked up
        gc.collect()
        n_bytes[turn] = tracemalloc.get_traced_memory()[0]
        n_blocks[turn] = len(tracemalloc.take_snapshot().traces)
    tracemalloc.stop()
    print(f"Held after each turn: {n_blocks} blocks, and {n_bytes} bytes.")
    # Caches come and go, but a leak adds to every turn.
    assert np.diff(n_blocks).min() <= 0
    assert n_bytes[-1] - n_bytes[n_turns // 2] < 20_000
