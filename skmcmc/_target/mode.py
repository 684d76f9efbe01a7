"""The posterior's mode, and the second-order expansion there."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf, dtrtri

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from . import costs, passes
from .design import Design
from .thinning import thin, thresholds

MAX_ITERATIONS = 200
BACKTRACKING = 0.25 ** np.arange(30)
# How much collinearity may inflate a variance: before the Hessian is summed again
# in a better basis, and before float64 cannot tell the columns apart at all.
REFINE_INFLATION = 1e8
MAX_INFLATION = 1e24


@dataclass
class GaussianPrior:
    """The potential |root @ point - location|^2 / 2."""

    root: np.ndarray
    location: np.ndarray


@dataclass
class Expansion:
    """The potential to second order: value + gradient @ z + |z|^2 / 2.

    Coefficients are point + whitener.T @ z, and the whitener is lower triangular.
    The point need not be the exact mode: that costs speed, never correctness.
    """

    objective: "Objective"
    point: np.ndarray
    value: float
    gradient: np.ndarray
    whitener: np.ndarray

    def slope(self) -> np.ndarray:
        """The gradient in the coefficients' own coordinates."""
        return solve_triangular(self.whitener, self.gradient, lower=True)


class Objective:
    """The negative log posterior of a design, plus a linear `tilt`."""

    def __init__(self, design: Design, prior: GaussianPrior, workers: Workers) -> None:
        self.design, self.prior, self.workers = design, prior, workers
        self.tilt = np.zeros(design.n_columns)
        self.basis: np.ndarray | None = None
        self.root = prior.root
        self.precision = prior.root.T @ prior.root

    def _sums(
        self, point: np.ndarray, with_hessian: bool
    ) -> tuple[float, np.ndarray, np.ndarray]:
        sweep = partial(passes.expand, self.design, point, self.basis, with_hessian)
        sums = sum(self.workers.map(sweep, self.design.chunks()), np.zeros(1))
        residual = self.prior.root @ point - self.prior.location
        value = sums[0] + residual @ residual / 2 + self.tilt @ point
        tilt = self.tilt if self.basis is None else self.basis @ self.tilt
        d = len(point)
        return value, sums[1 : 1 + d] + residual @ self.root + tilt, sums[1 + d :]

    def value(self, point: np.ndarray) -> float:
        return self._sums(point, with_hessian=False)[0]

    def gradient(self, point: np.ndarray) -> np.ndarray:
        """The gradient alone, in the basis."""
        return self._sums(point, with_hessian=False)[1]

    def expand(self, point: np.ndarray) -> Expansion:
        """Sum the Hessian, again in its own whitened basis if it was near singular.

        Rounding in a near-singular Hessian would change the posterior itself.
        """
        d = len(point)
        for _ in range(6):
            value, gradient, hessian = self._sums(point, with_hessian=True)
            hessian = hessian.reshape(d, d) + self.precision
            inverse, inflation = _inverse_root(hessian)
            whitener = inverse if self.basis is None else inverse @ self.basis
            if inflation < REFINE_INFLATION:
                return Expansion(self, point, value, inverse @ gradient, whitener)
            if self.basis is None:
                self.diagonal = hessian.diagonal()
            if _inflation(self.diagonal, whitener) > MAX_INFLATION:
                break
            self.basis = whitener
            self.root = self.prior.root @ whitener.T
            self.precision = self.root.T @ self.root
        raise ValueError(
            "The columns of X are collinear, and the prior is too wide in their units "
            "to tell them apart in float64. Drop or rescale the redundant columns, "
            "or use a prior with autoscale=True."
        )


def _inflation(diagonal: np.ndarray, whitener: np.ndarray) -> float:
    return float(np.square(whitener * np.sqrt(diagonal)).sum(axis=0).max())


def _inverse_root(hessian: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse Cholesky factor, and the largest variance inflation factor."""
    diagonal = hessian.diagonal()
    factor, failed = dpotrf(hessian, lower=True)
    if failed:
        factor, _ = dpotrf(hessian + np.diag(diagonal * 1e-10), lower=True)
    inverse = np.ascontiguousarray(dtrtri(factor, lower=True)[0])
    return inverse, np.inf if failed else _inflation(diagonal, inverse)


def _newton(objective: Objective, current: Expansion) -> Expansion:
    """Damped steps, until the decrement has collapsed.

    The decrement is the squared distance left, in sds. One that is small but falling
    slowly means separated rows, and a mode that is still far off.
    """
    previous = np.inf
    for _ in range(MAX_ITERATIONS):
        decrement = current.gradient @ current.gradient
        if decrement < min(max(0.05 * previous, 1e-13), 1e-3):
            break
        previous, step = decrement, current.gradient @ current.whitener
        longest = min(1, (20 + 3 * np.abs(current.point).max()) / np.abs(step).max())
        for length in longest * BACKTRACKING:
            trial = objective.expand(current.point - length * step)
            if trial.value < current.value - 1e-4 * length * decrement:
                break
        else:
            break
        current = trial
    return current


def _subset(design: Design, size: float, far_rows: bool, workers: Workers) -> Design:
    """About `size` rows, favouring the rare class and, if any, rows far out."""
    events, total = design.totals()
    importance = design.y - (events + 0.5) / (total + 1)
    np.abs(importance, out=importance)
    if design.weight is not None:
        importance *= design.weight
    if far_rows:
        norm = np.empty(design.n_rows + PANEL_ROWS)
        workers.map(
            partial(passes.measure, design, None, None, None, norm), design.chunks()
        )
        norm = norm[: design.n_rows]
        importance *= np.square(norm, out=norm) + 1
    edges, n_kept, _ = thresholds(importance)
    return design.take(*thin(importance, np.interp(-size, -n_kept, edges)))


def find_mode(
    design: Design,
    prior: GaussianPrior,
    starts: list[np.ndarray],
    far_rows: bool,
    workers: Workers,
) -> Expansion:
    """Newton's method from the best of `starts`, with few passes over tall data.

    `far_rows` says that some column has rare or outlying values, which a subset
    must take care to include.
    """
    full = Objective(design, prior, workers)
    size = 4 * np.sqrt(design.n_rows * design.n_columns)
    is_tall = design.n_rows > max(4 * size, 5000)
    first = full
    if is_tall:
        first = Objective(_subset(design, size, far_rows, workers), prior, workers)
    start = min(map(first.expand, starts), key=lambda found: found.value)
    found = _newton(first, start)
    if not is_tall:
        return found
    # Distance from the mode makes every draw dearer: weigh that against another pass.
    n, d = design.n_rows, design.n_columns
    one_draw = min(0.3 * d**3 / n**0.5 * costs.light_row(d), n * costs.heavy_row(d))
    enough = d * np.clip(n * costs.hessian_row(d) / (6000 * one_draw), 0.01, 1)
    slope = full.gradient(found.point)
    for _ in range(2):
        # Tilt the subset to the full data's gradient, and its mode moves to theirs.
        first.tilt = first.tilt + slope - found.slope()
        found = _newton(first, first.expand(found.point))
        checked = full.expand(found.point)
        if checked.gradient @ checked.gradient < enough:
            return checked
        slope = checked.slope()
    return _newton(full, checked)
