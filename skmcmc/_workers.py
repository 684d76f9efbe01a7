"""The threads of one call to `fit` or `predict`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from ._progress import Bars, Stage

Item = TypeVar("Item")
Result = TypeVar("Result")


class _SharedBlas:
    """Holds BLAS to one thread, which fixes its rounding, while any job runs."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._n_jobs = 0

    @contextmanager
    def borrowed(self) -> Iterator[int]:
        """Yield the number of threads that BLAS would otherwise use."""
        with self._lock:
            if self._n_jobs == 0:
                allowed = [blas["num_threads"] for blas in self._controller.info()]
                self._n_threads = min(allowed) if allowed else joblib.cpu_count()
                self._limit = self._controller.limit(limits=1)
            self._n_jobs += 1
        try:
            yield self._n_threads
        finally:
            with self._lock:
                self._n_jobs -= 1
                if self._n_jobs == 0:
                    self._limit.restore_original_limits()


_blas = cache(_SharedBlas)


class Workers:
    """Maps functions over threads; compiled loops watch `stop` and leave early."""

    def __init__(self, n_threads: int = 1) -> None:
        self.n_threads = n_threads
        self.stop = np.zeros(1, np.uint8)
        self.pool = ThreadPoolExecutor(n_threads, "skmcmc")
        self.stages: list[Stage] = []
        self.rows_read = 0

    def sweep(
        self, task: Callable[..., Result], design: Any, *arguments: Any
    ) -> list[Result]:
        """task(design, *arguments, chunk), for each chunk of a design's rows."""

        def counted(chunk: range) -> Result:
            result = task(design, *arguments, chunk)
            self.rows_read += len(chunk)
            return result

        return self.map(counted, design.chunks())

    def count_pass(self, n_rows: int) -> None:
        """For a pass made without `sweep`; a job that was stopped ends here."""
        self.rows_read += n_rows
        if self.stop[0]:
            raise CancelledError

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Results in the order of `items`; the calling thread does its share."""
        results: list[Any] = [None] * len(items)
        queue = enumerate(items)

        def drain() -> None:
            for position, item in queue:
                if not self.stop[0]:
                    results[position] = function(item)

        n_helpers = min(self.n_threads, len(items)) - 1
        helpers = [self.pool.submit(drain) for _ in range(n_helpers)]
        drain()
        for helper in helpers:
            # One that has not begun may be queued behind a map that waits for this.
            if not helper.cancel():
                helper.result()
        if self.stop[0]:
            raise CancelledError
        return results


def run(
    job: Callable[[Workers], Result], n_jobs: int | None, verbose: bool = False
) -> Result:
    """Run `job` off the calling thread, which takes Ctrl-C and draws any progress."""
    with _blas().borrowed() as blas_threads:
        workers = Workers(
            blas_threads if n_jobs is None else joblib.effective_n_jobs(n_jobs)
        )
        bars = Bars(workers.stages if verbose else [])
        try:
            future = workers.pool.submit(job, workers)
            while wait([future], timeout=0.1).not_done:
                bars.update()
            return future.result()
        finally:
            workers.stop[0] = 1
            workers.pool.shutdown(wait=False)
            bars.close()
