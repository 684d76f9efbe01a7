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
        self.basis, upper = linalg.qr(rows.T, mode="economic", overwrite_a=True)
        self.design = design.replace(
            X=upper.T, index=None, shift=None, factor=None, offset=offset
        )
        reduced = factors((self.m, len(upper)), Kind.NORMAL, learned=self.learned)
        table = np.concatenate([table[:, : self.first], reduced], axis=1, dtype=FACTOR)
        names = ["intercept"] * table.size  # no other can have a flat prior
        self.prior = replace(
            prior, forms=np.eye(table.size), factors=table.ravel(), names=names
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
