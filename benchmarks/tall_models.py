"""Race scikit-learn's point estimates on tall data, beyond two classes.

Usage: tall_models.py [poisson] [linear] [flights] [mild] [softmax_default] [softmax].
Each posterior is checked against one that is worked out apart from this package.
"""

import sys

import interfaces
import numpy as np
import tasks
from measure import (
    CORES,
    PRIOR_SD,
    TALL_ESS,
    default_scales,
    fit,
    from_laplace,
    header,
    largest_gap,
    median_run,
    require_agreement,
    row,
)
from peer_models import MODELS, gamma, in_pymc, negative_binomial, ordinal, robust
from peers import near_gaussian, time_point_estimate
from scipy.special import softmax as probabilities
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.preprocessing import scale

import skmcmc


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def race(label, shape, peer, peer_data, data, rounds, **settings):
    """Print a row, less its last cell, and return the median run."""
    theirs, ours = {n: [] for n in ([1, CORES] if rounds > 1 else [CORES])}, []
    for seed in range(rounds):
        for n_threads, times in theirs.items():
            times.append(time_point_estimate(peer, n_threads, *peer_data))
        ours.append(fit(*data, min_ess=TALL_ESS, random_state=seed, **settings))
    seconds = min(map(np.median, theirs.values()))
    own = median_run(ours, "seconds")
    cells = (
        label,
        f"{shape[0]:,} × {shape[1]}",
        f"{seconds * 1000:,.0f}",
        f"{own.seconds * 1000:,.0f} ({own.label})",
        f"{own.ess:,.0f}",
        f"**{own.seconds / seconds:.2f}**",
    )
    return own, cells


def report(cells, run, peer, hessian):
    mode = np.r_[peer.intercept_, peer.coef_]
    mean, sd = from_laplace(run, mode, np.linalg.inv(hessian))
    row(*cells, f"means within {mean:.2f} sd, sds within {sd:.1%}")


def poisson():
    X, y, exposure = tasks.read("sets/fremtpl2", "exposure")
    X, exposure = scale(X, copy=False), exposure.astype(float)
    alpha = PRIOR_SD**-2 / exposure.sum()
    peer = PoissonRegressor(alpha=alpha, solver="newton-cholesky")
    run, cells = race(
        "Poisson, fremtpl2",
        X.shape,
        peer,
        (X, y / exposure, exposure),
        (np.c_[X, np.log(exposure)], y),
        5,
        kind=skmcmc.BayesianPoissonRegression,
        offset_column=-1,
    )
    mean = peer.set_params(tol=1e-10).fit(X, y / exposure, exposure).predict(X)
    design = with_ones(X)
    report(cells, run, peer, (design.T * (mean * exposure)) @ design)


def linear():
    X, _ = tasks.simulate(1_000_000, 20)
    rng = np.random.default_rng(1)
    y = X @ rng.standard_normal(20) / 5 + rng.standard_normal(len(X))
    peer, kind = LinearRegression(), skmcmc.BayesianLinearRegression
    run, cells = race("linear, simulated", X.shape, peer, (X, y), (X, y), 5, kind=kind)
    design = with_ones(X)
    report(cells, run, peer, design.T @ design / np.var(y - peer.predict(X)))


def with_own_parameters(outcome, source, X, y):
    """Print a row, and return its gap."""
    name, (kind, priors) = outcome.__name__.replace("_", " "), MODELS[outcome]
    label, peer = f"{name}, {source}", interfaces.nearest_peer(name)
    run, cells = race(label, X.shape, peer, (X, y), (X, y), 3, kind=kind, **priors)
    reference = near_gaussian(in_pymc(outcome, X, y))
    gap = largest_gap([run], reference)
    row(*cells, f"means and sds within {gap:.1f} s.e. (ESS {reference.ess:,.0f})")
    return gap


def flights():
    gaps = []
    for outcome in ordinal, robust, negative_binomial, gamma:
        X, y = interfaces.arrays(
            outcome.__name__.replace("_", " "), *interfaces.large()
        )
        y = y / y.mean() if outcome in (robust, gamma) else y
        gaps += [with_own_parameters(outcome, "flights", X, y)]
    require_agreement(gaps)


def mild():
    """Errors that are nearly normal, and counts that are nearly Poisson."""
    X, _ = tasks.simulate(300_000, 20)
    rng = np.random.default_rng(1)
    eta = X @ rng.standard_normal(20) / 10
    y = eta + rng.standard_t(50, len(X))
    counts = rng.poisson(3 * np.exp(eta) * rng.gamma(50, 1 / 50, len(X)))
    require_agreement(
        [
            with_own_parameters(robust, "simulated with df 50", X, y),
            with_own_parameters(negative_binomial, "simulated with size 50", X, counts),
        ]
    )


def softmax(is_default=False):
    X, y = tasks.read("sets/covertype")
    if is_default:  # the units in which the default prior is N(0, PRIOR_SD^2)
        X = (X - X.mean(axis=0)) * default_scales(X) / 2**0.5 / PRIOR_SD
    else:
        X = scale(X, copy=False)
    peer = LogisticRegression(alpha=PRIOR_SD**-2, solver="newton-cholesky")
    label = "softmax, covertype" + ", default prior" * is_default
    settings = dict.fromkeys(["prior", "intercept_prior"] * is_default)
    run, cells = race(label, X.shape, peer, (X, y), (X, y), 1, **settings)
    # Empty cells of class by soil type make this posterior far from Gaussian.
    rows = X[::50]
    draws = run.draws[:, :, ::20].reshape(7, X.shape[1] + 1, -1)
    mean = probabilities(with_ones(rows) @ draws, axis=0).mean(axis=2).T
    gap = np.abs(mean - peer.predict_proba(rows)).max(axis=1)
    row(*cells, f"probabilities within {np.quantile(gap, 0.99):.3f} on 99% of rows")


def softmax_default():
    softmax(is_default=True)


if __name__ == "__main__":
    header(
        *("task", "shape", "scikit-learn, ms", "fit, ms", "least ESS", "ratio"),
        "agreement",
    )
    for task in (poisson, linear, flights, mild, softmax_default, softmax):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            task()
