"""Holds BLAS to one thread, which fixes its rounding, while any job runs."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import joblib
from threadpoolctl import ThreadpoolController


class SharedBlas:
    """The first job to begin sets the limit, and the last to end lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_jobs = 0
        if sys.platform != "win32":
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_jobs,
            )

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    @contextmanager
    def borrowed(self) -> Iterator[int]:
        """Yield the number of threads that BLAS would otherwise use."""
        with self._lock:
            if self._n_jobs == 0:
                allowed = [blas["num_threads"] for blas in self._controller.info()]
                self._n_threads = min(allowed) if allowed else joblib.cpu_count()
                self._limit = self._controller.limit(limits=1)
                self._let_go()
            self._n_jobs += 1
        try:
            yield self._n_threads
        finally:
            with self._lock:
                self._n_jobs -= 1
                if self._n_jobs == 0:
                    self._restore()

    def limit_this_thread(self) -> None:
        """For a job's threads: MKL, and OpenBLAS on OpenMP, keep a limit for each."""
        with self._lock:
            if self._n_jobs:
                self._controller.limit(limits=1)
                self._let_go()

    def _restore(self) -> None:
        self._limit.restore_original_limits()
        self._let_go()

    def _let_go(self) -> None:
        """Once a thread has limited OpenBLAS, threadpoolctl ignores every other thread
        until that one leaves a `with` block."""
        with self._controller.limit():
            pass

    def _forget_jobs(self) -> None:
        """A forked child has none of the threads that were running them."""
        self._lock.release()
        if self._n_jobs:
            self._n_jobs = 0
            self._restore()


BLAS = SharedBlas()
