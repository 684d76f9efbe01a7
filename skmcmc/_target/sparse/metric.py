"""Coordinates from the Hessian's diagonal, and its whole columns for a border.

The border holds the parameters that most rows share. The others lean on it as the
Hessian says, so that an intercept does not have to wait for every group's effect.
"""

import numpy as np

from .. import hypers
from ..matrices import Arrow
from ..mode import Collinear
from ..prior import Prior, is_bounded
from ..warp import Warp
from .design import Hessian, SparseDesign

MAX_BORDER = 300
FEW = 100  # columns, or levels of a factor, that all go into the border
COMMON = 0.9  # the share of rows that puts any other column there
# Where a scale is less well known than this, it may be near 0, and its effects with it.
LEAST_INFORMATION = 10
WEAK = (
    0.4  # the same in the border: the share of its prior variance that an effect keeps
)
JITTER, MAX_REFINEMENTS = 1e-10, 5


def choose_border(design: SparseDesign, m: int) -> np.ndarray:
    """Which parameters, for m predictors."""
    (n, d), nnz = design.matrix.shape, design.matrix.nnz
    if m * d <= MAX_BORDER:
        return np.ones(m * d, bool)
    share = np.bincount(design.matrix.indices, minlength=d) / n + (design.centre == -1)
    for start, stop in zip([0, *design.blocks], design.blocks, strict=False):
        share[start:stop] += (
            1 / (1 + stop - start) + COMMON if stop - start <= FEW else 0
        )
    room = max(min(MAX_BORDER, 20 + 4 * nnz // d) // m, 1)
    chosen = np.zeros(d, bool)
    chosen[np.argsort(-share, kind="stable")[:room]] = True
    return np.tile(chosen & (share >= COMMON), m)


class Metric:
    """The coefficients are mode + scale * z + columns @ z[index]."""

    def __init__(
        self, hessian: Hessian, mode: np.ndarray, prior: Prior, border: np.ndarray
    ) -> None:
        self.mode, self.index = mode, np.flatnonzero(border)
        self.scale = ~border / np.sqrt(hessian.diagonal)
        self.columns = _border_columns(hessian, prior.parts(), border)

    def log_volume(self) -> float:
        _, border = np.linalg.slogdet(self.columns[self.index])
        return border + np.log(np.delete(self.scale, self.index)).sum()

    def times(self, z: np.ndarray) -> np.ndarray:
        return self.scale * z + self.columns @ z[self.index]

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """The transpose of `times`."""
        found = self.scale * values
        found[self.index] = values @ self.columns
        return found

    def locate(self, point: np.ndarray) -> np.ndarray:
        gap, index = point - self.mode, self.index
        border = np.linalg.solve(self.columns[index], gap[index])
        z = (gap - self.columns @ border) / np.where(self.scale, self.scale, 1)
        z[index] = border
        return z

    def warp(self, prior: Prior) -> Warp:
        scale, index, columns, table = (
            self.scale,
            self.index,
            self.columns,
            prior.factors,
        )
        precision = prior.parts() * table["precision"]
        slope = precision * (self.mode - table["at"])
        share, pull, bounds = precision * scale**2, slope * scale, None
        share[:, index], pull[:, index] = precision @ columns**2, slope @ columns
        if len(bounded := np.flatnonzero(is_bounded(table))):
            forms = (bounded[:, None] == np.arange(len(scale))) * scale
            forms[:, index] = columns[bounded]
            lower, upper = table["lower"] - self.mode, table["upper"] - self.mode
            bounds = forms, lower[bounded], upper[bounded]
        arrow = Arrow(self.mode, scale, index, columns)
        return Warp(prior.hypers, prior.noise, share, pull, bounds, arrow)


def _border_columns(
    hessian: Hessian, parts: np.ndarray, border: np.ndarray
) -> np.ndarray:
    precision, leaning, index = hessian.precision, ~border, np.flatnonzero(border)
    for part in parts[1:] & ~border:
        if (
            2 * np.sum((1 - precision / hessian.diagonal)[part] ** 2)
            < LEAST_INFORMATION
        ):
            leaning = leaning & ~part
    columns = np.zeros((len(border), len(index)))
    if not len(index):
        return columns
    columns[index, np.arange(len(index))] = 1
    if leaning.any():
        columns -= hessian.solve(hessian.times(columns), leaning, 0.02, 30)
    root = np.sqrt(precision)[:, None]
    joint = _whitened(np.eye(len(index)), columns, hessian)

    # No one set of axes suits several scales. Those that may be near 0 matter most, so
    # each gets axes that move its own effects alone, and the rest lean on them.
    left = np.square(root * columns @ joint).sum(axis=1)[index]
    weak = [
        part for part in parts[1:, index] if part.any() and left[part].mean() > WEAK
    ]
    weak = weak if len(parts) > 2 else []
    rest = ~np.any([np.zeros(len(index), bool), *weak], axis=0)
    blocks: list[np.ndarray] = []
    for chosen in (rest, *weak):
        block = np.eye(len(index))[:, chosen]
        if blocks:
            block -= blocks[0] @ (
                hessian.times(columns @ blocks[0]).T @ columns @ block
            )
        block = _whitened(block, columns, hessian)
        blocks.append(block @ hypers.axes(root * columns @ block, parts))
    return columns @ np.hstack(blocks)


def _whitened(block: np.ndarray, columns: np.ndarray, hessian: Hessian) -> np.ndarray:
    """Mixtures of `columns` with unit precision.

    After an exact fit, rounding in the data's share swamps the prior's. Each round
    shrinks the stiff directions, and applies the Hessian afresh to what is left.
    """
    for _ in range(MAX_REFINEMENTS):
        mixed = columns @ block
        gram = mixed.T @ hessian.times(mixed)
        try:
            root = np.linalg.cholesky(gram + np.diag(JITTER * gram.diagonal()))
        except np.linalg.LinAlgError:
            raise Collinear(gram.diagonal()) from None
        inverse = np.linalg.inv(root)
        block = block @ inverse.T
        if JITTER * (inverse**2 @ gram.diagonal()).max(initial=0) < 1e-3:
            break
    return block
