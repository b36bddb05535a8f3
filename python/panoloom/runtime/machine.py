"""What this machine, or the container or job that we run in, has to spare."""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path

import psutil

# For each version of control groups: the limit's file, and the line of what is used.
_MEMORY_NAMES = {1: ("memory.limit_in_bytes", "total_rss"), 2: ("memory.max", "anon")}


def cores(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_cpu_quotas(root)])


def free_memory(root: Path = Path("/")) -> int:
    return min([psutil.virtual_memory().available, *_room_in_cgroups(root)])


def reuse_freed_memory() -> None:
    """For the whole process, so only the command does it.

    glibc hands a thread's freed buffers back after each photo, and faults them in for the next.
    """
    trim_threshold, mmap_threshold = -1, -3
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(trim_threshold, 32 << 20)
        mallopt(mmap_threshold, 16 << 20)


def disk_folder() -> Path:
    """The system's temporary folder, unless its files would lie in memory."""
    folder = Path(tempfile.gettempdir()).resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return Path("/var/tmp") if mount and mount.fstype in ("tmpfs", "ramfs") else folder


@cache  # A rig asks for the cores with every frame.
def _cpu_quotas(root: Path) -> list[int]:
    """In cores, rounded up."""
    quotas = []
    for version, folder in _cgroups(root, "cpu"):
        names = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):  # A group without a limit says "max", or -1.
            quota, period = (int(word) for n in names for word in (folder / n).read_text().split())
            if quota > 0:
                quotas.append(ceil(quota / period))
    return quotas


def _room_in_cgroups(root: Path) -> Iterator[int]:
    for version, folder in _cgroups(root, "memory"):
        limit, used = _MEMORY_NAMES[version]
        with suppress(OSError, ValueError, IndexError):  # A group without a limit says "max".
            most = int((folder / limit).read_text())
            words = (folder / "memory.stat").read_text().split()
            yield most - int(words[words.index(used) + 1])


def _cgroups(root: Path, controller: str) -> Iterator[tuple[int, Path]]:
    """The version and the folder of each control group that we are in, and of those above it."""
    with suppress(OSError):
        memberships = (root / "proc/self/cgroup").read_text()
        for controllers, group in re.findall(r"^\d+:([^:]*):/(.*)$", memberships, re.MULTILINE):
            if not controllers or controller in controllers.split(","):
                version, mount = (1, controller) if controllers else (2, "")
                for level in (Path(group), *Path(group).parents):
                    yield version, root / "sys/fs/cgroup" / mount / level
