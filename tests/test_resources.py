"""Interrupts, threads, forks and memory."""

import _thread
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from helpers import SAMPLERS, draws_of, fit, simulate
from models import MODELS
from numpy.testing import assert_array_equal
from scipy import sparse
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import skmcmc
from skmcmc import BayesianLogisticRegression, _workers
from skmcmc.estimators._inputs import readable

BLAS = ThreadpoolController().select(user_api="blas")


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


def blas_threads():
    return {blas["num_threads"] for blas in BLAS.info()}


@pytest.fixture
def two_blas_threads():
    """Set from a thread that then ends, and so keeps no other from changing them."""

    def elsewhere(function):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()

    if not len(BLAS):
        pytest.skip("threadpoolctl controls no BLAS here")
    limit = elsewhere(lambda: BLAS.limit(limits=2))
    assert blas_threads() == {2}
    yield
    elsewhere(limit.restore_original_limits)


@contextmanager
def job_running(pool):
    begun, may_end = threading.Event(), threading.Event()
    future = pool.submit(_workers.run, lambda _: begun.set() or may_end.wait(60), 1)
    try:
        assert begun.wait(60)
        yield
    finally:
        may_end.set()
        future.result()


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_is_held_whichever_thread_fits_next():
    with ThreadPoolExecutor(1) as pool:
        assert _workers.run(lambda _: blas_threads(), 1) == {1}
        with job_running(pool):
            assert blas_threads() == {1}


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_is_restored_when_the_first_job_is_not_the_last():
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        with ExitStack() as first:
            first.enter_context(job_running(one))
            with job_running(other):
                first.close()
                assert blas_threads() == {1}
        assert blas_threads() == {2}


@pytest.mark.parametrize("name", MODELS)
def test_threads_may_share_a_fitted_estimator(name):
    X, y = MODELS[name].simulate(200, 3)
    shared, own = (MODELS[name].estimator(n_draws=100).fit(X, y) for _ in range(2))
    together = threading.Barrier(4, timeout=60)

    def predict(_):
        together.wait()
        return shared.predict(X)

    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(predict, range(4)):
            assert_array_equal(found, own.predict(X))


@pytest.mark.skipif(sys.platform != "linux", reason="system libraries may not fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.usefixtures("two_blas_threads")
@pytest.mark.parametrize("during_a_job", [False, True])
def test_a_forked_child_fits_as_its_parent_does(during_a_job):
    X, y = simulate(500, 30)
    expected = draws_of(fit(X, y, n_draws=100, n_jobs=2))

    def refit():
        assert_array_equal(draws_of(fit(X, y, n_draws=100, n_jobs=2)), expected)
        assert blas_threads() == {2}

    child = multiprocessing.get_context("fork").Process(target=refit)
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        if during_a_job:
            stack.enter_context(job_running(pool))
        # GCC 12's address sanitizer leaves a child its allocator's lock, if the fork
        # comes while a thread that has been joined is still leaving.
        time.sleep("ASAN_OPTIONS" in os.environ)
        child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_no_thread_outlives_a_fit_that_fails():
    def potential(x):
        if next(calls) == 30:
            raise OSError
        time.sleep(0.002)
        return x @ x

    before, calls = set(threading.enumerate()), itertools.count()
    with pytest.raises(OSError, match="Raised by potential"):
        skmcmc.sample(potential, np.zeros(2), precondition=False, n_jobs=4)
    assert set(threading.enumerate()) <= before


def test_memory_that_was_never_written_is_never_read(monkeypatch):
    def poisoned(*arguments, empty=np.empty, **settings):
        array = empty(*arguments, **settings)
        if array.dtype == np.float64:
            array.fill(1e300)
        return array

    X, y = simulate(6000, 3)
    X[0] *= 100
    fits = [(name, *model.simulate(70, 3)) for name, model in MODELS.items()]
    for name, *data in [("logistic", X, y), *fits]:
        model = MODELS[name].estimator(random_state=0)
        expected = model.fit(*data).posterior_["coef"]
        with monkeypatch.context() as patch:
            patch.setattr(np, "empty", poisoned)
            assert_array_equal(model.fit(*data).posterior_["coef"], expected)


def test_no_thread_outlives_a_fit():
    X, y = simulate(100, 3)
    before = set(threading.enumerate())
    for _ in range(10):
        fit(X, y, n_draws=100, n_jobs=4)
        assert set(threading.enumerate()) <= before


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


@pytest.mark.parametrize("shape", [(2, 2**31), (2**31, 2)])
def test_a_sparse_matrix_past_32_bits_is_refused(shape):
    with pytest.raises(ValueError, match="limited to 2147483647 rows"):
        readable(sparse.coo_array(shape))


@pytest.mark.skipif(sys.platform != "linux", reason="the file must be sparse on disk")
@pytest.mark.parametrize("order", "CF")
def test_rows_that_span_more_than_32_bits_are_read_in_place(tmp_path, order):
    X, y = simulate(50, 3)
    X, step = X.astype(np.float32), 2**32 // 49 + 1
    shape = (50, step) if order == "C" else (2**31, 3)
    vast = np.memmap(tmp_path / "X", np.float32, "w+", shape=shape, order=order)
    spread = np.asarray(vast)[:50, :3]
    spread[:] = X
    assert_array_equal(draws_of(fit(spread, y)), draws_of(fit(X, y)))
