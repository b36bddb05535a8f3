"""A Dask cluster as an executor that does not wait for ever."""

import asyncio
import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

from panoloom.scene.errors import PanoloomError

Result = TypeVar("Result")

# Long enough for a nanny, or an adaptive cluster, to start a worker.
PATIENCE_S = 60.0
# Workers send a heartbeat every 0.5 to 2 s, and asking for them all is work for the scheduler.
_LOOK_EVERY_S = 2.0
# Longer than the 30 s after which Dask itself says why it cannot connect.
_CONNECTING_S = 45.0
# A scheduler that lives takes its leave at once.
_CLOSING_S = 2.0

# Each logs tracebacks when a connection breaks, where we give one line.
_NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "asyncio", "concurrent.futures")
_SILENCE = (OSError, asyncio.TimeoutError)


class Cluster(Executor):
    """Once it is given up, all further jobs fail at once, so that a run waits only once."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise PanoloomError("--cluster needs Dask: pip install 'panoloom[cluster]'") from error
        for name in _NOISY_LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph")
        # In a thread, as Dask waits for ever on a port that accepts and then says nothing.
        pool = ThreadPoolExecutor(1)
        connecting = pool.submit(Client, address, set_as_default=False)
        pool.shutdown(wait=False)
        unreachable = f"cannot reach a Dask scheduler at {address}"
        if wait([connecting], _CONNECTING_S).not_done:
            raise PanoloomError(f"{unreachable}: it does not answer")
        try:
            self._client: Any = connecting.result()
        except (*_SILENCE, ValueError, RuntimeError) as error:
            raise PanoloomError(f"{unreachable}: {error}") from error
        self._executor: Executor = self._client.get_executor(pure=False)
        self._address = address
        self._loss: str | None = None

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        self._check()
        return _Job(self._executor.submit(fn, *args, **kwargs), self._wait_for)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(*_SILENCE):
            self._client.close(_CLOSING_S)

    def heartbeats(self) -> set[float]:
        """When each worker that can work was last heard, by the scheduler's clock."""
        self._check()
        client = self._client
        try:
            workers = client.sync(client.scheduler.identity, callback_timeout=PATIENCE_S)["workers"]
        except _SILENCE:
            self._give_up("no longer answers")
        return {
            worker["last_seen"]
            for worker in workers.values()
            # One that is short of memory pauses, and may never go on.
            if worker["status"] == "running" or worker["metrics"]["task_counts"].get("executing")
        }

    def _wait_for(self, job: Future[Any]) -> None:
        """A job may take any time, as long as the scheduler answers and hears a worker."""
        known: set[float] = set()
        heard = time.monotonic()
        while wait([job], _LOOK_EVERY_S).not_done:
            beats = self.heartbeats()
            if beats - known:
                known, heard = beats, time.monotonic()
            elif time.monotonic() - heard > PATIENCE_S:
                lack = "no workers that answer" if beats else "no workers to run jobs"
                self._give_up(f"has {lack}, and none came in {PATIENCE_S:g} s")
        if job.cancelled():  # As the client does to every job when its connection breaks.
            self._give_up("is gone")

    def _check(self) -> None:
        if self._loss or self._client.status != "running":
            self._give_up(self._loss or "is gone")

    def _give_up(self, loss: str) -> NoReturn:
        self._loss = loss
        raise PanoloomError(f"the Dask scheduler at {self._address} {loss}")


class _Job(Future[Result]):
    """As much of a future as `Workers` uses."""

    def __init__(self, remote: Future[Result], wait_for: Callable[[Future[Result]], None]) -> None:
        super().__init__()
        self._remote, self._wait_for = remote, wait_for

    def result(self, timeout: float | None = None) -> Result:
        self._wait_for(self._remote)
        return self._remote.result()

    def cancel(self) -> bool:
        return self._remote.cancel()
