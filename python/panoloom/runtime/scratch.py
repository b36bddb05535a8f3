"""Arrays that wait on disk, in files that have no name and so cannot be left behind."""

import mmap
import os
import shutil
import tempfile
import weakref
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import LimitError

# Together they take at most half of the free space. When that is used up, the oldest one goes.
_MOST_FILES = 32


class _File:
    def __init__(self, folder: Path) -> None:
        # With a buffer, what a full disk refused would be tried again on closing.
        self.file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self.lock = Lock()
        self.size = 0
        weakref.finalize(self, self.file.close)


@dataclass(frozen=True)
class Spilled:
    file: "weakref.ref[_File]"
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def mapped(self) -> Pixels | None:
        """Only the pages that are read take memory, and only while the array lives."""
        if (held := self.file()) is None:
            return None
        size = int(np.prod(self.shape)) * self.dtype.itemsize
        pages = mmap.mmap(held.file.fileno(), size, access=mmap.ACCESS_READ, offset=self.offset)
        return np.frombuffer(pages, self.dtype).reshape(self.shape)


class Scratch:
    """Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.process = os.getpid()
        self._file_size = 0
        self._files: deque[_File] = deque()
        self._lock = Lock()

    def put(self, array: Pixels) -> Spilled:
        try:
            held = self._lock_a_file()
            try:
                offset = held.size
                held.size += array.nbytes + -array.nbytes % mmap.ALLOCATIONGRANULARITY
                held.file.seek(offset)
                rest = array.data.cast("B")
                while rest:
                    rest = rest[held.file.write(rest) :]
            finally:
                held.lock.release()
        except OSError as error:
            cause = f"{self.folder}: {(error.strerror or 'cannot be written').lower()}"
            raise LimitError(f"{cause}; give more memory or another scratch folder") from error
        return Spilled(weakref.ref(held), offset, array.shape, array.dtype)

    def _lock_a_file(self) -> _File:
        """Each thread writes to a file of its own, as the system would make them take turns."""
        with self._lock:
            if not self._files:
                self._file_size = shutil.disk_usage(self.folder).free // 2 // _MOST_FILES
            for held in self._files:
                if held.size < self._file_size and held.lock.acquire(blocking=False):
                    return held
            while self._files and (
                len(self._files) >= 4 * _MOST_FILES
                or sum(held.size for held in self._files) > _MOST_FILES * self._file_size
            ):
                self._files.popleft()
            fresh = _File(self.folder)
            fresh.lock.acquire()
            self._files.append(fresh)
            return fresh
