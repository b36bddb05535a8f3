"""Keeping libvips usable in a forked child, such as a worker of `multiprocessing` on Linux.

libvips hands work to its waiting threads, which a child does not have, so the child would wait for
ever. If all of them are busy during the fork, the child starts new ones instead.

libvips offers no way to do this. It cannot start again after `vips_shutdown`, its settings leave
threads waiting too, and they end by themselves only after 15 seconds. `Region.fetch` needs no
threads, but cannot save a JPEG, and it decodes more slowly and with several times the buffers.
"""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Lock, Semaphore

_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class _Occupier:
    def __init__(self) -> None:
        self._forking = Lock()
        self._count = 0
        self._started, self._may_end, self._ended = Semaphore(0), Semaphore(0), Semaphore(0)
        self._task = _Task(self._stay_busy)

    def occupy(self) -> None:
        self._forking.acquire()
        for _ in range(3):  # A thread that was only just finishing is caught in a later round.
            for _ in range(_vips_threads() - self._count):
                if not self._submit():
                    return
                self._count += 1
                self._started.acquire(timeout=1)

    def release(self) -> None:
        for _ in range(self._count):
            self._may_end.release()
            self._ended.acquire(timeout=1)
        self._count = 0
        self._forking.release()

    def _submit(self) -> bool:
        # Where pyvips has no module of its own, it has loaded the system's library.
        module = sys.modules.get("_libvips")
        with suppress(OSError, AttributeError):
            library = ctypes.CDLL(module.__file__ if module else "libvips.so.42")
            return not library.vips_thread_execute(b"fork", self._task, None)
        return False

    def _stay_busy(self, *_: object) -> None:
        self._started.release()
        self._may_end.acquire()
        self._ended.release()


_occupier = _Occupier()


def prepare_for_forks() -> None:
    """Once in a process. Only Linux forks unasked."""
    if sys.platform == "linux":
        os.register_at_fork(
            before=lambda: _occupier.occupy(),
            after_in_parent=lambda: _occupier.release(),
            after_in_child=_forget,
        )


def _forget() -> None:
    global _occupier
    _occupier = _Occupier()


def _vips_threads() -> int:
    count = 0
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # It has ended.
            count += name.read_bytes() == b"libvips worker\n"
    return count
