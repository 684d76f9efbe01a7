"""Whether the data make up for a flat prior."""

from dataclasses import replace

import numpy as np

from .mode import Expansion
from .penalty import Kind
from .prior import WIDE, Prior

MAX_STEPS = 40
LOOSE = WIDE / 100
HOLDING_SD = 2.5


def check_proper(mode: Expansion) -> Prior | None:
    """Refuse an improper posterior. If only a bound keeps it proper, return a prior
    whose stand-in keeps the mode near that bound.

    Along a direction that the data leave open, either the Hessian is the stand-in's
    own, or each Newton step shrinks it by about a factor e.
    """
    objective, prior = mode.objective, mode.objective.prior
    table = prior.factors
    flat = (table["kind"] == Kind.FLAT) & (table["precision"] < LOOSE**-2)
    if not flat.any():
        return None
    forms = prior.forms[flat]
    first = sd = np.linalg.norm(forms @ mode.whitener.T, axis=1)
    for _ in range(MAX_STEPS):
        if sd.max() > LOOSE:
            break
        mode = objective.expand(mode.point - mode.gradient @ mode.whitener)
        before, sd = sd, np.linalg.norm(forms @ mode.whitener.T, axis=1)
        if np.abs(np.log(sd / before)).max() < 0.02 and sd.max() < LOOSE:
            return None

    open_ = np.flatnonzero(flat)[(sd > LOOSE) | (sd > 0.1 * max(sd.max(), first.max()))]
    values = prior.forms[open_] @ mode.point
    nearest = values.clip(table["lower"][open_], table["upper"][open_])
    if (blocked := nearest != values).any():
        table = table.copy()
        table["at"][open_[blocked]] = nearest[blocked]
        table["precision"][open_[blocked]] = HOLDING_SD**-2
        return replace(prior, factors=table)
    names = list(dict.fromkeys(prior.names[j] for j in open_))
    raise ValueError(
        f"The posterior is improper: the prior is flat, and the data do not bound "
        f"{names[:6]}. Columns may be collinear or constant, or may separate the "
        "outcomes, as one does that is non-zero only for one class or for zero counts. "
        "Use a proper prior, such as the default."
    )
