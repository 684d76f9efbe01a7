"""Where each named parameter is in the flat vector that a fit samples."""

from collections.abc import Sequence

import numpy as np

from ..priors._units import Units

Draws = dict[str, np.ndarray]
Groups = dict[str, np.ndarray]  # each factor's sorted levels


def split(draws: np.ndarray, units: Units) -> Draws:
    """Name the parts of draws whose last axis is the parameter."""
    position, m = len(units.factors), units.n_predictors
    blocks = draws[..., :position].reshape(*draws.shape[:-1], m, -1)
    blocks = blocks[..., 0, :] if m == 1 else blocks
    ends = [units.first, units.first + len(units.shift)]
    intercept, coef, effects = np.split(blocks, ends, axis=-1)
    named = {"coef": np.ascontiguousarray(coef), "intercept": intercept.sum(axis=-1)}
    if effects.size:
        named["group_intercept"] = np.ascontiguousarray(effects)
    for extra in units.extras:
        values = draws[..., position : position + len(extra.factors)]
        position += len(extra.factors)
        is_list = extra.name in ("cutpoints", "group_scale")
        named[extra.name] = (values if is_list else values[..., 0]).copy()
    if "cutpoints" in named:
        del named["intercept"]
    return named


def level_names(groups: Groups) -> list[str]:
    return [f"{name}[{level}]" for name in groups for level in groups[name].tolist()]


def join(
    named: Draws,
    with_intercept: bool,
    features: Sequence[str],
    classes: Sequence,
    groups: Groups,
) -> tuple[list[str], list[np.ndarray]]:
    """The inverse, for (chain, draw, ...) arrays: a label for each parameter, and
    blocks to stack along the last axis. Cutpoints lie between `classes`, in order."""
    labels, blocks = list(features), [named["coef"]]
    if with_intercept:
        labels, blocks = (
            ["intercept", *labels],
            [named["intercept"][..., None], *blocks],
        )
    if "group_intercept" in named:
        labels, blocks = (
            labels + level_names(groups),
            [*blocks, named["group_intercept"]],
        )
    if named["coef"].ndim == 4:
        labels = [f"{label}[{name}]" for name in classes for label in labels]
        blocks = [block[:, :, k] for k in range(len(classes)) for block in blocks]
    for name, values in named.items():
        if name == "cutpoints":
            labels += [f"{a}|{b}" for a, b in zip(classes, classes[1:], strict=False)]
        elif name == "group_scale":
            labels += [f"{name}[{factor}]" for factor in groups]
        elif name in ("coef", "intercept", "group_intercept"):
            continue
        else:
            labels.append(name)
        blocks.append(values)
    return labels, blocks
