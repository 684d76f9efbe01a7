"""Rows that are not in memory: Dask collections on a real cluster, and mapped files."""

import hashlib
import os
import pickle
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
import test_exactness as exact
from distributed import Client, LocalCluster
from helpers import LIMIT, SUBSAMPLERS, draws_of, fit, gap_between, simulate
from models import MODELS, WITH_BOUNDS, stacked
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_validate

import skmcmc
from skmcmc import BayesianLogisticRegression, BayesianPoissonRegression, _stores
from skmcmc._stores import _dask, _mapped
from skmcmc._target import feed
from skmcmc._target.design import Design
from skmcmc.estimators import _routes
from skmcmc.priors import Exponential, Flat, Horseshoe, Normal, StudentT
from skmcmc.samplers import HMC

STREAMED = [*WITH_BOUNDS, "linear"]


@pytest.fixture(scope="module")
def cluster():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1"}
    settings["dashboard_address"] = "127.0.0.1:0"  # None would still take a fixed port
    with (
        LocalCluster(n_workers=2, processes=True, **settings) as found,
        Client(found, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    with cluster.as_current():
        yield cluster


@pytest.fixture(autouse=True)
def streamed_however_small(monkeypatch):
    monkeypatch.setattr(_routes, "FEW_STORED", 0)


def chunked(lengths, *arrays):
    return [
        None if a is None else da.from_array(a, (tuple(lengths), *a.shape[1:]))
        for a in arrays
    ]


def uneven(n):
    """With empty blocks at the start, in the middle and at the end."""
    return np.diff([0, 0, 1, n // 7, n // 7, n // 2, n - 2, n, n])


def halves(n):
    return [n // 2, n - n // 2]


def agree(first, second):
    free = stacked(first).std(axis=(0, 1)) > 0
    return gap_between(stacked(first)[..., free], stacked(second)[..., free]) < LIMIT


# Exactness


def against_quadrature(problem, lengths, **settings):
    X, y, weight, intercept = problem()
    order = np.argsort(y, kind="stable")
    data = [None if a is None else a[order] for a in (X, y, weight)]
    data = chunked(lengths(len(y)), *data)
    model = exact.run(lambda: (*data, intercept), subsample=True, **settings)
    assert model.diagnostics_.subsampled
    return exact.error(problem, draws_of(model)), model.diagnostics_


@pytest.mark.parametrize("problem", exact.PROBLEMS)
def test_quadrature_with_rows_sorted_by_class(client, problem):
    assert against_quadrature(problem, uneven, sampler="zigzag")[0] < LIMIT


def test_quadrature_with_the_default_sampler(client):
    assert against_quadrature(exact.weighted, uneven)[0] < LIMIT


def test_few_rows_are_fetched_whole(client, monkeypatch):
    monkeypatch.undo()
    error, report = against_quadrature(exact.wall, uneven)
    assert report.n_passes == 2
    assert error < LIMIT


@pytest.mark.parametrize("sampler", SUBSAMPLERS)
def test_quadrature_with_every_sampler_and_many_batches(monkeypatch, sampler):
    monkeypatch.setattr(feed, "MAX_FETCHED", 1_500_000)
    with dask.config.set(scheduler="synchronous"):
        error, report = against_quadrature(exact.rare_events, halves, sampler=sampler)
    assert report.n_heavy_rows < 100
    assert report.n_passes > 8
    assert error < LIMIT


def test_quadrature_fails_if_a_batch_is_used_again(monkeypatch):
    def take(self, generator):
        batch = self.waiting[0]
        return feed.Batch(batch.design.take(np.arange(64)), batch.bounds, batch.norm)

    monkeypatch.setattr(feed.Feed, "take", take)
    assert against_quadrature(exact.rare_events, uneven, sampler="zigzag")[0] > LIMIT


def test_beyond_the_bounds_a_pass_reads_every_light_row(monkeypatch):
    original = HMC._demand

    def demand(self, approximation):
        wanted = original(self, approximation)
        wanted.radius = 3.6
        return wanted

    monkeypatch.setattr(HMC, "_demand", demand)
    monkeypatch.setattr(_mapped, "MANY_ROWS", 0)
    monkeypatch.setattr(_mapped, "BLOCK_ROWS", 120)
    X, y, _, _ = exact.rare_events()
    data = X.view(np.memmap), y, None, True
    model = exact.run(lambda: data, subsample=True, n_draws=5000)
    assert model.diagnostics_.n_passes > 50
    assert exact.error(exact.rare_events, draws_of(model)) < LIMIT


@pytest.mark.parametrize("name", STREAMED)
def test_every_model_with_a_rare_column_in_one_block(client, name):
    X, y = MODELS[name].simulate(60_000, 3)
    order = np.argsort(y, kind="stable")
    X, y = X[order], y[order]
    X[:, 0] = (np.arange(len(X)) // 4 == 10) * 1e6
    weight = np.random.default_rng(0).integers(3, size=len(y)).astype(float)
    weight[8571:30_000] = 0  # a whole block
    settings = {"n_draws": 2500, "offset_column": None if name == "softmax" else 2}
    held = MODELS[name].estimator(**settings).fit(X, y, weight)
    found = MODELS[name].estimator(**settings, random_state=1)
    found.fit(*chunked(uneven(len(y)), X, y, weight))
    assert found.diagnostics_.subsampled == (name != "linear")
    assert found.diagnostics_.n_heavy_rows < 2000
    assert agree(found, held)


def test_fremtpl2_from_parquet(client, data_folder, tmp_path):
    with np.load(data_folder / "sets" / "fremtpl2.npz") as data:
        frame = pd.DataFrame(data["X"]).add_prefix("x")
        frame = frame.assign(exposure=np.log(data["exposure"]), claims=data["y"])
    frame = frame.sort_values("claims", kind="stable", ignore_index=True)
    for k, rows in enumerate(np.split(frame.index, [90_000, 90_000, 400_000, 670_000])):
        frame.loc[rows].to_parquet(tmp_path / f"{k}.parquet")
    before = digests(tmp_path)
    stored = dd.read_parquet(tmp_path)
    held, found = (
        BayesianPoissonRegression(offset_column="exposure", random_state=seed).fit(
            data.drop(columns="claims"), data["claims"]
        )
        for seed, data in enumerate([frame, stored])
    )
    assert found.diagnostics_.subsampled
    assert found.feature_names_in_.tolist() == held.feature_names_in_.tolist()
    assert agree(found, held)
    assert digests(tmp_path) == before


@pytest.mark.parametrize(
    "prior",
    [Flat(), StudentT(3, 0, 0.01), Normal(0, 1, lower=0), Normal(0, Exponential(1))],
    ids=str,
)
def test_other_priors(prior):
    X, y = simulate(40_000, 3)
    found = fit(*chunked([15_000, 25_000], X, y), prior=prior, random_state=1)
    assert found.diagnostics_.subsampled
    assert agree(found, fit(X, y, prior=prior))


# Passes, memory and faults


def digests(folder):
    return {f.name: hashlib.sha256(f.read_bytes()).digest() for f in folder.iterdir()}


def logged(block, log):
    with open(log, "a") as file:
        file.write("x")
    return block


@pytest.mark.parametrize(("name", "most"), [("logistic", 6), ("linear", 2)])
def test_passes_are_few_and_counted(client, tmp_path, name, most):
    X, y = chunked([50_000] * 4, *MODELS[name].simulate(200_000, 4))
    X = X.astype(np.float32).map_blocks(logged, tmp_path / "log", meta=np.empty((0, 0)))
    report = MODELS[name].estimator(min_ess=1000).fit(X, y).diagnostics_
    assert min(report.ess_bulk.min(), report.ess_tail.min()) > 1000
    assert len((tmp_path / "log").read_text()) == 4 * report.n_passes <= 4 * most


def fatal_on_call(block, log, call):
    logged(block, log)
    if os.path.getsize(log) >= call:
        try:
            os.mkdir(f"{log}.died")
        except FileExistsError:
            return block
        os.kill(os.getpid(), 9)
    return block


def test_a_worker_killed_mid_fit_changes_no_draw(client, tmp_path):
    X, y = chunked([10_000] * 6, *simulate(60_000, 8, intercept=-3))
    calm = fit(X, y)
    # It dies in the last pass, which fetches the rows that the samplers read.
    call, log = 6 * calm.diagnostics_.n_passes - 2, tmp_path / "log"
    before = set(client.run(os.getpid).values())
    found = fit(X.map_blocks(fatal_on_call, log, call, meta=np.empty((0, 0))), y)
    client.wait_for_workers(2)
    assert len(set(client.run(os.getpid).values()) - before) == 1
    np.testing.assert_array_equal(draws_of(found), draws_of(calm))


@pytest.mark.parametrize("sampler", ["hmc", "zigzag"])
@pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler")
def test_draws_depend_on_neither_threads_nor_scheduler(client, monkeypatch, sampler):
    monkeypatch.setattr(feed, "MAX_FETCHED", 0)
    monkeypatch.setattr(feed, "LEAST_BATCH", 500)
    data = chunked([1000, 2000], *simulate(3000, 5))
    first = fit(*data, sampler=sampler, n_jobs=2, n_draws=200)
    with dask.config.set(scheduler="synchronous"):
        second = fit(*data, sampler=sampler, n_jobs=1, n_draws=200)
    assert first.diagnostics_.n_passes > 6
    np.testing.assert_array_equal(draws_of(first), draws_of(second))


@pytest.mark.parametrize("name", STREAMED)
@pytest.mark.parametrize(
    ("where", "message"),
    [(0, "block 2 .* 'x1' of X contains NaN"), (1, "block 2 .* y contains NaN")],
)
def test_nan_in_a_late_block(client, name, where, message):
    data = [a.astype(float) for a in MODELS[name].simulate(300, 2)]
    data[where].flat[-1] = np.nan
    model = MODELS[name].estimator()
    with pytest.raises(ValueError, match=message):
        model.fit(*chunked([100] * 3, *data))
    assert not hasattr(model, "n_features_in_")


def changing(block, log, call, fault):
    logged(block, log)
    if os.path.getsize(log) < call:
        return block
    if fault == "fails":
        raise OSError("The disk is gone.")
    return 2 * block


@pytest.mark.parametrize("sampler", ["hmc", "zigzag"])
@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [("fails", OSError, "disk is gone"), ("changes", ValueError, "data changed")],
)
def test_a_fault_while_sampling(monkeypatch, tmp_path, sampler, fault, error, message):
    monkeypatch.setattr(feed, "MAX_FETCHED", 0)
    monkeypatch.setattr(feed, "LEAST_BATCH", 500)
    X, y = chunked([3000], *simulate(3000, 5))
    X = X.map_blocks(changing, tmp_path / "log", 8, fault, meta=np.empty((0, 0)))
    with pytest.raises(error, match=message):
        fit(X, y, sampler=sampler)


def test_too_many_heavy_rows_are_refused_after_two_passes(monkeypatch, tmp_path):
    for module in (_stores._base, _routes):
        monkeypatch.setattr(module, "MAX_HELD", 200_000)
    X, y = chunked([30_000], *simulate(30_000, 150))
    X = X.map_blocks(logged, tmp_path / "log", meta=np.empty((0, 0)))
    with pytest.raises(ValueError, match="Subsampling cannot pay"):
        fit(X, y)
    assert (tmp_path / "log").read_text() == "xx"


@pytest.mark.parametrize(
    "model",
    [
        skmcmc.BayesianRobustRegression(),
        BayesianLogisticRegression(subsample=False),
        BayesianLogisticRegression("nuts"),
        BayesianLogisticRegression(prior=Horseshoe()),
        BayesianLogisticRegression(group_columns=[0]),
    ],
    ids=str,
)
def test_what_needs_every_row_gets_them_or_is_refused(model):
    X, y = simulate(100, 3)
    X[:, 0] = X[:, 0].round()
    model.set_params(random_state=0)
    found = stacked(model.fit(*chunked(uneven(100), X, y)))
    np.testing.assert_array_equal(found, stacked(model.fit(X, y)))
    with pytest.raises(ValueError, match="needs every row"):
        model.fit(
            da.zeros((10**9, 3), chunks=(10**7, 3)), da.zeros(10**9, chunks=10**7)
        )


@pytest.mark.parametrize("name", ["logistic", "linear"])
def test_a_mapped_file_is_streamed_and_not_written_to(tmp_path, name):
    X, y = MODELS[name].simulate(50_000, 2)
    np.save(tmp_path / "X.npy", np.tile(X.astype(np.float32), (120, 1)))
    np.save(tmp_path / "y.npy", np.tile(y, 120))
    before = digests(tmp_path)
    mapped = [np.load(tmp_path / f"{name}.npy", mmap_mode="r+") for name in "Xy"]
    tracemalloc.start()
    found = MODELS[name].estimator(n_jobs=2).fit(*mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(mapped[1])
    assert agree(found, MODELS[name].estimator(random_state=1).fit(X, y, 120))
    assert digests(tmp_path) == before


# Forms of the data


def frames(X, y, n_partitions=3):
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    frame = dd.from_pandas(frame, n_partitions)
    return frame.drop(columns="y"), frame["y"]


FORMS = {
    "frames": frames,
    "y in memory": lambda X, y: (frames(X, y)[0], y.tolist()),
    "other partitions": lambda X, y: (frames(X, y)[0], frames(X, y, 2)[1]),
    "other chunks": lambda X, y: (da.from_array(X, (100, 1)), da.from_array(y, 77)),
    "unknown chunks": lambda X, y: [part.values for part in frames(X, y)],
    "array and series": lambda X, y: (da.from_array(X, 100), frames(X, y)[1]),
    "text labels": lambda X, y: frames(X, np.array(["no", "yes"])[y]),
    "sparse blocks": lambda X, y: (
        da.from_array(X, 100).map_blocks(sparse.csr_array),
        y,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_same_draws(form):
    X, y = simulate(300, 2)
    expected = fit(*chunked([100] * 3, X, y))
    np.testing.assert_allclose(draws_of(fit(*FORMS[form](X, y))), draws_of(expected))


def test_arrays_that_dask_has_moved_are_aligned(client):
    values = [np.ones(size) for size in (3, 1000, 100_000)]
    call = _dask._shared(lambda: [array.flags.aligned for array in values])
    assert all(call().compute())
    moved = np.frombuffer(bytes(25), offset=1)
    design = Design(moved[:, None], moved, None, moved)
    assert all(part.flags.aligned for part in (design.X, design.y, design.weight))


def test_outcomes_in_memory_stay_on_the_cluster_between_passes(client):
    X, y = simulate(300, 2)
    expected = fit(*chunked([100] * 3, X, y))
    found = fit(da.from_array(X, 100), y)
    np.testing.assert_array_equal(draws_of(found), draws_of(expected))


def test_a_shuffled_frame_keeps_each_outcome_with_its_row(client):
    X, y = simulate(20_000, 2)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y, "key": range(len(y))})
    frame = dd.from_pandas(frame, 4).shuffle("key")
    assert agree(fit(frame[["a", "b"]], frame["y"], random_state=1), fit(X, y))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y.compute()[1:]), "X has 300 rows, but y"),
        (lambda X, y: (X, y[y > 0]), "block . .* inconsistent numbers"),
        (lambda X, y: (X.assign(town="Ely"), y), "Column 'town' of X is not numeric"),
        (lambda X, y: (X[y > 1], y[y > 1]), "0 samples"),
        (lambda X, y: (X, y * 0), "only one class"),
        (lambda X, y: (X, X["x0"]), "continuous"),
        (lambda X, y: (X, y, y * 0), "Every sample_weight is zero"),
        (lambda X, y: (X, y, y - 1), "Negative values"),
        (lambda X, y: (X["x0"], y), "two dimensions"),
        (lambda X, y: (X, None), "requires y"),
    ],
)
def test_bad_data(change, message):
    with pytest.raises(ValueError, match=message):
        fit(*change(*frames(*simulate(300, 2))))


def test_a_standardised_offset_is_refused():
    X, y = simulate(300, 2)
    with pytest.raises(ValueError, match="has been standardised"):
        fit(
            *chunked([100] * 3, (X - X.mean(axis=0)) / X.std(axis=0), y),
            offset_column=0,
        )


@pytest.mark.parametrize("name", STREAMED)
def test_the_fit_is_stored_without_rows_and_knows_its_data(name):
    X, y = MODELS[name].simulate(500, 2)
    model = MODELS[name].estimator().fit(*chunked(uneven(500), X, y))
    assert b"dask" not in (stored := pickle.dumps(model))
    model = pickle.loads(stored)
    assert model.loo(*chunked([500], X, y)).elpd == model.loo(X, y).elpd
    for other in [(X + 0.01, y), (X, np.where(y == y[0], y[y != y[0]][0], y))]:
        with pytest.raises(ValueError, match="not the training data"):
            model.loo(*other)


# Prediction


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("Something was computed.")


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("form", ["array", "frame"])
def test_prediction_is_lazy(name, form):
    X, y = MODELS[name].simulate(60, 2)
    lazy, outcomes = chunked(uneven(60), X, y) if form == "array" else frames(X, y)
    X = lazy.compute()
    model = MODELS[name].estimator(n_draws=200).fit(X, y)
    some = {"n_samples": 7, "random_state": 0}
    calls = [
        lambda X, y: model.predict(X),
        lambda X, y: model.predict_interval(X, 0.8, "mean"),
        lambda X, y: model.sample_linear_predictor(X, **some),
        lambda X, y: model.sample_expected_outcome(X, **some),
        lambda X, y: model.log_likelihood(X, y, **some),
    ]
    if MODELS[name].n_classes:
        calls += [lambda X, y: model.predict_proba(X)]
        calls += [lambda X, y: model.decision_function(X)]
    else:
        calls += [lambda X, y: model.predict(X, return_std=True)[1]]
    expected = [call(X, y) for call in calls]
    with dask.config.set(scheduler=refuse_to_compute):
        found = [call(lazy, outcomes) for call in calls]
    assert model.score(lazy, outcomes) == pytest.approx(model.score(X, y))
    model.fit(X, y[::-1])
    for array, values in zip(found, expected, strict=True):
        assert isinstance(array, da.Array)
        np.testing.assert_allclose(array.compute(), values, atol=1e-12)


def test_lazy_simulation_shares_draws_between_blocks_but_not_noise(client):
    X, y = MODELS["linear"].simulate(8, 2)
    model = MODELS["linear"].estimator().fit(X, y)
    rows = da.concatenate([da.from_array(X[:1] * 1e9)] * 2 + [da.from_array(X)] * 2)
    found = skmcmc.sample_posterior_predictive(model, rows, 50).compute()
    np.testing.assert_allclose(found[:, 0], found[:, 1], atol=100)
    assert found[:, 0].std() > 1e7
    assert (found[:, 2:10] != found[:, 10:]).all()


def test_wrong_columns_are_refused_before_anything_is_computed():
    X, y = frames(*simulate(60, 2))
    with pytest.raises(ValueError, match="feature names should match"):
        fit(X, y).predict(X[["x1", "x0"]])


@pytest.mark.parametrize("form", ["numpy", "dask"])
def test_model_selection_on_joblibs_dask_backend(client, form):
    X, y = simulate(600, 3)
    model = BayesianLogisticRegression(prior=Normal(0, 1), random_state=0)
    data = (X, y) if form == "numpy" else (da.from_array(X, 300), y)

    def scorer(model, X, y):
        return {"score": model.score(X, y), "process": os.getpid()}

    search = GridSearchCV(model, {"prior__scale": [1e-4, 1.0]}, cv=2, n_jobs=-1)
    with joblib.parallel_config("dask", client=client):
        found = cross_validate(model, *data, cv=3, scoring=scorer, n_jobs=-1)
        search.fit(*data)
    assert set(found["test_process"]) <= set(client.run(os.getpid).values())
    expected = cross_validate(model, X, y, cv=3)["test_score"]
    np.testing.assert_allclose(found["test_score"], expected, atol=0.011)
    assert search.best_params_ == {"prior__scale": 1.0}
