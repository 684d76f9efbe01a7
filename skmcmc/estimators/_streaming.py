"""From rows that are not in memory to a problem, by one pass over them."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import validate_data

from .. import _workers
from .._progress import Stage
from .._stores import Part, Store
from .._target import columns
from .._target.blocks import Blocks
from .._target.design import Design
from .._workers import Workers
from ..priors._standardise import Roles
from . import _inputs
from ._model import Model, Observed, counted
from ._problem import Streamed

if TYPE_CHECKING:
    from ._base import BayesianGLM


@dataclass
class Summary:
    n_rows: int
    offset_powers: np.ndarray
    # Each is empty if no row counts, and otherwise has one item.
    columns: list[columns.Columns]
    weighted: list[Observed]
    plain: list[Observed]  # with no weights or offsets, for the fingerprint


@dataclass
class Reader:
    """What goes to the blocks. Its `estimator` knows the columns, and has no draws."""

    estimator: "BayesianGLM"
    roles: Roles

    def _read(self, part: Part) -> tuple[Any, Observed]:
        X, y = _inputs.read(self.estimator, part.X, part.y, reset=False)
        X, weight = _inputs.readable(X), _inputs.read_weights(part.weight, len(y))
        offset = _inputs.read_offset(X, self.roles.offset, self.roles.names)
        return X, Observed(y, weight, offset)

    def design(self, model: Model, part: Part) -> Design | None:
        X, observed = self._read(part)
        observed.y = self.estimator._encode(observed.y, reset=False)
        observed, rows = counted(X, observed, self.roles.names)
        return model.design(X, observed, rows) if len(observed.y) else None

    def summarise(self, _: int, part: Part, workers: Workers) -> Summary:
        X, every = self._read(part)
        has_labels = is_classifier(self.estimator)
        if not has_labels:
            every.y = self.estimator._encode(every.y, reset=False)
        observed, rows = counted(X, every, self.roles.names)
        found = Summary(len(observed.y), _inputs.powers(every.offset), [], [], [])
        if found.n_rows or has_labels:  # a label of weight 0 still names a class
            found.weighted = [
                self.estimator._condense(every if has_labels else observed)
            ]
        if found.n_rows:
            design = Design(X, None, None, observed.weight, rows)
            found.columns = [columns.scan(design, workers)]
            _inputs.check_range(found.columns[0], X, self.roles.names)
            found.plain = [self.estimator._condense(Observed(observed.y, None, None))]
        return found

    def merge(self, parts: list[Summary]) -> Summary:
        scanned = [item for part in parts for item in part.columns]
        return Summary(
            sum(part.n_rows for part in parts),
            np.sum([part.offset_powers for part in parts], axis=0),
            [columns.pool(scanned)] if scanned else [],
            self._pool([item for part in parts for item in part.weighted]),
            self._pool([item for part in parts for item in part.plain]),
        )

    def _pool(self, parts: list[Observed]) -> list[Observed]:
        if not parts:
            return []
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        joined = [None if own[0] is None else np.concatenate(own) for own in fields]
        return [self.estimator._condense(Observed(*joined))]  # type: ignore[arg-type]


def problem(estimator: "BayesianGLM", store: Store) -> Streamed:
    """As `fit` would make from the rows in memory, with what it learns of them."""
    reader = clone(estimator)
    for model in (estimator, reader):
        validate_data(model, store.columns, skip_check_array=True)
        model.groups_ = {}
    roles, priors = estimator._roles([]), estimator._priors()
    reading = Reader(reader, roles)

    def scan(workers: Workers) -> Summary | None:
        workers.stages.append(Stage("first pass", "passes", lambda: store.n_passes))
        return store.reduce(reading.summarise, reading.merge, workers)

    found = _workers.run(scan, estimator.n_jobs, bool(estimator.verbose))
    if found is None:
        raise ValueError("X has 0 samples.")
    _inputs.check_total(sum(part.count for part in found.weighted), found.n_rows)
    _inputs.check_unscaled(found.offset_powers, estimator.offset_column)
    (scanned,), (observed,), (plain,) = found.columns, found.weighted, found.plain
    _inputs.check_spread(scanned, roles.names)

    reader._encode(observed.y, reset=True)
    observed.y = estimator._encode(observed.y, reset=True)
    model = estimator._model(observed)
    empty = Design(np.empty((0, len(roles.names))), [], model.likelihood)
    blocks = Blocks(store, partial(reading.design, model), empty, found.n_rows)
    y = estimator._encode(plain.y, reset=False) * plain.weight
    return Streamed(blocks, y, model, priors, roles, [], scanned)
