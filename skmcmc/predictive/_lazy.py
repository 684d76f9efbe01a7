"""Methods on Dask collections, which return Dask arrays and compute nothing yet."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from inspect import signature
from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._checks import Seed, seed_sequence
from .._stores import is_dask, open_dask


def blockwise[Method: Callable](axis: int) -> Callable[[Method], Method]:
    """For a method that treats each row apart, and has the rows along this axis."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def wrapper(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            if not is_dask(X):
                return method(self, X, *args, **kwargs)
            given = signature(method).bind(self, X, *args, **kwargs)
            given.apply_defaults()
            _, _, *rest = given.arguments.items()
            return _lazily(self, method.__name__, X, dict(rest), axis)

        return cast(Method, wrapper)

    return decorate


def _lazily(model: Any, name: str, X: Any, options: dict[str, Any], axis: int) -> Any:
    check_is_fitted(model)
    if "random_state" in options:
        options["random_state"] = _fixed(options["random_state"])
    y = [options.pop("y")] if "y" in options else []
    store = open_dask(X, *y)
    # A copy, so that a refit changes no result that has yet to be computed.
    call = partial(_on_block, copy(model), name, options)
    some_y = [getattr(model, "classes_", np.ones(1))[:1]] * len(y)
    return store.lazily(call, call(0, store.columns, *some_y), axis)


def _fixed(random_state: Seed) -> Seed:
    """A seed that picks the same draws for every block."""
    if isinstance(random_state, int | np.integer):
        return random_state
    return int(seed_sequence(random_state).generate_state(1, np.uint64)[0])


def _on_block(
    model: Any, name: str, options: dict[str, Any], number: int, *part: Any
) -> Any:
    if name == "sample_posterior_predictive":  # each block needs noise of its own
        return model._simulate(*part, **options, stream=number)
    return getattr(model, name)(*part, **options)
