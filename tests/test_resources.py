"""Interrupts, threads and memory."""

import _thread
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import SAMPLERS, draws_of, fit, simulate
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from skmcmc import BayesianLogisticRegression, _workers


def workers_alive():
    return any(thread.name.startswith("skmcmc") for thread in threading.enumerate())


@pytest.fixture
def ctrl_c():
    """A process started in the background inherits an ignored SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_ctrl_c_stops_a_long_fit_and_leaves_it_unfitted(sampler):
    X, y = simulate(100_000, 10)
    model = BayesianLogisticRegression(sampler, subsample=False, n_draws=20_000)
    threading.Timer(0.5, _thread.interrupt_main).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    while workers_alive() and time.monotonic() - start < 10:
        time.sleep(0.01)
    assert time.monotonic() - start < 1.5
    assert vars(model) == model.get_params(deep=False)


def test_a_failed_refit_keeps_the_last_fit_whole():
    X, y = simulate(100, 3)
    model = fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((100, 5), np.nan), y + 3)
    assert model.classes_.tolist() == [0, 1]
    assert_array_equal(model.predict_proba(X), before)


def test_fits_from_several_threads_agree_and_restore_blas():
    X, y = simulate(500, 30)
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: draws_of(fit(X, y, n_draws=100)), range(12))
    assert threadpool_info() == before
    for other in others:
        assert_array_equal(other, first)


def test_the_default_keeps_to_the_threads_that_blas_may_use():
    with threadpool_limits(1):
        assert _workers.run(lambda workers: workers.n_threads, None) == 1
        assert _workers.run(lambda workers: workers.n_threads, 3) == 3


def test_a_map_inside_a_map_needs_no_free_thread():
    workers = _workers.Workers(2)
    both_busy = threading.Barrier(2, timeout=10)

    def inner(first):
        both_busy.wait()
        return workers.map(abs, [first, -3])

    try:
        future = workers.pool.submit(workers.map, inner, [-1, -2])
        assert future.result(timeout=10) == [[1, 3], [2, 3]]
    finally:
        workers.pool.shutdown(wait=False, cancel_futures=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("weighted", [False, True])
def test_subsampling_adds_at_most_64_bytes_a_row(dtype, weighted):
    X, y = simulate(600_000, 20)
    X, weight = X.astype(dtype), 1 + np.arange(len(X)) % 3 if weighted else None
    tracemalloc.start()
    model = fit(X, y, weight, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.diagnostics_.subsampled
    assert peak <= 64 * len(X)
