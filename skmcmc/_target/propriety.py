"""Whether the data make up for a flat prior."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .mode import Collinear, Expansion
from .penalty import Kind
from .prior import WIDE, Prior

MAX_STEPS = 25
LOOSE = WIDE / 100
FADED = 1e6
HOLDING_SD = 2.5


def proper_mode(find: Callable[[Prior], Expansion], prior: Prior) -> Expansion:
    """The mode, unless the posterior is improper. If only a bound keeps it proper, the
    stand-in is changed to hold the mode near that bound."""
    while True:
        table = prior.factors
        flat = (table["kind"] == Kind.FLAT) & (table["precision"] < LOOSE**-2)
        if not flat.any():
            return find(prior)
        values = np.clip(0, table["lower"], table["upper"])
        try:
            mode = find(prior)
            values = prior.forms @ mode.point
            if (sd := _runaway(mode, flat)) is None:
                return mode
        except Collinear as error:
            sd = np.abs(prior.forms) @ error.sd * flat
        open_ = flat & ~(sd < 0.01 * sd.max())
        nearest = values.clip(table["lower"], table["upper"])
        if not (blocked := open_ & (nearest != values)).any():
            names = list(dict.fromkeys(np.array(prior.names)[open_].tolist()))
            raise ValueError(
                "The posterior is improper: the prior is flat, and the data do not "
                f"bound {names[:6]}. Columns may be collinear or constant, or may "
                "separate the outcomes, as one does that is non-zero only for one "
                "class or for zero counts. Use a proper prior, such as the default."
            )
        table = table.copy()
        table["at"][blocked], table["precision"][blocked] = (
            nearest[blocked],
            HOLDING_SD**-2,
        )
        prior = replace(prior, factors=table)


def _runaway(mode: Expansion, flat: np.ndarray) -> np.ndarray | None:
    """The flat forms' sds, if the data leave some direction open.

    Along it, either the Hessian is the stand-in's own, or each Newton step shrinks it
    by about a factor e, until rounding stops that with next to nothing left.
    """
    forms = mode.objective.prior.forms * flat[:, None]
    widest = sd = np.linalg.norm(forms @ mode.whitener.T, axis=1)
    for _ in range(MAX_STEPS):
        if not widest.max() < LOOSE:
            break
        mode = mode.objective.expand(mode.point - mode.gradient @ mode.whitener)
        before, sd = sd, np.linalg.norm(forms @ mode.whitener.T, axis=1)
        if (np.abs(sd - before) <= 0.02 * sd).all() and widest.max() < LOOSE:
            if sd.max() < 1:
                return None
            plain = mode.objective.expand(np.zeros(len(mode.point))).whitener
            faded = sd > FADED * np.linalg.norm(forms @ plain.T, axis=1)
            return sd * faded if faded.any() else None
        widest = np.maximum(widest, sd)
    return widest
