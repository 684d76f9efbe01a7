"""A fitted estimator's draws, with a name for each axis and each entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np


@dataclass
class Variable:
    draws: np.ndarray  # (chain, draw, *axes)
    axes: dict[str, list[str]]


def variables(model: Any, feature_names: Sequence[str] | None) -> dict[str, Variable]:
    """`posterior_`, less the coefficients and intercept that are fixed."""
    names = model._feature_names() if feature_names is None else list(feature_names)
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"{len(names)} feature names were given, but the model has "
            f"{model.n_features_in_} columns."
        )
    found = {}
    for name, draws in model.posterior_.items():
        axes = {}
        varies = np.ptp(draws, axis=(0, 1)) > 0
        if name == "cutpoints":
            axes["cutpoint"] = [f"{low}|{high}" for low, high in pairwise(model.order_)]
        elif draws.ndim == 3 + (name == "coef"):
            axes["class"] = list(map(str, model.classes_))
        if name == "coef":
            kept = np.flatnonzero(np.atleast_2d(varies).any(axis=0))
            draws, axes["feature"] = draws[..., kept], [str(names[j]) for j in kept]
        if varies.any():
            found[name] = Variable(draws.copy(), axes)
    return found
