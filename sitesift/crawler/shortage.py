"""What the browser needs of this machine. Without it pages fail, through no fault of their own."""

import errno
import os
import resource
import shutil
import tempfile
from pathlib import Path

import psutil

ERRNOS = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.ENOSPC, errno.EDQUOT}
# For the browser's profile. Some builds keep their shared memory there too, and crash without it.
MIN_TEMPORARY_MB = 2
MIN_DESCRIPTORS = 32


def take_all_descriptors() -> None:
    """The usual soft limit, 1,024, is less than a few busy pages need."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def temporary_folder() -> Path:
    """`tempfile` would pass over one that is full, and fail when all are."""
    named = Path(os.environ.get("TMPDIR") or "/tmp")
    return named if named.is_dir() and os.access(named, os.W_OK) else Path(tempfile.gettempdir())


def shortage() -> str | None:
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        folder = temporary_folder()
        disk = shutil.disk_usage(folder)
        if disk.total and disk.free < MIN_TEMPORARY_MB * 2**20:  # Some file systems give no sizes.
            return f"the disk is full: the browser needs {MIN_TEMPORARY_MB} MB free in {folder} (TMPDIR)"
        if limit - psutil.Process().num_fds() < MIN_DESCRIPTORS:
            return f"too many open files: the limit is {limit} (ulimit -n)"
    except OSError as error:
        return shortage_in(error)
    return None


def shortage_in(error: object) -> str | None:
    if isinstance(error, OSError) and error.errno in ERRNOS:
        return f"this machine has run short: {os.strerror(error.errno).lower()}"
    return None
