"""The data sets that the benchmarks run on."""

import os
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

SMALL = [
    "pima",
    "breast_cancer",
    "german",
    "wells",
    "sonar",
    "spambase",
    "musk",
    "10000x100",
]
TALL = ["1000000x20", "fremtpl2", "covertype", "adult", "eeg"]
SHARED_SMALL = ["pima", "german", "wells", "sonar", "spambase", "musk"]
# Where the race also times each piecewise deterministic sampler.
ALSO = {
    "zigzag": ["pima", "breast_cancer", "german", "wells", "1000000x20", "fremtpl2"],
    "bps": SHARED_SMALL,
    "boomerang": SHARED_SMALL,
}


def simulate(n, d, correlation=0.5, event_rate=0.5, seed=0):
    """Gaussian columns, neighbours correlated, and logits with a spread of 1.5."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    for block in np.array_split(X, n // 10_000 + 1):
        for j in range(1, d):
            block[:, j] *= np.sqrt(1 - correlation**2)
            block[:, j] += correlation * block[:, j - 1]
    logits = X @ rng.standard_normal(d)
    score = logits * (1.5 / logits.std()) + rng.logistic(size=n)
    return X, (score > np.quantile(score, 1 - event_rate)).astype(np.int64)


def read(name, *more):
    """X, y and any other arrays of one file in the data folder."""
    with np.load(Path(os.environ["SKMCMC_DATA"], f"{name}.npz")) as data:
        X = np.ascontiguousarray(data["X"], dtype=np.float64)
        return X, data["y"], *(data[key] for key in more)


def load_raw(name):
    """A two-class task in its own units; `ROWSxCOLUMNS` is simulated."""
    if name == "breast_cancer":
        return load_breast_cancer(return_X_y=True)
    if name[0].isdigit():
        return simulate(*map(int, name.split("x")))
    X, y = read(f"sets/{name}")
    event = y == 2 if name == "covertype" else y > 0
    return X, event.astype(np.int64)


def load(name):
    """A task with standardised columns, as every contestant gets it."""
    X, y = load_raw(name)
    return scale(X, copy=False), y
