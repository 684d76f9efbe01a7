"""Prediction against scikit-learn's, and the cost of importing.

Name some of `simulated`, `real` and `importing` to run only those.
"""

import copy
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
from measure import CORES, header, row, timed
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.preprocessing import scale
from tasks import load_raw

import skmcmc

N_ROWS, N_COLUMNS, N_FITTED = 10**6, 20, 10**4
RNG = np.random.default_rng(0)


def cut(eta, *cutpoints):
    return np.digitize(eta + RNG.logistic(size=len(eta)), cutpoints)


def gamma(eta):
    return RNG.gamma(2, np.exp(eta / 2) / 2)


# A model's class, scikit-learn's nearest, and outcomes from a linear predictor.
MODELS = {
    "logistic": ("Logistic", LogisticRegression, lambda eta: cut(eta, 0)),
    "probit": ("Probit", LogisticRegression, lambda eta: cut(eta, 0)),
    "softmax, 3 classes": ("Logistic", LogisticRegression, lambda eta: cut(eta, -1, 1)),
    "ordinal, 4 classes": ("Ordinal", LogisticRegression, lambda e: cut(e, -1, 0, 1)),
    "linear": ("Linear", LinearRegression, RNG.normal),
    "robust": ("Robust", LinearRegression, lambda e: e + RNG.standard_t(4, len(e))),
    "Poisson": ("Poisson", PoissonRegressor, lambda eta: RNG.poisson(np.exp(eta / 2))),
    "negative binomial": (
        "NegativeBinomial",
        PoissonRegressor,
        lambda eta: RNG.poisson(gamma(eta)),
    ),
    "Gamma": ("Gamma", PoissonRegressor, gamma),
}


def problem(name, n_rows):
    kind, peer, outcomes = MODELS[name]
    X = RNG.standard_normal((n_rows, N_COLUMNS))
    model = getattr(skmcmc, f"Bayesian{kind}Regression")(n_jobs=CORES, random_state=0)
    return model, peer(), X, outcomes(X.sum(axis=1) / np.sqrt(N_COLUMNS))


def means(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def paired(model, peer, X, repeats):
    """Median seconds of each, taking turns."""
    times = [[timed(means, m, X)[0] for m in (model, peer)] for _ in range(repeats)]
    return np.median(times, axis=0)


def race_header():
    header(
        "model",
        "one row (µs)",
        "× scikit-learn",
        "all rows (s)",
        "× scikit-learn",
        "first call, × scikit-learn",
        "extra MB",
        "largest error",
    )


def race(name, model, peer, X):
    one, peer_one = paired(model, peer, X[:1], 501)
    first = np.median([timed(means, copy.deepcopy(model), X)[0] for _ in range(3)])
    every, peer_every = paired(model, peer, X, 7)
    tracemalloc.start()
    result = means(copy.deepcopy(model), X)
    extra = tracemalloc.get_traced_memory()[1] - result.nbytes
    tracemalloc.stop()
    # Calls this small always average over the draws.
    some = np.array_split(np.arange(0, len(X), len(X) // 5000), 10)
    exact = np.concatenate([means(model, X[rows]) for rows in some])
    error = np.abs(result[np.concatenate(some)] - exact) / np.maximum(np.abs(exact), 1)
    row(
        name,
        f"{1e6 * one:.0f}",
        f"{one / peer_one:.1f}",
        f"{every:.2f}",
        f"{every / peer_every:.1f}",
        f"{first / peer_every:.1f}",
        f"{extra / 1e6:.0f}",
        f"{error.max():.0e}",
    )


def simulated():
    """Weights give a quick fit the narrow posterior of a million rows."""
    race_header()
    for name in MODELS:
        model, peer, X, y = problem(name, N_ROWS)
        data = X[:N_FITTED], y[:N_FITTED]
        race(name, model.fit(*data, N_ROWS // N_FITTED), peer.fit(*data), X)


def real():
    race_header()
    model = skmcmc.BayesianLogisticRegression(n_jobs=CORES, random_state=0)
    for task in "1000000x20", "1000000x100", "covertype", "fremtpl2":
        X, y = load_raw(task)
        peer = LogisticRegression().fit(scale(X[::100]), y[::100])
        race(f"logistic, {task}", model.fit(X, y), peer, X)
    with np.load(Path(os.environ["SKMCMC_DATA"], "sets", "fremtpl2.npz")) as data:
        X, y = np.column_stack([X, np.log(data["exposure"])]), data["y"]
    model = skmcmc.BayesianPoissonRegression(offset_column=X.shape[1] - 1, n_jobs=CORES)
    peer = PoissonRegressor(solver="newton-cholesky").fit(X[::100], y[::100])
    race("Poisson, fremtpl2", model.fit(X, y), peer, X)


def importing():
    code = (
        "import time, sklearn.linear_model; start = time.perf_counter(); "
        "import skmcmc; print(time.perf_counter() - start)"
    )
    command = [sys.executable, "-P", "-c", code]
    seconds = np.median([float(subprocess.check_output(command)) for _ in range(9)])
    print(f"\nimport skmcmc adds {1000 * seconds:.0f} ms to sklearn.linear_model.")


if __name__ == "__main__":
    parts = {f.__name__: f for f in (simulated, real, importing)}
    for part in sys.argv[1:] or parts:
        parts[part]()
