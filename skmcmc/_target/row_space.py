"""More columns than rows, under a normal prior: the data see only the rows' span.

There the coefficients are sampled, and across it they are drawn from the prior.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from .._workers import Workers
from .design import Design
from .penalty import Kind
from .prior import FACTOR, Prior, factors


class RowSpace:
    """Coefficients are loc + scale * (basis @ reduced + the part across the basis).

    `design` and `prior` are for the intercept and the reduced coefficients.
    """

    def __init__(self, design: Design, prior: Prior) -> None:
        self.first, self.m = int(design.intercept), design.n_predictors
        table = prior.factors.reshape(self.m, -1)
        own = table[0, self.first :]
        self.loc, self.scale, self.learned = (
            own["loc"],
            own["scale"],
            own["learned"].max(),
        )
        X = design.X if design.index is None else design.X[design.index]
        X = X.toarray() if sparse.issparse(X) else X
        rows = np.subtract(X, design.shift, order="C") * design.factor
        offset = rows @ self.loc + (0 if design.offset is None else design.offset)
        rows *= self.scale
        self.basis, self.design = self._reduce(design, rows, offset)
        size = self.basis.shape[1]
        reduced = factors((self.m, size), Kind.NORMAL, learned=self.learned)
        table = np.concatenate([table[:, : self.first], reduced], axis=1, dtype=FACTOR)
        names = ["intercept"] * table.size  # no other can have a flat prior
        forms = sparse.eye_array(table.size)
        self.prior = replace(prior, forms=forms, factors=table.ravel(), names=names)

    def _reduce(
        self, design: Design, rows: np.ndarray, offset: np.ndarray
    ) -> tuple[np.ndarray, Design]:
        basis, upper = linalg.qr(rows.T, mode="economic", overwrite_a=True)
        return basis, design.replace(
            X=upper.T, index=None, shift=None, factor=None, offset=offset
        )

    def lift(
        self,
        draws: np.ndarray,
        generators: list[np.random.BitGenerator],
        workers: Workers,
    ) -> np.ndarray:
        """From reduced draws to whole ones, both shaped (parameter, chain, draw)."""
        (d, n), first = self.basis.shape, self.first
        size, hypers = self.m * (first + d), draws[self.m * (first + n) :]
        out = np.empty((size + len(hypers), *draws.shape[1:]))
        out[size:] = hypers

        def task(chain: int) -> None:
            rng = np.random.Generator(generators[chain])
            for k in range(self.m):
                given = draws[k * (first + n) : (k + 1) * (first + n), chain]
                whole = out[k * (first + d) : (k + 1) * (first + d), chain]
                values = rng.standard_normal((d, draws.shape[2]))
                if self.learned:
                    values *= hypers[self.learned - 1, chain]
                values += self.basis @ (given[first:] - self.basis.T @ values)
                values *= self.scale[:, None]
                whole[:first] = given[:first]
                np.add(values, self.loc[:, None], out=whole[first:])

        workers.map(task, range(draws.shape[1]))
        return out


class Spectrum(RowSpace):
    """For the linear model, whose rows may be rotated too. In the singular vectors the
    design is diagonal, but for the intercept, which is its first column."""

    def _reduce(
        self, design: Design, rows: np.ndarray, offset: np.ndarray
    ) -> tuple[np.ndarray, Design]:
        ends = np.column_stack([np.ones(len(rows)), design.y - offset])
        if design.weight is not None:
            root = np.sqrt(design.weight)[:, None]
            rows *= root
            ends *= root
        basis, values, turn = linalg.svd(rows.T, full_matrices=False, overwrite_a=True)
        within = turn @ ends
        across = np.linalg.qr(ends - turn.T @ within, mode="r")
        ones, y = np.vstack([within, across]).T
        diagonal = sparse.diags_array(values, shape=(len(y), len(values)))
        X = sparse.hstack([sparse.csr_array(ones[:, None][:, : self.first]), diagonal])
        return basis, Design(X.tocsr(), y, design.likelihood)
