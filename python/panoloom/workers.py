"""Threads and progress for one call into the library."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Takes a stage's name, its finished steps and its total. Called on the caller's thread."""


class Workers:
    """Runs jobs that release the GIL side by side."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, not {threads}")
        self.threads = min(threads or _cores(), 4 * _cores())
        self._progress = progress

    def report(self, stage: str, done: int, total: int) -> None:
        if self._progress:
            self._progress(stage, done, total)

    def map(
        self, stage: str, job: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Yield the results in order. Few run ahead, so that large results do not pile up."""
        self.report(stage, 0, len(items))
        pool = ThreadPoolExecutor(self.threads)
        ahead = 2 * self.threads
        try:
            running: deque[Future[Result]] = deque(pool.submit(job, item) for item in items[:ahead])
            for done in range(len(items)):
                result = running.popleft().result()
                if done + ahead < len(items):
                    running.append(pool.submit(job, items[done + ahead]))
                self.report(stage, done + 1, len(items))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
