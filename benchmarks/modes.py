"""How often the robust model misses its main mode, on data made to have several.

Usage: modes.py [n_problems]. The reference is the best of many random starts of EM,
which is written here apart from the package.
"""

import sys
import warnings
from collections import Counter

import numpy as np
from joblib import Parallel, delayed
from measure import CORES, header, row
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from skmcmc import BayesianRobustRegression
from skmcmc.priors import Exponential, Normal

FLAWS = "far in X", "shifted", "a second plane", "a split level", "far in X and shifted"
WORSE = 10  # in log likelihood; the priors are too wide to explain that


def contaminated(flaw, rng):
    n, d = rng.choice([100, 2000, 20_000]), rng.integers(1, 8)
    X, coef = rng.standard_normal((n, d)), rng.standard_normal(d) * rng.choice([1, 5])
    if flaw == "a split level":
        X[:, 0] = rng.random(n) < rng.choice([0.002, 0.02, 0.1, 0.3])
    y = X @ coef + rng.standard_t(rng.choice([2, 30]), n)
    bad = rng.random(n) < rng.choice([0.003, 0.02, 0.1, 0.25, 0.45])
    match flaw:
        case "far in X":
            X[bad, 0] = rng.choice([5, 30, 1000])
        case "shifted":
            y[bad] += rng.choice([8, 100])
        case "a second plane":
            noise = rng.choice([0.01, 1]) * rng.standard_normal(bad.sum())
            y[bad] = noise - X[bad] @ coef
        case "a split level":
            is_split = rng.random(n) < rng.choice([0.3, 0.45, 0.5])
            y += X[:, 0] * is_split * rng.choice([6, 30, 300])
        case "far in X and shifted":
            X[bad, -1] += rng.choice([6, 20])
            y[bad] -= 10
    return X, y


def climb(X, y, errors, df):
    """The log likelihood that EM reaches from these errors."""
    sigma = np.quantile(np.abs(errors), 0.25)
    for _ in range(30):
        weight = (df + 1) / (df + (errors / sigma) ** 2)
        errors = y - X @ np.linalg.lstsq((X.T * weight) @ X, X.T @ (weight * y))[0]
        sigma = np.sqrt(weight @ errors**2 / weight.sum())
    return stats.t.logpdf(errors, df, scale=sigma).sum()


def reference(X, y, rng):
    """From planes through a few rows, which favour those of high leverage."""
    X = np.c_[np.ones(len(y)), X]
    leverage = np.sum(X * np.linalg.pinv(X).T, axis=1)
    starts = []
    for chances in [None, leverage / leverage.sum()] * 100:
        rows = rng.choice(len(y), X.shape[1], replace=False, p=chances)
        starts += [y - X @ np.linalg.lstsq(X[rows], y[rows])[0]]
    starts.sort(key=lambda errors: np.median(np.abs(errors[:2000])))
    chosen = starts[:4] + starts[4:100:16]
    return max(climb(X, y, errors, df) for errors in chosen for df in (1, 2.5))


def outcome(seed):
    rng, flaw = np.random.default_rng(seed), FLAWS[seed % len(FLAWS)]
    X, y = contaminated(flaw, rng)
    wide = dict.fromkeys(["prior", "intercept_prior"], Normal(0, 1000))
    model = BayesianRobustRegression(
        **wide, sigma_prior=Exponential(0.01), random_state=0, n_jobs=1
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    if not model.diagnostics_.converged:
        return flaw, "warned"
    found = model.log_likelihood(X, y, n_samples=100, random_state=0).sum(axis=1).max()
    return flaw, "missed" if found < reference(X, y, rng) - WORSE else "found"


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1000)
    counts = Counter(Parallel(CORES)(map(delayed(outcome), seeds)))
    header("the outliers", *(results := ("found", "warned", "missed")))
    for flaw in FLAWS:
        row(flaw, *(str(counts[flaw, result]) for result in results))
