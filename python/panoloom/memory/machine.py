"""What this machine, or the container or job that we run in, has to spare."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# For each version of control groups: the mount, the limit's file, and the line of what is used.
_CGROUPS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory(root: Path = Path("/")) -> int:
    return min([psutil.virtual_memory().available, *_room_in_cgroups(root)])


def disk_folder() -> Path:
    """The system's temporary folder, unless its files would lie in memory."""
    folder = Path(tempfile.gettempdir()).resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return Path("/var/tmp") if mount and mount.fstype in ("tmpfs", "ramfs") else folder


def _room_in_cgroups(root: Path) -> Iterator[int]:
    with suppress(OSError):
        memberships = (root / "proc/self/cgroup").read_text()
        for kind, group in re.findall(r"^\d+:(|memory):/(.*)$", memberships, re.MULTILINE):
            mount, limit, used = _CGROUPS[kind]
            for level in (Path(group), *Path(group).parents):
                folder = root / "sys/fs/cgroup" / mount / level
                with suppress(
                    OSError, ValueError, IndexError
                ):  # A group without a limit says "max".
                    most = int((folder / limit).read_text())
                    words = (folder / "memory.stat").read_text().split()
                    yield most - int(words[words.index(used) + 1])
