"""The Langevin and Metropolis samplers on the small tasks.

Usage: langevin.py blackjax | bias [TASK ...]
"""

import sys

import numpy as np
import tasks
from arviz_stats.base import array_stats
from measure import disagreement, fit, geometric_mean, header, median_run, row
from peer_blackjax import blackjax_run


def blackjax(names):
    """Effective draws per second, ours over BlackJAX's."""
    header("task", "mala", "mrw", "largest gap in a mean, s.e.")
    ratios = []
    for name in names:
        X, y = tasks.load(name)
        pairs = [
            (
                median_run(
                    [fit(X, y, sampler=sampler, random_state=k) for k in range(3)]
                ),
                blackjax_run(X, y, sampler),
            )
            for sampler in ("mala", "mrw")
        ]
        ratios.append([ours.rate / theirs.rate for ours, theirs in pairs])
        cells = [
            f"{o.rate:,.0f} / {t.rate:,.0f} = **{o.rate / t.rate:.1f}**"
            for o, t in pairs
        ]
        row(name, *cells, f"{max(disagreement(*pair, 'mean') for pair in pairs):.1f}")
    row(
        "geometric mean",
        *(f"**{geometric_mean(r):.1f}**" for r in np.transpose(ratios)),
        "",
    )


def bias(names):
    """The largest error in a posterior sd, with its Monte Carlo standard error."""
    samplers = ("ula", "ulmc", "midpoint")
    header("task", *(f"{name} (biased)" for name in samplers))
    for name in names:
        X, y = tasks.load(name)
        exact = fit(X, y, n_draws=20_000, random_state=0).draws.std(axis=(1, 2))
        cells = []
        for sampler in samplers:
            n_draws = 4000 if name == "spambase" else 10_000
            draws = fit(X, y, sampler=sampler, n_draws=n_draws, random_state=0).draws
            error = np.abs(draws.std(axis=(1, 2)) / exact - 1)
            noise = array_stats.mcse(draws, method="sd") / exact
            cells.append(f"{error.max():.1%} ± {noise[error.argmax()]:.1%}")
        row(name, *cells)


if __name__ == "__main__":
    {"blackjax": blackjax, "bias": bias}[sys.argv[1]](
        sys.argv[2:] or tasks.SHARED_SMALL
    )
