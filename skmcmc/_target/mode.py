"""The posterior's mode, and the second-order expansion there."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf, dtrtri

from .._workers import Workers
from . import costs, passes
from .blocks import Blocks
from .design import Design
from .prior import Prior

MAX_ITERATIONS = 200
BACKTRACKING = 0.25 ** np.arange(30)
# How much collinearity may inflate a variance: before the Hessian is summed again
# in a better basis, and before float64 cannot tell the columns apart at all.
REFINE_INFLATION = 1e8
MAX_INFLATION = 1e24
# No basis for the columns removes what comes from the differences between classes.
CLASS_INFLATION = 1e13

Sums = tuple[float, np.ndarray, np.ndarray]  # value, gradient and Gram matrices


class Collinear(ValueError):
    """`sd` is roughly each coefficient's."""

    def __init__(self, sd: np.ndarray) -> None:
        super().__init__(sd)
        self.sd = sd

    def __str__(self) -> str:
        return (
            "The columns of X are collinear, at least in the rows that weigh most, and "
            "the prior is too wide to tell them apart in float64. Drop the redundant "
            "columns, or use a prior with autoscale=True. If those rows are fitted "
            "exactly, give the noise a fixed size, as with sigma_prior=0.01."
        )


@dataclass
class Expansion:
    """The potential to second order: value + gradient @ z + |z|^2 / 2.

    Coefficients are point + whitener.T @ z, and the whitener is lower triangular.
    The point need not be the exact mode: that costs speed, never correctness.
    """

    objective: Objective
    point: np.ndarray
    value: float
    gradient: np.ndarray
    whitener: np.ndarray

    def slope(self) -> np.ndarray:
        """The gradient in the coefficients' own coordinates."""
        return solve_triangular(self.whitener, self.gradient, lower=True)


class Objective:
    """Minus the log posterior under the prior's Gaussian, plus a linear `tilt`.

    Sums are made in a triangular basis. With several predictors its last block is
    their common shift, on which the data's sums are then exactly zero.
    """

    def __init__(self, design: Design | Blocks, prior: Prior, workers: Workers) -> None:
        self.design, self.prior, self.workers = design, prior, workers
        self.prior_root, self.location = prior.gaussian()
        self.tilt = np.zeros(design.n_parameters)
        self._rebase(None)

    def _rebase(self, columns: np.ndarray | None) -> None:
        self.columns = self.basis = columns
        if (m := self.design.n_predictors) > 1:
            classes = np.eye(m)
            classes[-1] = 1
            plain = np.eye(self.design.n_columns)
            self.basis = np.kron(classes, plain if columns is None else columns)
        self.root = self.prior_root
        if self.basis is not None:
            self.root = self.root @ self.basis.T
        self.precision = self.root.T @ self.root

    def _sums(self, point: np.ndarray, with_hessian: bool) -> Sums:
        design, size = self.design, len(point)
        task = partial(_expand, point, self.columns, with_hessian)
        sums = design.reduce(task, _add, self.workers)
        if design.n_predictors > 1:
            sums[1 + size - design.n_columns : 1 + size] = 0
        residual = self.prior_root @ point - self.location
        value = sums[0] + residual @ residual / 2 + self.tilt @ point
        tilt = self.tilt if self.basis is None else self.basis @ self.tilt
        return value, sums[1 : 1 + size] + residual @ self.root + tilt, sums[1 + size :]

    def value(self, point: np.ndarray) -> float:
        return self._sums(point, with_hessian=False)[0]

    def value_and_slope(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The gradient is in the coefficients' own coordinates."""
        value, gradient, _ = self._sums(point, with_hessian=False)
        if self.basis is not None:
            gradient = solve_triangular(self.basis, gradient, lower=True)
        return value, gradient

    def expand(self, point: np.ndarray) -> Expansion:
        return self._factor(point, self._sums(point, with_hessian=True))

    def expand_below(self, point: np.ndarray, ceiling: float) -> Expansion | None:
        """None if the value is higher; the Hessian there may be beyond use."""
        sums = self._sums(point, with_hessian=True)
        return self._factor(point, sums) if sums[0] < ceiling else None

    def _factor(self, point: np.ndarray, sums: Sums) -> Expansion:
        """If the Hessian is near singular, sum it again with whitened columns.

        Rounding in a near-singular Hessian would change the posterior itself.
        """
        d, m = self.design.n_columns, self.design.n_predictors
        for attempt in range(6):
            value, gradient, grams = sums
            hessian = _assemble(grams.reshape(-1, d, d), m) + self.precision
            inverse, inflation = _inverse_root(hessian)
            if inflation < (CLASS_INFLATION if m > 1 and attempt else REFINE_INFLATION):
                whitener = inverse if self.basis is None else inverse @ self.basis
                return Expansion(self, point, value, inverse @ gradient, whitener)
            if m > 1:
                hessian = hessian.reshape(m, d, m, d).trace(axis1=0, axis2=2)
                inverse, _ = _inverse_root(hessian)
            if self.columns is None:
                self.diagonal = hessian.diagonal()
            else:
                inverse = inverse @ self.columns
            if not _inflation(self.diagonal, inverse) < MAX_INFLATION:
                break
            self._rebase(inverse)
            sums = self._sums(point, with_hessian=True)
        raise Collinear(np.tile(np.linalg.norm(inverse, axis=0), m))


def _expand(
    point: np.ndarray,
    columns: np.ndarray | None,
    with_hessian: bool,
    design: Design,
    workers: Workers,
) -> np.ndarray:
    return _add(workers.sweep(passes.expand, design, point, columns, with_hessian))


def _add(parts: list[np.ndarray]) -> np.ndarray:
    return sum(parts, np.zeros(1))


def _assemble(grams: np.ndarray, m: int) -> np.ndarray:
    """The data's Hessian in the basis; only its lower triangle counts."""
    if m == 1:
        return grams[0]
    d = grams.shape[1]
    blocks, diagonal = np.zeros((m, m, d, d)), np.arange(m)
    blocks[np.tril_indices(m, -1)] = -grams - np.tril(grams, -1).swapaxes(1, 2)
    blocks[diagonal, diagonal] = -blocks.sum(axis=0) - blocks.sum(axis=1)
    blocks[-1] = 0
    return blocks.swapaxes(1, 2).reshape(m * d, m * d)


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
        if decrement < 1e-3 and np.abs(step).max() < 1e-4:
            break
        longest = min(1, (20 + 3 * np.abs(current.point).max()) / np.abs(step).max())
        for length in longest * BACKTRACKING:
            ceiling = current.value - 1e-4 * length * decrement
            if trial := objective.expand_below(current.point - length * step, ceiling):
                break
        else:
            break
        current = trial
    return current


def find_mode(
    design: Design | Blocks,
    prior: Prior,
    starts: list[np.ndarray],
    subset: Design | None,
    workers: Workers,
) -> Expansion:
    """Newton's method from the best of `starts`, mostly on any `subset` of rows."""
    full = Objective(design, prior, workers)
    first = Objective(subset, prior, workers) if subset else full
    start = min(starts, key=first.value) if len(starts) > 1 else starts[0]
    found = _newton(first, first.expand(start))
    if not subset:
        return found
    # Distance from the mode makes every draw dearer: weigh that against another pass.
    n, d = design.n_rows, design.n_parameters
    one_draw = min(0.3 * d**3 / n**0.5 * costs.light_row(d), n * costs.heavy_row(d))
    enough = d * np.clip(n * costs.hessian_row(d) / (6000 * one_draw), 0.01, 1)
    ceiling, slope = full.value_and_slope(found.point)
    best = [start, found.point]
    for _ in range(2):
        # Tilt the subset to the full data's gradient, and its mode moves to theirs.
        first.tilt = first.tilt + slope - found.slope()
        found = _newton(first, first.expand(found.point))
        if not (checked := full.expand_below(found.point, ceiling + 1)):
            break  # the subset has misled, by missing rows whose losses are steep
        if checked.gradient @ checked.gradient < enough:
            return checked
        best, ceiling, slope = [found.point], checked.value, checked.slope()
    return _newton(full, checked or full.expand(min(best, key=full.value)))
