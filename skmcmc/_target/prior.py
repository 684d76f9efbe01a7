"""A prior in standardised units, and the Gaussian that stands in for it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .penalty import Kind, Penalty

# A density of one value, from `lower` to `upper`; penalty.pxd has the same layout.
# For a form, `at` and `precision` are the mean and precision of its stand-in.
# `learned` counts from 1 to the hyperparameter that multiplies its scale, if any.
# A hyperparameter is held `at` a value while the mode is sought. If positive, it is a
# `power` (1 or -2) of a spread; a power of 0 marks a run of rising cutpoints.
DEFAULTS = {"loc": 0, "scale": 1, "shape": 1, "lower": -np.inf, "upper": np.inf}
DEFAULTS |= {"power": 1, "at": 0, "precision": 0}
FACTOR = np.dtype(
    [("kind", np.intc), ("learned", np.intc)] + [(name, float) for name in DEFAULTS],
    align=True,
)
_BLANK = np.array((Kind.NORMAL, False, *DEFAULTS.values()), FACTOR)
WIDE = 1e12  # the sd of a flat prior's stand-in


def factors(size: int | tuple[int, ...], kind: Kind, **fields: ArrayLike) -> np.ndarray:
    table = np.full(size, _BLANK)
    table["kind"] = kind
    for name, values in fields.items():
        table[name] = values
    return table


def is_bounded(table: np.ndarray) -> np.ndarray:
    return (table["lower"] > -np.inf) | (table["upper"] < np.inf)


@dataclass
class Prior:
    """Independent `factors` on forms @ coefficients, and on the `hypers`.

    Those are the likelihood's own parameters, and then any learned scales. The data's
    precision goes as 1 / (spread^2 + noise), with the first one's spread. On the
    sparse route, `forms` is a sparse identity matrix.
    """

    forms: Any
    factors: np.ndarray
    hypers: np.ndarray
    noise: float
    names: list[str]  # of the forms

    @property
    def needs_warp(self) -> bool:
        return len(self.hypers) > 0 or bool(is_bounded(self.factors).any())

    def first_guess(self) -> Prior:
        """With a stand-in for each factor, before any data are seen."""
        table = self.factors.copy()
        width = table["scale"] * np.where(table["kind"] == Kind.NORMAL, 1, 1.5)
        width[table["kind"] == Kind.FLAT] = WIDE
        span = table["upper"] - table["lower"]
        narrow = span < width
        table["at"], table["precision"] = table["loc"], np.minimum(width, span) ** -2
        table["at"][narrow] = table["lower"][narrow] + span[narrow] / 2
        return replace(self, factors=table).held_at(self.hypers["at"])

    def held_at(self, values: np.ndarray) -> Prior:
        """With the hyperparameters at these values."""
        table, hypers = self.factors.copy(), self.hypers.copy()
        hypers["at"] = values
        if (learned := table["learned"] > 0).any():
            scale = table["scale"][learned] * values[table["learned"][learned] - 1]
            table["precision"][learned] = scale**-2
        return replace(self, factors=table, hypers=hypers)

    def stand_in(self) -> Prior:
        """With every factor replaced by its stand-in, but for a learned scale's."""
        table = self.factors
        scale = table["precision"] ** -0.5
        at = {"loc": table["at"], "at": table["at"], "precision": table["precision"]}
        normal = factors(len(table), Kind.NORMAL, scale=scale, **at)
        normal[table["learned"] > 0] = table[table["learned"] > 0]
        return replace(self, factors=normal)

    def parts(self) -> np.ndarray:
        """A row that picks out the fixed factors, and one for each learned scale's."""
        learned = self.factors["learned"]
        return learned == np.union1d(learned, 0)[:, None]

    def gaussian(self) -> tuple[np.ndarray, np.ndarray]:
        """The stand-in's potential is |root @ coefficients - location|^2 / 2."""
        root = np.sqrt(self.factors["precision"])
        return self.forms * root[:, None], self.factors["at"] * root

    def penalty(
        self, offset: np.ndarray, matrix: np.ndarray, whole: bool
    ) -> Penalty | None:
        """For coefficients offset + matrix @ x: the `whole` potential, or else what the
        stand-in leaves out."""
        table = self.factors.copy()
        if whole:
            table["precision"] = 0
            kept = table["kind"] != Kind.FLAT
        else:
            kept = (table["kind"] != Kind.NORMAL) | (table["learned"] > 0)
            kept |= is_bounded(table)
        if not (kept.any() or len(self.hypers)):
            return None
        forms = self.forms[kept]
        table = np.concatenate([table[kept], self.hypers], dtype=FACTOR)
        return Penalty(table, forms @ matrix, forms @ offset)
