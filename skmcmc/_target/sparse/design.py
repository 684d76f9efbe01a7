"""Standardised rows that are never centred in memory, and their Hessian."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..design import Design

FAR_MEAN = 100  # in sds; a column with no zeros and such a mean is centred after all


class SparseDesign:
    """Each row is that of `matrix` less `centre`: the intercept, if there is one, the
    standardised columns, and an indicator for each level of each factor."""

    def __init__(
        self, design: Design, codes: Sequence[np.ndarray], sizes: Sequence[int]
    ) -> None:
        X = design.X if design.index is None else design.X[design.index]
        n, shift, factor = design.n_rows, design.shift, design.factor
        is_full = np.bincount(X.indices, minlength=X.shape[1]) == n
        moved = shift * (is_full & (np.abs(shift) * factor > FAR_MEAN))
        values = (X.data - moved[X.indices]) * factor[X.indices]
        blocks = [
            sparse.csr_array((n, int(design.intercept))),
            sparse.csr_array((values, X.indices, X.indptr), X.shape),
            *(
                sparse.csr_array((np.ones(n), code, np.arange(n + 1)), (n, size))
                for code, size in zip(codes, sizes, strict=True)
            ),
        ]
        self.matrix = sparse.hstack(blocks, format="csr")
        self.matrix.eliminate_zeros()
        self.centre = np.concatenate(
            [[-1.0] * design.intercept, (shift - moved) * factor, np.zeros(sum(sizes))]
        )
        self.blocks = np.cumsum([block.shape[1] for block in blocks])[1:]  # their ends
        self.likelihood, self.y = design.likelihood, design.y
        self.weight = np.ones(n) if design.weight is None else design.weight
        self.offset = np.zeros(n) if design.offset is None else design.offset
        self.squares = self.matrix.power(2).T

    def times(self, points: np.ndarray) -> np.ndarray:
        """From (predictor, column, ...) to (predictor, row, ...)."""
        return np.array([self.matrix @ part - self.centre @ part for part in points])

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """The transpose of `times`."""
        return np.array(
            [
                self.matrix.T @ part - np.multiply.outer(self.centre, part.sum(axis=0))
                for part in values
            ]
        )


class Hessian:
    """Of rows with these curvatures, shaped (predictor, row), and a diagonal prior."""

    def __init__(
        self, design: SparseDesign, curvature: np.ndarray, precision: np.ndarray
    ) -> None:
        self.design, self.curvature, self.precision = design, curvature, precision
        own = curvature * design.weight
        if len(own) > 1:
            own = own * (1 - curvature)
        centre = design.centre
        data = [
            design.squares @ part
            + centre * (centre * part.sum() - 2 * (design.matrix.T @ part))
            for part in own
        ]
        self.diagonal = np.maximum(np.ravel(data), 0) + precision

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """For a column of `vectors` each."""
        design, curvature = self.design, self.curvature[:, :, None]
        t = design.times(vectors.reshape(len(curvature), -1, vectors.shape[1]))
        if len(t) > 1:
            t -= (curvature * t).sum(axis=0)
        t *= curvature * design.weight[:, None]
        return (
            design.pooled(t).reshape(vectors.shape) + self.precision[:, None] * vectors
        )

    def solve(
        self, right: np.ndarray, free: np.ndarray, tolerance: float, n_steps: int
    ) -> np.ndarray:
        """Conjugate gradients on the `free` entries, for every column at once."""
        inverse = (free / self.diagonal)[:, None]
        found, residual = np.zeros_like(right), right.copy()
        direction = inverse * residual
        size = first = (direction * residual).sum(axis=0) + 1e-300
        for _ in range(n_steps):
            if (size <= tolerance**2 * first + 1e-290).all():
                break
            image = self.times(direction)
            length = size / ((direction * image).sum(axis=0) + 1e-300)
            found += length * direction
            residual -= length * image
            before, size = size, (inverse * residual**2).sum(axis=0) + 1e-300
            direction = inverse * residual + size / before * direction
        return found
