"""One input of a given size, written and then read in processes of their own."""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil

from sitesift.errors import SitesiftError

MEMORY_CAP, SECONDS_CAP = 2 << 30, 60


@dataclass(frozen=True)
class Trial:
    name: str
    size: int
    write: Callable[[int], bytes]
    read: Callable[[Path], str | None]
    """Returns why the input was turned down or cut, if it was, or raises SitesiftError."""
    is_limit: bool = True
    """Otherwise no size is refused as such, and only the cost matters."""
    costly: str = ""
    """The constant to lower, unless the full size is asked for."""


class Result(NamedTuple):
    refusal: str | None
    seconds: float = 0
    megabytes: float = 0
    failed: bool = False


def attempt(trial: Trial, size: int, limit: int, leeway: int = 1) -> Result:
    """`leeway` multiplies the caps."""
    with tempfile.TemporaryDirectory(prefix="sitesift-limits-") as folder:
        path = Path(folder, "input")

        def write() -> Result:
            path.write_bytes(trial.write(size))
            return Result(None)

        def read() -> Result:
            os.environ["SITESIFT_HOME"] = f"{folder}/home"
            if trial.costly:
                patch(f"sitesift.{trial.costly}", limit).start()
            before = psutil.Process().memory_info()
            resource.setrlimit(resource.RLIMIT_DATA, (before.data + MEMORY_CAP * leeway,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP * leeway,) * 2)
            try:
                refusal = trial.read(path)
            except SitesiftError as error:
                refusal = str(error).replace(folder, "")
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
            return Result(refusal, time.process_time(), max(0, peak - before.rss) / 2**20)

        written = _forked(write)
        return written if written.failed else _forked(read)


def _forked(work: Callable[[], Result]) -> Result:
    near, far = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: far.send(work()))
    child.start()
    far.close()
    result = None
    with suppress(EOFError):
        result = near.recv()
    child.join()
    return result or Result(f"crashed or met a cap (exit {child.exitcode})", failed=True)
