"""What every store does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .. import _workers
from .._workers import Workers

MAX_HELD = 2**27  # entries of X that may be brought into memory


class Part(NamedTuple):
    """A block of the user's rows, unchecked."""

    X: Any
    y: Any = None
    weight: Any = None


class Store(ABC):
    """Blocks of rows. `columns` is an X in memory with the same columns."""

    columns: Any
    n_passes = 0

    def reduce[Result](
        self,
        task: Callable[[int, Part, Workers], Result | None],
        merge: Callable[[list[Result]], Result],
        workers: Workers,
    ) -> Result | None:
        """task(number, part, workers) on each block that has rows, merged in an order
        that depends on the blocks alone. A result of None is left out."""
        self.n_passes += 1
        return self._reduce(partial(_visit, task), partial(_merge, merge), workers)

    @abstractmethod
    def _reduce(self, task: Callable, merge: Callable, workers: Workers) -> Any: ...


def _visit(task: Callable, number: int, part: tuple) -> Any:
    part = Part(*part)
    try:
        if part.X.shape[0] or len(part.y):
            return _workers.run(partial(task, number, part), 1)
    except ValueError as error:
        raise ValueError(f"In block {number} of the rows: {error}") from error
    return None


def _merge(merge: Callable, *results: Any) -> Any:
    found = [result for result in results if result is not None]
    return _workers.run(lambda _: merge(found), 1) if found else None


def is_dask(X: object) -> bool:
    return type(X).__module__.startswith("dask.")


def check_held(n_rows: float, n_columns: int, cause: str) -> None:
    if n_rows * n_columns > MAX_HELD:
        raise ValueError(
            f"{cause}. About {n_rows:,.0f} rows of {n_columns} columns would have to "
            f"be held in memory, and the limit is {MAX_HELD // n_columns:,}. Use fewer "
            "columns or rows, or if there is room for all, pass X as a NumPy array."
        )
