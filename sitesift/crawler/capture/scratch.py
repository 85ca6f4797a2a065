"""A folder for the browser's temporary files, which do not pile up however a crawler ends."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sitesift.crawler.shortage import temporary_folder

SUFFIX = ".sitesift-browser"


@contextmanager
def scratch_folder() -> Iterator[None]:
    """Becomes the TMPDIR of the processes that this one starts."""
    sweep_scratch_folders()
    parent = temporary_folder()
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        with _locked(folder):
            # Named only now, or another crawler could sweep it before it is locked.
            os.environ["TMPDIR"] = str(folder.rename(folder.with_suffix(SUFFIX)))
            yield
    finally:
        os.environ["TMPDIR"] = str(parent)
        sweep_scratch_folders()


def sweep_scratch_folders() -> None:
    """A lock ends with its process, so a folder without one is no longer in use."""
    for folder in temporary_folder().glob(f"*{SUFFIX}"):
        with suppress(OSError), _locked(folder):
            shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
