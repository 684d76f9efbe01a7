"""Models side by side, by their leave-one-out predictions."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ..posterior import Summary
from ._loo import Loo, total_and_error


class Comparison(Summary):
    """A mapping from column name to array, with an entry for each model."""

    _index = "model"
    _formats = dict.fromkeys(["elpd", "se", "elpd_diff", "se_diff", "p_loo"], ".1f")
    _formats |= {"weight": ".2f", "unreliable": "d"}


def compare(results: Mapping[str, Loo]) -> Comparison:
    """Rank models of the same outcomes by `loo`, the best first.

    Parameters
    ----------
    results : dict
        From each model's name to its `loo`.

    Returns
    -------
    Summary
        `elpd_diff` is the gap to the best model and `se_diff` its standard error,
        row by row. `weight` is the model's share in the mixture that predicts best
        (stacking), and `unreliable` its number of rows with a high Pareto k.
    """
    if not (
        isinstance(results, Mapping)
        and results
        and all(isinstance(result, Loo) for result in results.values())
    ):
        raise ValueError(
            "compare takes a dict from names to results of loo, such as "
            "{'small': small.loo(X_small, y), 'full': full.loo(X, y)}."
        )
    if len({result._checksum for result in results.values()}) > 1:
        raise ValueError(
            "The models were fitted to different outcomes or weights, so their "
            "densities cannot be compared."
        )
    names = sorted(results, key=lambda name: -results[name].elpd)
    ranked = [results[name] for name in names]
    pointwise = np.array([result.pointwise for result in ranked])
    weight = ranked[0].sample_weight
    gaps = np.array([total_and_error(row, weight) for row in pointwise - pointwise[0]])
    columns = {
        "elpd": np.array([result.elpd for result in ranked]),
        "se": np.array([result.se for result in ranked]),
        "elpd_diff": gaps[:, 0],
        "se_diff": gaps[:, 1],
        "p_loo": np.array([result.p_loo for result in ranked]),
        "weight": _stack(pointwise, weight),
        "unreliable": np.array([len(result.unreliable) for result in ranked]),
    }
    caption = "Leave-one-out log predictive density, the best first"
    return Comparison(list(map(str, names)), columns, caption)


def _stack(pointwise: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The mixture with the highest log score (Yao et al., 2018)."""
    densities = np.maximum(softmax(pointwise, axis=0), 1e-100)

    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        # With this penalty the least loss has shares that sum to 1, unconstrained.
        mixture = shares @ densities
        value = weight.sum() * shares.sum() - weight @ np.log(mixture)
        return value, weight.sum() - densities @ (weight / mixture)

    n_models = len(densities)
    start, bounds = np.full(n_models, 1 / n_models), [(1e-12, 1)] * n_models
    shares = minimize(loss, start, jac=True, bounds=bounds, tol=1e-14).x
    return shares / shares.sum()
