"""Where each named parameter is in the flat vector that a fit samples."""

from collections.abc import Sequence

import numpy as np

from ..priors._units import Units

Draws = dict[str, np.ndarray]


def split(draws: np.ndarray, units: Units, n_predictors: int) -> Draws:
    """Name the parts of draws whose last axis is the parameter."""
    lead, n_features = draws.shape[:-1], len(units.shift)
    position = len(units.prior.factors)
    blocks = draws[..., :position].reshape(*lead, n_predictors, -1)
    if n_predictors == 1:
        blocks = blocks[..., 0, :]
    named = {
        "coef": np.ascontiguousarray(blocks[..., -n_features:]),
        "intercept": blocks[..., :-n_features].sum(axis=-1),
    }
    for extra in units.extras:
        values = draws[..., position : position + len(extra.factors)]
        position += len(extra.factors)
        if extra.name == "cutpoints":
            named[extra.name] = values.copy()
            del named["intercept"]
        else:
            named[extra.name] = values[..., 0].copy()
    return named


def join(
    named: Draws, with_intercept: bool, features: Sequence[str], classes: Sequence
) -> tuple[list[str], list[np.ndarray]]:
    """The inverse, for (chain, draw, ...) arrays: a label for each parameter, and
    blocks to stack along the last axis. Cutpoints lie between `classes`, in order."""
    coef, labels = named["coef"], ["intercept"] * with_intercept + list(features)
    blocks = [coef]
    if coef.ndim == 4:
        labels = [f"{label}[{name}]" for name in classes for label in labels]
        blocks = list(np.moveaxis(coef, 2, 0))
    if with_intercept:
        intercepts = np.moveaxis(np.atleast_3d(named["intercept"]), 2, 0)
        blocks = [part for pair in zip(intercepts, blocks, strict=True) for part in pair]
    for name, values in named.items():
        if name == "cutpoints":
            labels += [f"{a}|{b}" for a, b in zip(classes, classes[1:], strict=False)]
        elif name in ("coef", "intercept"):
            continue
        else:
            labels.append(name)
        blocks.append(values)
    return labels, blocks
