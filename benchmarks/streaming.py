"""Rows that are not in memory, on two worker processes, against dask-glm.

Usage: streaming.py [ROWS]. The rows, 20 float32 columns, are written to a temporary
folder: 4 GB for the default of 50,000,000.
"""

import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from dask_glm import algorithms
from dask_glm.families import Logistic
from distributed import Client
from measure import CORES, TALL_ESS, fit, header, median_run, row, timed
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit

from skmcmc import BayesianLinearRegression

BLOCK, D, ROUNDS = 500_000, 20, 3

# dask-glm passes an argument that SciPy has dropped.
algorithms.fmin_l_bfgs_b = lambda *given, iprint, **more: fmin_l_bfgs_b(*given, **more)


def write_block(folder, number):
    truth = np.random.default_rng(0).standard_normal(D) / D**0.5
    rng = np.random.default_rng([1, number])
    X = rng.standard_normal((BLOCK, D), np.float32)
    X[:, 1:] += X[:, :-1] / 2
    np.save(folder / f"X{number}", X)
    np.save(folder / f"y{number}", rng.random(BLOCK) < expit(X @ truth - 1))


def read(folder, n_blocks):
    def stack(name, shape, dtype):
        files = [folder / f"{name}{k}.npy" for k in range(n_blocks)]
        return da.concatenate(
            [da.from_delayed(dask.delayed(np.load)(f), shape, dtype) for f in files]
        )

    return stack("X", (BLOCK, D), np.float32), stack("y", (BLOCK,), bool)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def sent(dask_worker):
    return dask_worker.transfer_outgoing_bytes_total


@contextmanager
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=CORES, threads_per_worker=1, **settings) as client:
        client.run(lambda: bool(__import__("skmcmc") and __import__("dask_glm.utils")))
        yield client


def report(label, seconds, client, passes="", ess="", gap="", rounds=1):
    moved = sum(client.run(sent).values()) / rounds
    most = max(peak(), *client.run(peak).values())
    row(
        label,
        f"{seconds:.1f}",
        passes,
        f"{moved / 1e6:,.0f}",
        f"{most / 1e6:,.0f}",
        ess,
        gap,
    )


def ours(label, X, y, **settings):
    with cluster() as client:
        runs = [
            fit(X, y, min_ess=TALL_ESS, random_state=seed, **settings)
            for seed in range(ROUNDS)
        ]
        run = median_run(runs, "seconds")
        report(label, run.seconds, client, run.passes, f"{run.ess:,.0f}", rounds=ROUNDS)
    return run


def gradient_passes(X, y):
    start, point = time.perf_counter(), np.zeros(D, np.float32)
    for _ in range(10):
        point -= (X.T @ (da.map_blocks(expit, X @ point) - y)).compute() / len(X)
    return time.perf_counter() - start


def main(folder, n_blocks):
    dask.compute(*(dask.delayed(write_block)(folder, k) for k in range(n_blocks)))
    X, y = read(folder, n_blocks)
    header(
        *("fit", "seconds", "passes", "MB moved", "largest process, MB", "least ESS"),
        "gap to the posterior mean, sd",
    )
    run = ours("skmcmc, logistic", X, y)
    ours("skmcmc, linear", X, y, kind=BayesianLinearRegression)
    mean, sd = run.draws.mean(axis=(1, 2)), run.draws.std(axis=(1, 2))
    with cluster() as client:
        report("10 gradient passes", gradient_passes(X, y), client, "10")
    ones = da.ones((len(X), 1), chunks=(BLOCK, 1), dtype=np.float32)
    design = da.hstack([ones, X]).rechunk({1: -1})
    for solver in (algorithms.lbfgs, algorithms.newton):
        with cluster() as client:
            seconds, found = timed(
                solver, design, y.astype(np.float32), family=Logistic, normalize=False
            )
            gap = np.abs((np.asarray(found) - mean) / sd).max()
            report(f"dask-glm, {solver.__name__}", seconds, client, gap=f"{gap:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), int(sys.argv[1] if sys.argv[1:] else 50_000_000) // BLOCK)
