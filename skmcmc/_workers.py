"""The threads of one call to `fit` or `predict`."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from typing import Any

import joblib
import numpy as np

from ._blas import BLAS
from ._progress import Bars, Stage


class Workers:
    """Maps functions over threads; compiled loops watch `stop` and leave early."""

    def __init__(self, n_threads: int = 1) -> None:
        self.n_threads = n_threads
        self.stop = np.zeros(1, np.uint8)
        self.pool = ThreadPoolExecutor(n_threads, "skmcmc", BLAS.limit_this_thread)
        self.stages: list[Stage] = []
        self.rows_read = 0
        self.errands: SimpleQueue[tuple[Callable, Future] | None] = SimpleQueue()

    def on_caller[Result](self, function: Callable[[], Result]) -> Result:
        """Call it on the thread that called `run`: Dask goes by that thread's state."""
        reply: Future[Result] = Future()
        self.errands.put((function, reply))
        while wait([reply], timeout=0.1).not_done:
            self.count_pass(0)
        return reply.result()

    def serve(self, between: Callable[[], None]) -> None:
        """Do what `on_caller` is asked, until None is."""
        while True:
            try:
                if not (errand := self.errands.get(timeout=0.1)):
                    return
            except Empty:
                between()
                continue
            function, reply = errand
            try:
                reply.set_result(function())
            except Exception as error:
                reply.set_exception(error)
            between()

    def sweep[Result](
        self, task: Callable[..., Result], design: Any, *arguments: Any
    ) -> list[Result]:
        """task(design, *arguments, chunk), for each chunk of a design's rows."""

        def counted(chunk: range) -> Result:
            result, n_rows = task(design, *arguments, chunk), len(chunk)
            self.rows_read += n_rows  # with no call, at which threads could switch
            return result

        return self.map(counted, design.chunks())

    def count_pass(self, n_rows: int) -> None:
        """For a pass made without `sweep`; a job that was stopped ends here."""
        self.rows_read += n_rows
        if self.stop[0]:
            raise CancelledError

    def map[Item, Result](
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


def run[Result](
    job: Callable[[Workers], Result], n_jobs: int | None, verbose: bool = False
) -> Result:
    """Run `job` off the calling thread, which takes Ctrl-C and draws any progress."""
    with BLAS.borrowed() as blas_threads:
        workers = Workers(
            blas_threads if n_jobs is None else joblib.effective_n_jobs(n_jobs)
        )
        bars = Bars(workers.stages if verbose else [])
        try:
            future = workers.pool.submit(job, workers)
            future.add_done_callback(lambda _: workers.errands.put(None))
            workers.serve(bars.update)
            workers.stop[0] = 1  # for any that a failed job left running
            workers.pool.shutdown()  # a fork that comes next must find no thread
            return future.result()
        finally:
            workers.stop[0] = 1
            workers.pool.shutdown(wait=False)
            bars.close()
