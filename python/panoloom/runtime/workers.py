"""Threads, a cluster's workers and progress, for one call into the library."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from panoloom import _core
from panoloom.runtime.machine import cores
from panoloom.runtime.store import Needs, Store
from panoloom.scene.errors import PanoloomError
from panoloom.scene.options import Progress, check_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough to keep a large cluster busy, and few enough that results do not flood it.
_REMOTE_AHEAD = 256


class _JobError(Exception):
    """Carries a job's own error through an executor, so that all others are the executor's."""


def _attempt(job: Callable[[Item], Result], item: Item) -> Result:
    try:
        return job(item)
    except Exception as error:
        raise _JobError(error) from error


@contextmanager
def _blaming_the_executor() -> Iterator[None]:
    try:
        yield
    except _JobError as failure:
        raise failure.args[0]  # noqa: B904  It keeps its own cause.
    except (PanoloomError, MemoryError):
        raise
    except CancelledError as error:
        cause = "it was shut down, or lost its scheduler"
        raise PanoloomError(f"the executor cancelled the work: {cause}") from error
    except Exception as error:
        raise PanoloomError(f"the executor failed: {type(error).__name__}: {error}") from error


class Workers:
    """Runs jobs that release the GIL side by side."""

    def __init__(
        self,
        store: Store | None = None,
        *,
        threads: int | None = None,
        memory: int | str | None = None,
        scratch: str | os.PathLike[str] | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        if threads is not None:
            check_whole("threads", threads, 1, 2**31 - 1)
        self.threads = self._most_threads = min(int(threads or cores()), 4 * cores())
        self.store = store or Store()
        self.store.configure(memory, scratch)
        self.executor = executor
        self._progress = progress

    def make_room(self, needs: Needs) -> None:
        """Fit the threads and the store to the budget, or raise LimitError."""
        self.threads = self.store.make_room(needs, self._most_threads)

    def context(self) -> _core.Context:
        return _core.Context(self.threads)

    def report(self, stage: str, done: int = 0, total: int = 1) -> None:
        if self._progress:
            self._progress(stage, done, total)

    def map(
        self, stage: str, job: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Yield the results in order. Few run ahead, so that large results do not pile up."""
        pool = ThreadPoolExecutor(self.threads)
        try:
            yield from self._in_order(pool, 2 * self.threads, stage, job, items)
            pool.shutdown()
        finally:
            pool.shutdown(wait=False)  # Ctrl-C does not wait for the jobs that are running.

    def run(self, stage: str, job: Callable[[Item], object], items: Sequence[Item]) -> None:
        """The same for jobs whose results are not wanted, and so are freed at once."""

        def unheard(item: Item) -> None:
            job(item)

        deque(self.map(stage, unheard, items), maxlen=0)

    def spread(
        self,
        stage: str,
        job: Callable[[Item], Result],
        items: Sequence[Item],
        result_bytes: int = 1,
    ) -> Iterator[Result]:
        """The same on the executor, if there is one. Jobs, items and results must pickle."""
        if self.executor is None:
            return self.map(stage, job, items)
        ahead = min(max(self.store.room // result_bytes, 1), _REMOTE_AHEAD)
        return self._in_order(self.executor, ahead, stage, job, items)

    def _in_order(
        self,
        pool: Executor,
        ahead: int,
        stage: str,
        job: Callable[[Item], Result],
        items: Sequence[Item],
    ) -> Iterator[Result]:
        self.report(stage, 0, len(items))
        running: deque[Future[Result]] = deque()
        try:
            with _blaming_the_executor():
                running.extend(pool.submit(_attempt, job, item) for item in items[:ahead])
            for done in range(len(items)):
                with _blaming_the_executor():
                    result = running[0].result()
                    running.popleft()
                    if done + ahead < len(items):
                        running.append(pool.submit(_attempt, job, items[done + ahead]))
                self.report(stage, done + 1, len(items))
                yield result
        finally:
            for future in running:
                future.cancel()
