"""The rules that every benchmark shares: the model, the cores, and what counts."""

import sys
import time
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from skmcmc import BayesianLogisticRegression
from skmcmc.priors import Normal

CORES = 2
PRIOR_SD = 2.5
TALL_ESS = 1000
SLOW = 5  # seconds
MAX_DISAGREEMENT = 5  # standard errors; thousands of means and sds are compared


@dataclass
class Run:
    """A timed fit, with draws shaped (parameter, chain, draw), the intercept first."""

    seconds: float
    draws: np.ndarray
    label: str
    passes: str = ""

    def __post_init__(self):
        bulk = array_stats.ess(self.draws, method="bulk")
        tail = array_stats.ess(self.draws, method="tail", prob=(0.05, 0.95))
        self.ess = min(bulk.min(), tail.min())
        self.rate = self.ess / self.seconds


def timed(function, *args, **kwargs):
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def model(kind=BayesianLogisticRegression, **settings):
    names = {"prior", "intercept_prior"} & kind().get_params().keys()
    priors = dict.fromkeys(names, Normal(0, PRIOR_SD))
    return kind(n_jobs=CORES, **priors | settings)


def default_scales(X):
    """The default prior's sd for each coefficient, as the manual gives it."""
    inside = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
    spread = np.where(inside, X.std(axis=0), np.ptp(X, axis=0))
    return min(2.5, 5 / np.linalg.norm(X.std(axis=0) / spread)) / spread


def fit(X, y, **settings):
    """Time a whole call to `fit`."""
    seconds, fitted = timed(model(**settings).fit, X, y)
    posterior = dict(fitted.posterior_)
    if (offset := fitted.offset_column) is not None:
        posterior["coef"] = np.delete(posterior["coef"], offset, axis=-1)
    if "intercept" in posterior:
        intercept = posterior.pop("intercept")[..., None]
        posterior["coef"] = np.concatenate([intercept, posterior["coef"]], axis=-1)
    parts = [part.reshape(*part.shape[:2], -1) for part in posterior.values()]
    label = type(fitted.sampler_).__name__
    label += ", subsampled" * fitted.diagnostics_.subsampled
    passes = str(fitted.diagnostics_.get("n_passes", ""))
    return Run(seconds, np.dstack(parts).transpose(2, 0, 1), label, passes)


def median_run(runs, key="rate"):
    return sorted(runs, key=lambda run: getattr(run, key))[len(runs) // 2]


STATISTICS = {
    "mean": (np.mean, {}),
    "sd": (np.std, {}),
    "quantile": (
        lambda draws, axis: np.quantile(draws, 0.05, axis=axis),
        {"prob": 0.05},
    ),
}


def disagreement(first, second, statistic):
    """The largest gap in any parameter, in combined Monte Carlo standard errors."""
    function, options = STATISTICS[statistic]
    gap = function(first.draws, axis=(1, 2)) - function(second.draws, axis=(1, 2))
    errors = [
        array_stats.mcse(run.draws, method=statistic, **options)
        for run in (first, second)
    ]
    return np.abs(gap / np.hypot(*errors)).max()


def largest_gap(runs, peer):
    """In any mean or standard deviation, of any of the runs."""
    return max(disagreement(run, peer, of) for run in runs for of in ("mean", "sd"))


def require_agreement(gaps):
    """A time counts only if the answer is right."""
    if not all(gap <= MAX_DISAGREEMENT for gap in gaps):
        sys.exit("A posterior disagrees with the peer's.")


def duel(variants, ours):
    """The median runs of the peer's best variant and of ours, taken in turns, and the
    largest gap between them. A slow peer runs once in each variant, and no more."""
    tried = [(variant(0), variant) for variant in variants]
    first, best = max(tried, key=lambda pair: pair[0].rate)
    is_slow = first.seconds > SLOW
    theirs, own = [first] * is_slow, []
    for turn in range(3):
        theirs += [] if is_slow else [best(turn + 1)]
        own += [ours(3 * turn + k) for k in range(1 if is_slow else 3)]
    peer = median_run(theirs)
    checked = own[:1] if len(peer.draws) > 1000 else own
    return peer, median_run(own), largest_gap(checked, peer)


def from_laplace(run, mode, covariance):
    """The largest gap in a mean, in posterior sds, and in an sd, as a share of it."""
    draws, sd = run.draws[: len(mode)], np.sqrt(covariance.diagonal())
    return (
        np.abs((draws.mean(axis=(1, 2)) - mode) / sd).max(),
        np.abs(draws.std(axis=(1, 2)) / sd - 1).max(),
    )


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def header(*cells):
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)
