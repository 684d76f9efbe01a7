"""A design whose rows stay where they are stored, and are only ever passed over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._stores import Part, Store, check_held
from .._workers import Workers
from .design import Design

CHANGED = (
    "The data changed between two passes. Every pass must find the same rows: do not "
    "write to the files during a fit, and give any random step in Dask a seed."
)


@dataclass
class Sketch:
    """Rows that stand for all. Each had a `share` as its chance of being kept, and its
    weight has been divided by that."""

    design: Design
    share: np.ndarray


@dataclass
class Blocks:
    """`read` makes a Design of a block, or None if no row of it counts. It is then
    standardised as `empty` is. `sketch` is held in memory, to steer by."""

    store: Store
    read: Callable[[Part], Design | None]
    empty: Design
    n_rows: int
    sketch: Sketch | None = None

    def __post_init__(self) -> None:
        self.likelihood, self.intercept = self.empty.likelihood, self.empty.intercept
        self.n_columns, self.n_predictors = (
            self.empty.n_columns,
            self.empty.n_predictors,
        )
        self.n_parameters = self.empty.n_parameters

    def replace(self, **changes: Any) -> Blocks:
        return replace(self, empty=self.empty.replace(**changes))

    def without_rows(self) -> Design:
        return self.empty

    def reduce[Result](
        self,
        task: Callable[[Design, Workers], Result],
        merge: Callable[[list[Result]], Result],
        workers: Workers,
    ) -> Result:
        """One pass. `merge` makes one result of several, and of those in their turn."""
        return self.reduce_numbered(lambda _, *given: task(*given), merge, workers)

    def reduce_numbered[Result](
        self,
        task: Callable[[int, Design, Workers], Result],
        merge: Callable[[list[Result]], Result],
        workers: Workers,
    ) -> Result:
        """The same, for a task that is also told which block it has."""
        visit = partial(_visit, self.read, self.empty, task)
        found = self.store.reduce(visit, partial(_merge, merge), workers)
        if found is None or found[0] != self.n_rows:
            raise ValueError(CHANGED)
        workers.count_pass(self.n_rows)
        return found[1]

    def fetch(self, workers: Workers) -> Design:
        """Every row."""
        check_held(self.n_rows, self.n_columns, "No row of these data can be sampled")
        return self.reduce(lambda block, _: concatenate([block]), concatenate, workers)


def _visit[Result](
    read: Callable[[Part], Design | None],
    empty: Design,
    task: Callable[[int, Design, Workers], Result],
    number: int,
    part: Part,
    workers: Workers,
) -> tuple[int, Result] | None:
    if (design := read(part)) is None:
        return None
    scaling = {"shift": empty.shift, "factor": empty.factor}
    design = design.replace(intercept=empty.intercept, **scaling)
    return design.n_rows, task(number, design, workers)


def _merge[Result](
    merge: Callable[[list[Result]], Result], found: list[tuple[int, Result]]
) -> tuple[int, Result]:
    return sum(n_rows for n_rows, _ in found), merge([result for _, result in found])


def concatenate(designs: Sequence[Design]) -> Design:
    """A copy of their rows, which keeps no block alive."""
    first, rows = designs[0], []
    for design in designs:
        X = design.X if design.index is None else design.X[design.index]
        rows.append(X.toarray() if sparse.issparse(X) else X)
    weight = offset = None
    if any(design.weight is not None for design in designs):
        weight = np.concatenate(
            [np.ones(d.n_rows) if d.weight is None else d.weight for d in designs]
        )
    if first.offset is not None:
        offset = np.concatenate([d.offset for d in designs if d.offset is not None])
    y = np.concatenate([design.y for design in designs])
    return first.replace(
        X=np.concatenate(rows), y=y, weight=weight, offset=offset, index=None
    )
