"""The selection priors on 200 rows and 2,000 columns, of which 10 matter.

Usage: selection.py {race,zigzag,agreement} {linear,logistic}.
A rate is the least bulk or tail ESS, over the coefficients, the intercept, sigma and
the global scale, for each second of CPU time on one core.
"""

import sys
import time

import numpy as np
import nutpie
import pymc as pm
from measure import (
    STATISTICS,
    Run,
    disagreement,
    header,
    median_run,
    require_agreement,
    row,
)
from scipy.special import expit
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import skmcmc
from skmcmc.priors import Exponential, Horseshoe, Normal, SpikeSlab

N_RELEVANT, SLAB = 5, 2.0
KINDS = {
    "linear": skmcmc.BayesianLinearRegression,
    "logistic": skmcmc.BayesianLogisticRegression,
}


def simulate(name, n=200, d=2000, n_effects=10):
    rng = np.random.default_rng(0)
    X = scale(rng.standard_normal((n, d)))
    effects = np.linspace(0.5, 2, n_effects) * (-1) ** np.arange(n_effects)
    eta = X[:, :n_effects] @ effects
    if name == "linear":
        return X, eta + rng.standard_normal(n)
    return X, (rng.random(n) < expit(eta)).astype(int)


def stacked(posterior):
    names = ("intercept", "coef", "sigma", "coef_scale")
    parts = [np.atleast_3d(posterior[name]) for name in names if name in posterior]
    return np.dstack(parts).transpose(2, 0, 1)


def compile_horseshoe(name, X, y):
    """The non-centred form."""
    n, d = X.shape
    with pm.Model() as model:
        sigma = pm.Exponential("sigma", 1) if name == "linear" else 2
        tau = pm.HalfCauchy("tau", 1) * sigma * N_RELEVANT / (d - N_RELEVANT) / n**0.5
        local = pm.Deterministic("coef_scale", tau) * pm.HalfCauchy("local", 1, shape=d)
        sd = local / pm.math.sqrt(1 + (local / SLAB) ** 2)
        coef = pm.Deterministic("coef", sd * pm.Normal("z", shape=d))
        eta = pm.Normal("intercept", 0, 2.5) + pm.math.dot(X, coef)
        if name == "linear":
            pm.Normal("y", eta, sigma, observed=y)
        else:
            pm.Bernoulli("y", logit_p=eta, observed=y)
    return nutpie.compile_pymc_model(model)


def nuts_chain(compiled, seed, n_draws, **settings):
    """Draws, seconds, those less the warm-up's share of the steps, and divergences."""
    start = time.process_time()
    with threadpool_limits(1):
        trace = nutpie.sample(
            compiled,
            chains=1,
            draws=n_draws,
            seed=seed,
            progress_bar=False,
            **settings,
        )
    seconds = time.process_time() - start
    kept = int(trace.sample_stats["n_steps"].sum())
    warm = int(trace.warmup_sample_stats["n_steps"].sum())
    divergences = int(trace.sample_stats["diverging"].sum())
    after = seconds * kept / (kept + warm)
    return stacked(trace.posterior), seconds, after, divergences


def ours(name, X, y, kind=Horseshoe, seed=0, **settings):
    """A whole call to `fit`, with its warm-up and diagnostics."""
    if name == "linear":
        settings["sigma_prior"] = Exponential(1)
    model = KINDS[name](
        prior=kind(N_RELEVANT, SLAB),
        intercept_prior=Normal(0, 2.5),
        n_jobs=1,
        random_state=seed,
        **settings,
    )
    start = time.process_time()
    model.fit(X, y)
    label = "converged" if model.diagnostics_.converged else "NOT CONVERGED"
    return Run(time.process_time() - start, stacked(model.posterior_), label)


def theirs(compiled, n_draws, target_accept):
    chains = [
        nuts_chain(compiled, seed, n_draws, target_accept=target_accept)
        for seed in range(1, 5)
    ]
    draws, seconds, after, divergences = zip(*chains, strict=True)
    label = f"{sum(divergences)} divergences; {sum(after):.0f} s after the warm-up"
    return Run(sum(seconds), np.hstack(draws), label)


def report(label, run):
    row(label, f"{run.seconds:.1f}", f"{run.ess:,.0f}", f"{run.rate:.1f}", run.label)
    return run


def compare(own, peer):
    found = {of: disagreement(own, peer, of) for of in STATISTICS}
    shown = ", ".join(f"{of} {gap:.1f}" for of, gap in found.items())
    print(f"\nThe largest gaps, in standard errors: {shown}.")
    require_agreement(found.values())


def race(name):
    X, y = simulate(name)
    own, _ = (
        report(kind.__name__, median_run([ours(name, X, y, kind, k) for k in range(3)]))
        for kind in (Horseshoe, SpikeSlab)
    )
    compiled = compile_horseshoe(name, X, y)
    for n_draws, accept in (1000, 0.8), (1000, 0.95), (5000, 0.95):
        peer = report(f"nutpie {n_draws}, {accept}", theirs(compiled, n_draws, accept))
    compare(own, peer)


def zigzag(name):
    report("SpikeSlab", ours(name, *simulate(name), SpikeSlab, sampler="zigzag"))


def agreement(name):
    X, y = simulate(name, 60, 30, 4)
    own = report("Horseshoe", ours(name, X, y, n_draws=20_000))
    peer = report("nutpie", theirs(compile_horseshoe(name, X, y), 10_000, 0.995))
    compare(own, peer)


if __name__ == "__main__":
    header("run", "seconds", "least ESS", "ESS/s", "")
    {job.__name__: job for job in (race, zigzag, agreement)}[sys.argv[1]](sys.argv[2])
