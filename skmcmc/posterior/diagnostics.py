"""Whether the chains have mixed."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtri, ndtri
from sklearn.utils import Bunch

from .._workers import Workers
from ._mixing import measure

MAX_R_HAT = 1.01
DEFAULT_ESS = 400
VALUES_PER_TASK = 32_000


@lru_cache(maxsize=1)
def _normal_scores(n: int) -> np.ndarray:
    """Blom's scores for the ranks 1, 1.5, 2, ..., n."""
    return ndtri((np.arange(2, 2 * n + 1) / 2 - 3 / 8) / (n + 1 / 4))


def diagnose(draws: np.ndarray, fixed: np.ndarray, workers: Workers) -> Bunch:
    """Bulk ESS, tail ESS and R-hat of draws shaped (parameter, chain, draw).

    A parameter that is `fixed` by construction has a full ESS and an R-hat of 1.
    """
    n_parameters, n_chains, n_draws = draws.shape
    half = n_draws // 2
    scores = _normal_scores(2 * n_chains * half)
    out = np.empty((n_parameters, 3))
    size = min(VALUES_PER_TASK // draws[0].size, n_parameters // workers.n_threads) or 1

    def task(first: int) -> None:
        values, cuts = draws[first : first + size], None
        if n_draws % 2:
            cuts = np.quantile(values, [0.05, 0.95], axis=(1, 2)).copy()
            values = np.delete(values, half, axis=2)
        split = np.ascontiguousarray(values).reshape(len(values), -1, half)
        order = split.reshape(len(values), -1).argsort()
        measure(split, order, cuts, scores, out[first : first + size])

    workers.map(task, range(0, n_parameters, size))
    ess_bulk, ess_tail, r_hat = out.T.copy()
    # A chain that never moved has told us nothing, whatever the ranks say.
    for parameter, chain in np.argwhere(draws[:, :, 0] == draws[:, :, -1]):
        if not fixed[parameter] and np.ptp(draws[parameter, chain]) == 0:
            r_hat[parameter] = np.inf
    return Bunch(ess_bulk=ess_bulk, ess_tail=ess_tail, r_hat=r_hat)


def worse_of(report: Bunch, first_few: Bunch) -> Bunch:
    worst = Bunch(**{name: report[name].copy() for name in first_few})
    for name, values in first_few.items():
        pick = np.maximum if name == "r_hat" else np.minimum
        worst[name][: len(values)] = pick(report[name][: len(values)], values)
    return worst


class Goal:
    """The stopping rule, capped at what this many draws could show if independent."""

    def __init__(
        self, min_ess: float | None, n_parameters: int, n_chains: int, n_draws: int
    ) -> None:
        total = n_chains * n_draws
        self.run_on = min_ess is not None
        self.ess = min(
            DEFAULT_ESS if min_ess is None else min_ess,
            total / (1 + 24 / np.sqrt(total)),
        )
        # R-hat^2 - 1 passes chance / ESS for some parameter in 1 fit of 100.
        freedom = 2 * n_chains - 1
        self.chance = chdtri(freedom, 0.01 / n_parameters) * (freedom + 1) / freedom
        self.r_hat = max(MAX_R_HAT, np.sqrt(1 + self.chance / total))

    def shortfall(self, report: Bunch) -> float:
        """The ESS that is wanted, over the least there is."""
        return float(self.ess / min(report.ess_bulk.min(), report.ess_tail.min()))

    def _enough_draws(self, report: Bunch) -> bool:
        return self.shortfall(report) <= 1

    def reached(self, report: Bunch) -> bool:
        """Whether to stop."""
        return not self.run_on or (
            self._enough_draws(report) and report.r_hat.max() <= self.r_hat
        )

    def acceptable(self, report: Bunch) -> bool:
        """Whether, having stopped, nothing is worse than chance explains."""
        limit = np.sqrt(1 + self.chance / np.clip(self.ess, 1, DEFAULT_ESS))
        return self._enough_draws(report) and bool(
            report.r_hat.max() <= max(limit, self.r_hat)
        )
