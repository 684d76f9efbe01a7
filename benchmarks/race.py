"""Race nutpie on the small tasks and scikit-learn on the tall ones.

Usage: race.py [TASK ...]. Contestants take turns, so that a machine whose speed
drifts treats them alike, and each figure is from the median run.
"""

import sys

import numpy as np
import tasks
from measure import (
    TALL_ESS,
    fit,
    geometric_mean,
    header,
    largest_gap,
    median_run,
    require_agreement,
    row,
)
from peers import nutpie_variants, sklearn_variants

ROUNDS = 3
FITS_PER_ROUND = 3


def samplers_for(name):
    return ["auto", *(sampler for sampler in tasks.ALSO if name in tasks.ALSO[sampler])]


def race_nutpie(name):
    X, y = tasks.load(name)
    samplers = samplers_for(name)
    tried = [(variant(0), variant) for variant in nutpie_variants(X, y)]
    _, best = max(tried, key=lambda pair: pair[0].rate)
    theirs, ours = [], {sampler: [] for sampler in samplers}
    for turn in range(ROUNDS):
        theirs.append(best(turn + 1))
        for sampler in samplers:
            for k in range(FITS_PER_ROUND if sampler == "auto" else 1):
                seed = turn * FITS_PER_ROUND + k
                ours[sampler].append(fit(X, y, sampler=sampler, random_state=seed))
    peer = median_run(theirs)
    gap = largest_gap([run for runs in ours.values() for run in runs], peer)
    ratios = {key: median_run(runs).rate / peer.rate for key, runs in ours.items()}
    auto = median_run(ours["auto"])
    row(
        name,
        f"{len(X):,} × {X.shape[1]}",
        f"{peer.rate:,.0f} ({peer.label})",
        f"{auto.seconds * 1000:.0f}",
        f"{auto.ess:,.0f}",
        f"**{ratios['auto']:.0f}**",
        *(
            f"{ratios[sampler]:.1f}" if sampler in ratios else ""
            for sampler in tasks.ALSO
        ),
        f"{gap:.1f}",
    )
    return ratios, gap


def race_sklearn(name):
    X, y = tasks.load(name)
    samplers = samplers_for(name)
    variants = sklearn_variants(X, y)
    theirs, ours = (
        {label: [] for label in variants},
        {sampler: [] for sampler in samplers},
    )
    for seed in range(5):
        for label, variant in variants.items():
            theirs[label].append(variant())
        for sampler in samplers:
            ours[sampler].append(
                fit(X, y, sampler=sampler, min_ess=TALL_ESS, random_state=seed)
            )
    seconds, label = min((np.median(times), label) for label, times in theirs.items())
    ours = {sampler: median_run(runs, "seconds") for sampler, runs in ours.items()}
    row(
        name,
        f"{len(X):,} × {X.shape[1]}",
        f"{seconds * 1000:,.0f} ({label})",
        f"{ours['auto'].seconds * 1000:,.0f}",
        f"{ours['auto'].ess:,.0f}",
        f"**{ours['auto'].seconds / seconds:.2f}**",
        f"{ours['zigzag'].seconds / seconds:.2f}" if "zigzag" in ours else "",
    )


def main(names):
    ours = ("fit, ms", "least ESS", "ratio")
    results = []
    if small := [name for name in names if name not in tasks.TALL]:
        header(
            "task", "shape", "nutpie, ESS/s", *ours, *tasks.ALSO, "largest gap, s.e."
        )
        results = [race_nutpie(name) for name in small]
        print()
        for sampler in ("auto", *tasks.ALSO):
            if found := [ratios[sampler] for ratios, _ in results if sampler in ratios]:
                print(f"Geometric mean, {sampler}: {geometric_mean(found):.1f}")
    if tall := [name for name in names if name in tasks.TALL]:
        header("task", "shape", "scikit-learn, ms", *ours, "zigzag")
        for name in tall:
            race_sklearn(name)
    require_agreement(gap for _, gap in results)


if __name__ == "__main__":
    main(sys.argv[1:] or tasks.SMALL + tasks.TALL)
