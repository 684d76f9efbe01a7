"""A frame for a density in which each coordinate meets few others.

Time series, maps and hierarchies have a sparse Hessian. Differences of the gradient
find its pattern and its mean over some draws, and a factor of that whitens them.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spilu

from .._target.frame import Frame, SteppedFrame
from .._target.steps import Shears
from .._target.target import Target

MIN_DIMENSIONS, MAX_DIMENSIONS = 100, 2**15  # the pattern takes a gradient for each
MAX_LINKS, MAX_SHARE = 64, 0.15  # for the average coordinate
HUB_LINKS = 32
FAINT = 0.01  # the share of the diagonal that entries left out of a row may add up to
N_POINTS = 16
NUDGE = 1e-4  # in sds
BATCH = 32
RIDGES = (0, 0.01, 0.1, 1)  # as shares of the diagonal
MAX_FILL = 6  # the factor's size over the Hessian's


class Links:
    """The pairs of coordinates that meet, and groups of those that share no neighbour
    but hubs. A group can be nudged all at once, and a hub is a group alone."""

    def __init__(self, pattern: sparse.csr_array) -> None:
        is_hub = np.diff(pattern.indptr) > HUB_LINKS
        others = np.flatnonzero(~is_hub)
        self.group = np.empty(len(is_hub), np.intp)
        self.group[is_hub] = np.arange(is_hub.sum())
        self.group[others] = is_hub.sum() + _colour(pattern[others][:, others])
        self.rows, self.columns = pattern.nonzero()
        # A hub feels all of a group, so its entries are read from its own nudge.
        swap = is_hub[self.rows] & ~is_hub[self.columns]
        self.felt = np.where(swap, self.columns, self.rows)
        self.nudged = self.group[np.where(swap, self.rows, self.columns)]

    @classmethod
    def find(cls, density: Target) -> Self | None:
        """Those at the first chain's start, in a diagonal frame, if they are few."""
        assert density.starts is not None
        d, found, n_links = density.n_dimensions, [], 0
        if not MIN_DIMENSIONS <= d <= MAX_DIMENSIONS:
            return None
        for k, changes in enumerate(_changes(density, density.starts[0], np.arange(d))):
            least = FAINT / d * np.abs(changes.diagonal(k * BATCH))
            found.append(sparse.csr_array(np.abs(changes) > least[:, None]))
            n_links += found[-1].nnz
            if n_links > d * min(MAX_LINKS, MAX_SHARE * d):
                return None
        pattern = sparse.vstack(found) + sparse.eye_array(d, dtype=bool)
        return cls(sparse.csr_array(pattern + pattern.T))

    def shear(self, density: Target, draws: np.ndarray) -> Frame | None:
        """The density's diagonal frame, sheared by its Hessian if that is of use."""
        frame, hessian = density.frame, self._hessian(density, draws)
        diagonal = hessian.diagonal()
        if hessian.nnz <= len(diagonal) or not np.isfinite(hessian.data).all():
            return None
        firm = np.where(diagonal > 0, diagonal, 1)
        for ridge in RIDGES:
            added = sparse.diags_array((1 + ridge) * firm - diagonal)
            if shears := _factor(sparse.csc_array(hessian + added), frame.matrix):
                return SteppedFrame(frame.offset, frame.matrix, shears)
        return None

    def _hessian(self, density: Target, draws: np.ndarray) -> sparse.csc_array:
        total = np.zeros(len(self.rows))
        for point in draws[np.linspace(0, len(draws) - 1, N_POINTS, dtype=int)]:
            for k, changes in enumerate(_changes(density, point, self.group)):
                own = np.flatnonzero(self.nudged // BATCH == k)
                total[own] += changes[self.nudged[own] % BATCH, self.felt[own]]
        half = sparse.csc_array((total / (2 * N_POINTS), (self.rows, self.columns)))
        return half + half.T


def _changes(
    density: Target, point: np.ndarray, group: np.ndarray
) -> Iterator[np.ndarray]:
    """The gradient's rate of change as each group is nudged, a batch at a time."""
    before, numbers = density.evaluate(point[None], True), np.unique(group)
    for first in range(0, len(numbers), BATCH):
        nudges = NUDGE * (group == numbers[first : first + BATCH, None])
        yield (density.evaluate(point + nudges, True) - before) / NUDGE


def _colour(pattern: sparse.csr_array) -> np.ndarray:
    """Greedily, so that coordinates within two links of each other differ."""
    near, colours = pattern @ pattern, np.full(pattern.shape[0], -1)
    for j in range(len(colours)):
        taken = set(colours[near.indices[near.indptr[j] : near.indptr[j + 1]]].tolist())
        colours[j] = min(set(range(len(taken) + 1)) - taken)
    return colours


def _factor(hessian: sparse.csc_array, scales: np.ndarray) -> Shears | None:
    """The inverse of U, in the user's units, where hessian = U' D U in some order;
    or None if it is not positive definite."""
    try:
        factors = spilu(
            hessian, 1e-5, MAX_FILL, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0
        )
    except RuntimeError:
        return None
    pivots = factors.U.diagonal()
    if (factors.perm_r != factors.perm_c).any() or not pivots.min() > 0:
        return None
    upper, order = sparse.triu(factors.U, 1).tocsc().tocoo(), np.argsort(factors.perm_c)
    rows, columns = order[upper.row], order[upper.col]
    weights = upper.data / pivots[upper.row] * scales[rows] / scales[columns]
    return Shears(rows, columns, weights).inverse()
