"""A fit in ArviZ's container."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from xarray import DataTree


def convert(
    model: Any, feature_names: Sequence[str] | None, data: dict[str, np.ndarray]
) -> "DataTree":
    """`data` maps a group to outcomes' values, shaped (row,) or (draw, row)."""
    import xarray as xr

    n_chains, n_draws = model.posterior_["coef"].shape[:2]
    samples = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}

    def array(values: np.ndarray, axes: dict[str, Any]) -> xr.DataArray:
        shape = [len(labels) for labels in axes.values()]
        return xr.DataArray(values.reshape(shape), axes, list(axes))

    groups: dict[str, dict[str, Any]] = {
        "posterior": {
            name: array(draws, samples | axes)
            for name, draws, axes in _variables(model, feature_names)
        },
        "sample_stats": {
            name: value
            for name, value in {**vars(model.sampler_), **model.diagnostics_}.items()
            if isinstance(value, Real)
        },
    }
    # Divergences are counted but not located, so each draw is known only if none was.
    if not model.diagnostics_.divergences:
        diverging = np.zeros(n_chains * n_draws, bool)
        groups["sample_stats"]["diverging"] = array(diverging, samples)
    for group, values in data.items():
        rows = {"row": np.arange(values.shape[-1])}
        groups[group] = {
            "y": array(values, samples | rows if values.ndim > 1 else rows)
        }
    attributes = {
        "inference_library": "skmcmc",
        "inference_library_version": version("skmcmc"),
        "sampler": model.sampler_._label(),
    }
    return xr.DataTree.from_dict(
        {name: xr.Dataset(group, attrs=attributes) for name, group in groups.items()}
    )


def _variables(
    model: Any, feature_names: Sequence[str] | None
) -> Iterator[tuple[str, np.ndarray, dict[str, list[str]]]]:
    """`posterior_`, less what is fixed, with labels for the axes after the draws."""
    features = model._column_names(feature_names)
    for name, draws in model.posterior_.items():
        axes, varies = {}, np.ptp(draws, axis=(0, 1)) > 0
        if name == "cutpoints":
            axes["cutpoint"] = [f"{low}|{high}" for low, high in pairwise(model.order_)]
        elif name == "group_scale":
            axes["factor"] = list(model.groups_)
        elif draws.ndim == 3 + (name in ("coef", "group_intercept")):
            axes["class"] = list(map(str, model.classes_))
        if name == "coef":
            kept = np.flatnonzero(np.atleast_2d(varies).any(axis=0))
            draws, axes["feature"] = draws[..., kept], [features[j] for j in kept]
        elif name == "group_intercept":
            axes["level"] = [
                f"{factor}: {level}"
                for factor, levels in model.groups_.items()
                for level in levels.tolist()
            ]
        if varies.any():
            yield name, draws.copy(), axes
