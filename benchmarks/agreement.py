"""Subsampled against full-data posteriors, on tall data with rare columns."""

import sys

import tasks
from measure import STATISTICS, TALL_ESS, disagreement, fit, header, row

if __name__ == "__main__":
    header(
        "task", "full data, s", "subsampled, s", *(f"gap in {s}" for s in STATISTICS)
    )
    for name in sys.argv[1:] or ["adult", "covertype"]:
        X, y = tasks.load(name)
        runs = [
            fit(X, y, subsample=subsample, min_ess=TALL_ESS, random_state=seed)
            for seed, subsample in enumerate([False, True])
        ]
        row(
            name,
            *(f"{run.seconds:.1f}" for run in runs),
            *(f"{disagreement(*runs, statistic):.1f}" for statistic in STATISTICS),
        )
