"""The other contestants, each at its best."""

import time
from functools import partial
from itertools import product

import numpy as np
import nutpie
import pymc as pm
from measure import CORES, PRIOR_SD, Run, timed
from numpy.random import default_rng
from pymc.blocking import DictToArrayBijection
from scipy.optimize import approx_fprime, minimize
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits


def nutpie_variants(X, y):
    """Functions from a seed to a Run. Warm-up is timed, and compilation is not."""
    design = np.column_stack([np.ones(len(X)), X])
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, PRIOR_SD, shape=design.shape[1])
        pm.Bernoulli("y", logit_p=pm.math.dot(design, beta), observed=y)
    return nutpie_variants_for(model)


def nutpie_variants_for(model, names=None, adaptations=("diag", "low_rank")):
    """The same for any PyMC model. Its parameters are `names`, or else all that it
    made, in order."""
    names = names or [part.name for part in model.free_RVs]
    compiled = nutpie.compile_pymc_model(model)

    def run(adaptation, exact, seed):
        with threadpool_limits(1):  # the chains already use every core
            seconds, trace = timed(
                nutpie.sample,
                compiled,
                chains=4,
                draws=1000,
                cores=CORES,
                seed=seed + 1,
                adaptation=adaptation,
                exact_normal_trajectory=exact,
                save_warmup=False,
                progress_bar=False,
            )
        parts = [trace.posterior[name].to_numpy() for name in names]
        draws = np.dstack([part.reshape(4, 1000, -1) for part in parts])
        draws = draws.transpose(2, 0, 1)
        return Run(seconds, draws, adaptation + ", exact normal" * exact)

    return [partial(run, *both) for both in product(adaptations, [False, True])]


def near_gaussian(model, n_draws=1000):
    """Draws for a PyMC model on data too tall for NUTS, by Metropolis's method with
    independent proposals from the Gaussian at the mode."""
    start, rng = DictToArrayBijection.map(model.initial_point()), default_rng(0)
    logp, slope = (
        DictToArrayBijection.mapf(function, model.initial_point())
        for function in (model.compile_logp(), model.compile_dlogp())
    )

    def potential(x):
        return -logp(start._replace(data=x))

    def gradient(x):
        return -slope(start._replace(data=x))

    def hessian(x):
        half = approx_fprime(x, gradient, 1e-6) / 2
        return half + half.T

    mode = minimize(potential, start.data, (), "trust-exact", gradient, hessian).x
    z = rng.standard_normal((4 * n_draws, len(mode)))
    points = mode + z @ np.linalg.cholesky(np.linalg.inv(hessian(mode))).T
    excess = np.array([potential(x) for x in points]) - np.square(z).sum(axis=1) / 2
    for k in range(1, len(points)):
        if excess[k] - excess[k - 1] > rng.exponential():
            points[k], excess[k] = points[k - 1], excess[k - 1]
    values = model.compile_fn(
        model.replace_rvs_by_values(model.free_RVs), inputs=model.value_vars
    )
    values = DictToArrayBijection.mapf(values, model.initial_point())
    draws = np.array([np.hstack(values(start._replace(data=x))) for x in points])
    return Run(np.inf, draws.T.reshape(len(mode), 4, n_draws), "Metropolis")


def time_point_estimate(model, n_threads, *data):
    with threadpool_limits(n_threads):
        seconds, _ = timed(model.fit, *data)
    time.sleep(0.3)  # its idle threads spin for a while, and would slow the next run
    return seconds


def sklearn_variants(X, y):
    """Functions that time a point estimate, by label."""

    def run(solver, n_threads):
        model = LogisticRegression(alpha=PRIOR_SD**-2, solver=solver, max_iter=10_000)
        return time_point_estimate(model, n_threads, X, y)

    return {
        f"{solver}, {n_threads} thread{'s' * (n_threads > 1)}": partial(
            run, solver, n_threads
        )
        for solver, n_threads in product(["lbfgs", "newton-cholesky"], [1, CORES])
    }
