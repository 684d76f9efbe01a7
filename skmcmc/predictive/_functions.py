"""The estimators' methods, as functions that also take a pipeline or a search."""

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import getdoc, signature
from typing import TYPE_CHECKING, Any, Concatenate

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Seed
from ..posterior import Summary
from ._methods import Methods, RegressorMethods
from ._unwrap import unwrap

if TYPE_CHECKING:
    from xarray import DataTree


HEADING = "Parameters\n----------\n"
ESTIMATOR = (
    "estimator : estimator, pipeline or search\n    `X` goes through its steps.\n"
)


def _lift[Result, **Arguments](
    method: Callable[Concatenate[Any, Any, Arguments], Result],
) -> Callable[Concatenate[Any, Any, Arguments], Result]:
    """A function of (estimator, X, ...) from a method of (X, ...)."""

    @wraps(method)
    def function(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        found = unwrap(estimator)
        call = getattr(found.model, method.__name__)
        return call(found.transform(X), *args, **kwargs)

    original = signature(method)
    first, *rest = original.parameters.values()
    vars(function)["__signature__"] = original.replace(
        parameters=[first.replace(name="estimator"), *rest]
    )
    function.__module__, function.__qualname__ = "skmcmc", method.__name__
    function.__doc__ = (getdoc(method) or "").replace(HEADING, HEADING + ESTIMATOR)
    return function


bayes_r2 = _lift(Methods.bayes_r2)
log_likelihood = _lift(Methods.log_likelihood)
loo = _lift(Methods.loo)
predict = _lift(RegressorMethods.predict)
predict_interval = _lift(Methods.predict_interval)
sample_expected_outcome = _lift(Methods.sample_expected_outcome)
sample_linear_predictor = _lift(Methods.sample_linear_predictor)
sample_posterior_predictive = _lift(Methods.sample_posterior_predictive)
sample_prior_predictive = _lift(Methods.sample_prior_predictive)


def sample_posterior(
    estimator: Any, n_samples: int | None = None, random_state: Seed = None
) -> dict[str, np.ndarray]:
    """The final estimator's `sample_posterior`."""
    return unwrap(estimator).model.sample_posterior(n_samples, random_state)


def summary(
    estimator: Any, level: float = 0.9, feature_names: Sequence[str] | None = None
) -> Summary:
    """The final estimator's `summary`, with columns named by the steps before it."""
    found = unwrap(estimator)
    return found.model.summary(level, found.feature_names(feature_names))


def to_arviz(
    estimator: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    feature_names: Sequence[str] | None = None,
    random_state: Seed = None,
) -> "DataTree":
    """The final estimator's `to_arviz`, with columns named by the steps before it."""
    found = unwrap(estimator)
    X = None if X is None else found.transform(X)
    return found.model.to_arviz(X, y, found.feature_names(feature_names), random_state)
