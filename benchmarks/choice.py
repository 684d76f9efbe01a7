"""How far "auto" falls short of the best explicit sampler and subsampling.

Usage: choice.py [TASK ...]. A choice that takes three times as long as "auto" is
interrupted.
"""

import signal
import sys
import warnings

import tasks
from measure import fit, header, median_run, row
from sklearn.preprocessing import scale

from skmcmc.samplers import SAMPLERS

CHOICES = [
    {"sampler": sampler, "subsample": subsample}
    for sampler, kind in SAMPLERS.items()
    for subsample in ([False] if sampler == "nuts" else [False, True])
    if not kind.biased
]
SETS = [name for name in tasks.SMALL + tasks.TALL if not name[0].isdigit()]
SWEEP = {
    f"{n}x{d}, correlation {correlation}, event rate {rate}": (n, d, correlation, rate)
    for n, d, correlation, rate in [
        (100, 5, 0, 0.5),
        (100, 50, 0.9, 0.5),
        (1000, 5, 0.99, 0.01),
        (1000, 50, 0, 0.1),
        (3000, 15, 0.5, 0.5),
        (10_000, 5, 0, 0.001),
        (10_000, 20, 0.9, 0.5),
        (10_000, 50, 0.5, 0.01),
        (30_000, 50, 0, 0.5),
        (100_000, 5, 0.5, 0.0001),
        (100_000, 20, 0.99, 0.001),
        (100_000, 100, 0.5, 0.5),
        (1_000_000, 5, 0.9, 0.01),
        (1_000_000, 10, 0.5, 0.0001),
    ]
}


def give_up(*_):
    raise TimeoutError


def attempt(X, y, patience, **settings):
    signal.setitimer(signal.ITIMER_REAL, patience)
    try:
        return fit(X, y, **settings)
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def compare(name):
    if name in SWEEP:
        X, y = tasks.simulate(*SWEEP[name])
        X = scale(X, copy=False)
    else:
        X, y = tasks.load(name)
    first = fit(X, y, random_state=0)
    patience = 3 * first.seconds + 0.05
    tried = [(attempt(X, y, patience, random_state=0, **c), c) for c in CHOICES]
    rivals = [choice for run, choice in tried if run and run.rate > first.rate / 2]
    turns = [
        [fit(X, y, random_state=seed, **choice) for choice in [{}, *rivals]]
        for seed in range(1, 6)
    ]
    auto, *explicit = map(median_run, zip(*turns, strict=True))
    best = max(explicit, key=lambda run: run.rate, default=auto)
    row(
        name,
        auto.label,
        f"{auto.rate:,.0f}",
        best.label,
        f"{best.rate / auto.rate:.2f}",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    header("task", "auto", "ESS/s", "best explicit choice", "its advantage")
    for name in sys.argv[1:] or [*SETS, "endometrial", *SWEEP]:
        compare(name)
