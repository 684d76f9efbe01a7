"""The way from a fitted pipeline or search to the estimator at its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._methods import Methods


@dataclass
class Unwrapped:
    model: Any
    transformers: list[Any] = field(default_factory=list)

    def transform(self, X: Any) -> Any:
        for transformer in self.transformers:
            X = transformer.transform(X)
        return X

    def feature_names(self, given: Sequence[str] | None = None) -> Sequence[str] | None:
        """`given`, or what the steps call the model's columns, if they say."""
        if given is not None or hasattr(self.model, "feature_names_in_"):
            return given
        names = None
        for step in self.transformers:
            incoming = getattr(step, "feature_names_in_", names)
            try:
                names = step.get_feature_names_out(incoming)
            except AttributeError:  # the step, or one inside it, names nothing
                names = None
        return names


def unwrap(estimator: Any) -> Unwrapped:
    found = Unwrapped(estimator)
    while not isinstance(model := found.model, Methods):
        if isinstance(model, FrozenEstimator):
            found.model = model.estimator
        elif isinstance(model, Pipeline):
            *steps, found.model = (step for _, step in model.steps)
            found.transformers += [s for s in steps if s not in (None, "passthrough")]
        elif hasattr(model, "best_estimator_"):
            found.model = model.best_estimator_
        else:
            if hasattr(model, "refit"):
                check_is_fitted(model)
            raise TypeError(
                "Expected an estimator from skmcmc, or a Pipeline or a search with "
                f"refit=True that ends in one, but found {type(model).__name__}."
            )
    return found
