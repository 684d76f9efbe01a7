"""The lectures' samplers on logistic regression, each against its own peer.

Usage: lectures.py blackjax | nutpie | bias [TASK ...]
"""

import sys

import numpy as np
import tasks
from measure import disagreement, fit, geometric_mean, header, median_run, row

SETS = ["pima", "german", "wells", "sonar", "spambase", "musk"]


def report(names, ratios_for, columns):
    header("task", *columns, "largest gap in a mean, s.e.")
    found = []
    for name in names:
        pairs = ratios_for(*tasks.load(name))
        found.append([ours.rate / theirs.rate for ours, theirs in pairs])
        cells = [f"{o.rate:,.0f} / {t.rate:,.0f} = **{o.rate / t.rate:.1f}**" for o, t in pairs]
        row(name, *cells, f"{max(disagreement(*pair, 'mean') for pair in pairs):.1f}")
    row("geometric mean", *(f"**{geometric_mean(r):.1f}**" for r in np.transpose(found)), "")


def ours(X, y, sampler):
    """The median of three fits, or one if it is slow."""
    runs = [fit(X, y, sampler=sampler, random_state=0)]
    if runs[0].seconds < 3:
        runs += [fit(X, y, sampler=sampler, random_state=seed) for seed in (1, 2)]
    return median_run(runs)


def against_blackjax(X, y):
    from peer_blackjax import blackjax_run

    pairs = []
    for sampler in ("mala", "mrw"):
        pairs.append((ours(X, y, sampler), blackjax_run(X, y, sampler)))
    return pairs


def against_nutpie(X, y):
    from peers import nutpie_variants

    best = max((variant(0) for variant in nutpie_variants(X, y)), key=lambda r: r.rate)
    return [(ours(X, y, sampler), best) for sampler in ("bps", "boomerang")]


def bias(names):
    """The largest error in a posterior sd, with its Monte Carlo standard error."""
    from arviz_stats.base import array_stats

    samplers = ("ula", "ulmc", "midpoint")
    header("task", *(f"{name} (biased)" for name in samplers))
    for name in names:
        X, y = tasks.load(name)
        exact = fit(X, y, n_draws=20_000, random_state=0).draws.std(axis=(1, 2))
        cells = []
        for sampler in samplers:
            n_draws = 2000 if X.size > 50_000 else 10_000
            draws = fit(X, y, sampler=sampler, n_draws=n_draws, random_state=0).draws
            error = np.abs(draws.std(axis=(1, 2)) / exact - 1)
            noise = array_stats.mcse(draws, method="sd") / exact
            cells.append(f"{error.max():.1%} ± {noise[error.argmax()]:.1%}")
        row(name, *cells)


if __name__ == "__main__":
    job, names = sys.argv[1], sys.argv[2:] or SETS
    if job == "bias":
        bias(names)
    elif job == "blackjax":
        report(names, against_blackjax, ["mala, ESS/s", "mrw, ESS/s"])
    else:
        report(names, against_nutpie, ["bps, ESS/s", "boomerang, ESS/s"])
