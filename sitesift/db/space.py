"""A database on a full disk. Scans and workers wait for room; other commands stop with the cause."""

import logging
import shutil
import sqlite3
import time
from math import inf
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

logger = logging.getLogger(__name__)

DISK_IS_FULL = "the database's disk is full"
RETRY_SECONDS = 2
# Less than one capture needs.
MIN_FREE_BYTES = 2**18

_waited_at = -inf


def is_full(error: Exception) -> bool:
    if not isinstance(error, DBAPIError):
        return False
    codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
    return getattr(error.orig, "sqlite_errorcode", 0) in codes or getattr(error.orig, "pgcode", "") == "53100"


def looks_full(engine: Engine) -> bool:
    """For a reader, since workers that cannot write cannot tell it why."""
    if engine.dialect.name != "sqlite":
        return False
    disk = shutil.disk_usage(Path(str(engine.url.database)).parent)
    return disk.free < min(MIN_FREE_BYTES, disk.total)


def patient(engine: Engine) -> Engine:
    """The same connections, for transactions that wait for room however long it takes."""
    return engine.execution_options(waits_for_room=True)


def is_patient(engine: Engine) -> bool:
    return bool(engine.get_execution_options().get("waits_for_room"))


def wait_for_room() -> None:
    global _waited_at
    if not is_waiting():
        logger.warning("paused: %s; nothing is lost, and the work goes on when there is room", DISK_IS_FULL)
    _waited_at = time.monotonic()
    time.sleep(RETRY_SECONDS)


def is_waiting() -> bool:
    """Whether any thread of this process is, or was a moment ago."""
    return time.monotonic() - _waited_at < 4 * RETRY_SECONDS
