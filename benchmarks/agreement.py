"""Subsampled against full-data posteriors, on tall data with rare columns.

Usage: agreement.py [SET or MODEL ...]. A set is fitted by the logistic model, and a
model to the flights.
"""

import sys

import interfaces
import tasks
from generated import MODELS
from measure import STATISTICS, TALL_ESS, disagreement, fit, header, row

TASKS = "adult", "covertype", "ordinal", "robust", "negative binomial", "gamma"


def load(name):
    if name not in MODELS:
        return *tasks.load(name), {}
    kind = type(MODELS[name].estimator())
    defaults = {k: v for k, v in kind().get_params().items() if k.endswith("prior")}
    X, y = interfaces.arrays(name, *interfaces.large())
    return X, y, {"kind": kind, **defaults}


if __name__ == "__main__":
    header(
        "task", "full data, s", "subsampled, s", *(f"gap in {s}" for s in STATISTICS)
    )
    for name in sys.argv[1:] or TASKS:
        X, y, settings = load(name)
        runs = []
        for seed, subsample in enumerate([False, True]):
            settings |= {"subsample": subsample, "random_state": seed}
            runs += [fit(X, y, **settings | {"min_ess": TALL_ESS})]
        row(
            name,
            *(f"{run.seconds:.1f}" for run in runs),
            *(f"{disagreement(*runs, statistic):.1f}" for statistic in STATISTICS),
        )
