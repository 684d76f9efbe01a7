"""Standardised units for the parameters, and the way to and from the user's."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._target.penalty import Kind
from .._target.prior import Prior, factors
from ._extras import Extra
from ._multivariate import whiten

MAX_SCALE = 1e145  # in standardised units; its square must not overflow
MAX_LOCATION = 1e8


@dataclass
class Units:
    """Standardised columns are (X - shift) * factor.

    Parameters are in this order: for each predictor its intercept, if any, its
    coefficients and its groups' effects; then the `extras`. A unit of each is worth
    its step to the user, or 0 if it is fixed by construction.
    """

    shift: np.ndarray
    factor: np.ndarray
    first: int  # 1 with an intercept
    n_predictors: int
    steps: np.ndarray
    offset: np.ndarray
    limits: np.ndarray  # in the user's units
    factors: np.ndarray
    hypers: np.ndarray
    extras: list[Extra]
    noise: float
    names: list[str]
    uncentred: bool  # whether the intercept's factor is for its value at X = 0
    joint: tuple[np.ndarray, np.ndarray] | None  # a multivariate normal's moments

    def _blocks(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views of each predictor's intercept, and of its coefficients."""
        size = len(self.factors) // self.n_predictors
        blocks = values[: len(self.factors)].reshape(self.n_predictors, size, -1)
        return blocks[:, : self.first], blocks[:, self.first :][:, : len(self.shift)]

    def directions(self, values: np.ndarray) -> np.ndarray:
        """The linear part of `to_user`."""
        flat = values.reshape(len(values), -1)
        flat *= self.steps[:, None]
        intercept, coef = self._blocks(flat)
        level = self.shift @ coef
        intercept -= level[:, None]
        flat[len(self.factors) :][self.hypers["power"] == 0] += level[0]  # cutpoints
        return values

    def to_user(self, values: np.ndarray) -> np.ndarray:
        """In place, for a contiguous array whose first axis is the parameter."""
        flat = self.directions(values).reshape(len(values), -1)
        flat += self.offset[:, None]
        return values

    def fixed(self) -> np.ndarray:
        return self.steps == 0

    def from_user(self, parameters: np.ndarray) -> np.ndarray:
        """For all but the extras; a fixed parameter becomes 0."""
        size = len(self.factors)
        values, steps = parameters - self.offset[:size], self.steps[:size]
        intercept, coef = self._blocks(values)
        intercept += (self.shift @ coef)[:, None]
        return np.divide(values, steps, out=np.zeros(size), where=steps > 0)

    def prior(self, dense: bool) -> Prior:
        """Only a dense one can be for a centred and `uncentred` intercept, or joint."""
        table, size, m = self.factors, len(self.factors), self.n_predictors
        if not dense:
            forms = sparse.eye_array(size)
            return Prior(forms, table, self.hypers, self.noise, self.names)
        forms = np.eye(size)
        if self.uncentred or self.joint:
            to_user = self.directions(np.eye(len(self.steps), size))[:size]
        if self.uncentred:
            forms[:: size // m] = to_user[:: size // m] / self.steps[0]
        if self.joint:
            (mean, cov), table = self.joint, table.copy()
            covered = np.tile(np.arange(size // m) >= size // m - mean.shape[1], m)
            rows = covered & (self.steps[:size] > 0)
            live = rows[covered]
            centre = mean.ravel()[live] - self.offset[:size][rows]
            white = whiten(cov[np.ix_(live, live)], np.c_[to_user[rows], centre])
            length = np.abs(white[:, :-1]).max(axis=1)
            forms[rows] = white[:, :-1] / length[:, None]
            table[rows] = factors(
                len(length), Kind.NORMAL, loc=white[:, -1] / length, scale=1 / length
            )
            check_sizes(table)
        return Prior(forms, table, self.hypers, self.noise, self.names)


def check_sizes(table: np.ndarray) -> None:
    flat = table["kind"] == Kind.FLAT
    table["loc"][flat], table["scale"][flat] = 0, 1
    if max(table["scale"].max(), 1 / max(table["scale"].min(), 1e-300)) > MAX_SCALE:
        raise ValueError(
            f"A prior's scale, times its column's standard deviation, is beyond "
            f"{MAX_SCALE:g} or below {1 / MAX_SCALE:g}. Rescale it or the column."
        )
    if np.abs(table["loc"].clip(table["lower"], table["upper"])).max() > MAX_LOCATION:
        raise ValueError(
            f"A prior's loc or bound, times its column's standard deviation, is beyond "
            f"{MAX_LOCATION:g} on the scale of the linear predictor. Check its units."
        )
