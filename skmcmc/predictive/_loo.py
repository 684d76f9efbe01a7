"""Leave-one-out cross-validation without refitting."""

import warnings
import zlib
from dataclasses import dataclass, field

import numpy as np

from ._means import log_mean
from ._psis import smooth
from ._rows import Rows

LEAST_DRAWS = 100
MAX_LOSS = 1e300  # a row of weight 0 may be impossible under the fit


@dataclass(repr=False, eq=False)
class Loo:
    """The result of `loo`.

    Attributes
    ----------
    elpd : float
        The sum over rows of the log predictive density, each from a posterior without
        that row. Higher is better.
    se : float
        Its standard error.
    p_loo : float
        The effective number of parameters.
    pointwise : ndarray of shape (n_rows,)
        The term of one repeat of each row.
    pareto_k : ndarray of shape (n_rows,)
        How heavy the tail of each row's importance ratios is.
    good_k : float
        A row's term is unreliable if its k is above this: 0.7, or less with few draws.
    sample_weight : ndarray of shape (n_rows,)
        How many times each row counts.
    """

    __module__ = "skmcmc"

    elpd: float
    se: float
    p_loo: float
    pointwise: np.ndarray
    pareto_k: np.ndarray
    good_k: float
    sample_weight: np.ndarray
    _checksum: int = field(default=0)

    @property
    def unreliable(self) -> np.ndarray:
        """The positions of the rows whose k is above `good_k`."""
        return np.flatnonzero(self.pareto_k > self.good_k)

    def __repr__(self) -> str:
        return (
            f"elpd_loo {self.elpd:.1f} (se {self.se:.1f}), p_loo {self.p_loo:.1f}; "
            f"Pareto k is above {self.good_k:.2f} for {len(self.unreliable)} of "
            f"{len(self.pointwise)} rows"
        )


def total_and_error(values: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    values, weight = values[weight > 0], weight[weight > 0]
    total = weight @ values
    root = np.hypot.reduce(np.sqrt(weight) * (values - total / weight.sum()), initial=0)
    n = np.maximum(weight, 1).sum()  # of the cases that are left out in turn
    return float(total), float(root * np.sqrt(n / max(n - 1, 1)))


def leave_one_out(
    rows: Rows, y: np.ndarray, weight: np.ndarray | None, ess: float
) -> Loo:
    family, n_draws = rows.family, rows.family.n_draws
    if n_draws < LEAST_DRAWS:
        raise ValueError(
            f"loo needs at least {LEAST_DRAWS} draws, and {n_draws} are stored. Fit "
            "with a larger n_draws."
        )
    weight = np.ones(len(rows)) if weight is None else weight.copy()
    n_tail = int(min(n_draws / 5, 3 * n_draws / np.sqrt(ess)))

    def terms(eta: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            losses = np.sort(-family.log_density(eta, y)).clip(max=MAX_LOSS)
        # A row of weight below 1 is left out whole.
        log_ratios = np.minimum(weight, 1) * (losses - losses[:, -1:])
        k = smooth(log_ratios, n_tail)
        held_out = log_mean(log_ratios - losses) - log_mean(log_ratios)
        return np.column_stack([held_out, log_mean(-losses), k])

    held_out, fitted, k = rows.map(terms, y, weight, shape=(3,)).T
    result = Loo(
        *total_and_error(held_out, weight),
        p_loo=total_and_error(fitted - held_out, weight)[0],
        pointwise=held_out,
        pareto_k=k,
        good_k=min(1 - 1 / float(np.log10(n_draws)), 0.7),
        sample_weight=weight,
        _checksum=zlib.crc32(np.array([y, weight], np.float64).data),
    )
    if len(result.unreliable):
        warnings.warn(
            f"Pareto k is above {result.good_k:.2f} for {len(result.unreliable)} of "
            f"{len(rows)} rows (the largest is {k.max():.2f}, at row {k.argmax()}), so "
            "loo is unreliable, and probably too high. Those rows sway the fit: check "
            "them, try a model with heavier tails, or use cross_validate with "
            "skmcmc.metrics.LogPredictiveDensity.",
            stacklevel=3,
        )
    return result
