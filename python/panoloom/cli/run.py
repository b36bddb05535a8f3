"""What lasts for one command: its cluster, its timings and its report."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, wait
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from panoloom.cli.report import Report
from panoloom.cli.settings import Settings
from panoloom.cli.terminal import progress_bar, show
from panoloom.cli.timings import Timings
from panoloom.errors import PanoloomError
from panoloom.memory.machine import reuse_freed_memory
from panoloom.options import RunOptions

_WORKER_WAIT_S = 60


class Run(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        reuse_freed_memory()
        self.settings = settings
        self.report = Report(settings)
        self.timings = Timings()
        self._executor = self._connect(settings.cluster) if settings.cluster else None

    @contextmanager
    def step(self) -> Iterator[RunOptions]:
        """The options for one call into the library, which gets a progress bar."""
        settings = self.settings
        with progress_bar(quiet=settings.quiet) as bar:

            def progress(stage: str, done: int, total: int) -> None:
                self.timings.enter(stage)
                if bar:
                    bar(stage, done, total)

            yield RunOptions(
                threads=settings.threads,
                memory=settings.memory,
                scratch=settings.scratch,
                executor=self._executor,
                progress=progress,
            )

    def finish(self) -> NoReturn:
        if self.settings.timings:
            self.timings.show()
        self.report.exit()

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError as error:
            raise PanoloomError("--cluster needs Dask: pip install 'panoloom[cluster]'") from error
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client = self.enter_context(Client(address, set_as_default=False))
        except (OSError, ValueError, RuntimeError) as error:
            raise PanoloomError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        executor: Executor = client.get_executor(pure=False)
        if not client.nthreads():
            self._await_worker(executor, address)
        return executor

    def _await_worker(self, executor: Executor, address: str) -> None:
        if not self.settings.quiet:
            show(f"up to {_WORKER_WAIT_S} s for a worker to join {address}", "Waiting", "yellow")
        # With a task, since an adaptive cluster starts workers only for tasks.
        if wait([executor.submit(int)], _WORKER_WAIT_S).not_done:
            self.close()
            raise PanoloomError(f"the Dask scheduler at {address} has no workers")
