"""Passing the permissions of what is replaced on to what replaces it."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_ACCESS_LISTS = ("system.posix_acl_access", "system.posix_acl_default")


def copy_permissions(old: Path, new: Path) -> None:
    """As far as this user and this drive allow, and never so that more people are let in."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform != "win32":
        for owner_and_group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.chown(new, *owner_and_group)
    if new.stat().st_gid != status.st_gid:
        # People change between the group and the others, so each keeps only what both had.
        mode = mode & 0o700 | (mode & mode >> 3 & 0o7) * 0o11
    elif sys.platform == "linux":
        for name in _ACCESS_LISTS:
            with suppress(OSError):
                os.removexattr(new, name)  # What it inherited from its folder.
            with suppress(OSError):
                os.setxattr(new, name, os.getxattr(old, name))
    with suppress(OSError):
        new.chmod(mode)


def copy_all_permissions(old: Path, new: Path) -> None:
    """What had no namesake is like the most private of its kind. The folder itself opens last."""
    earlier = sorted([old, *old.rglob("*")], key=lambda path: -(path.stat().st_mode & 0o77))
    most_private = {path.is_dir(): path for path in earlier}
    for path in sorted([new, *new.rglob("*")], reverse=True):
        namesake = old / path.relative_to(new)
        if model := namesake if namesake.exists() else most_private.get(path.is_dir()):
            copy_permissions(model, path)
