"""Sorts judged pages into mirror groups, in the background of the console.

A page joins a group only if it mirrors the group's founder, so that a chain of small changes leads nowhere.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from sitesift.db import mirrors
from sitesift.db.captures import read_capture
from sitesift.db.engine import engine_for
from sitesift.errors import SitesiftError
from sitesift.records import State
from sitesift.settings import Settings
from sitesift.workers.child import Child, Post

if TYPE_CHECKING:
    from sitesift.models.likeness import Likeness

BATCH = 100
PAUSE_SECONDS = 1
NICENESS = 10


def group_mirrors(engine: Engine) -> int:
    """Does a batch, and returns how many pages that was."""
    with engine.connect() as connection:
        batch = mirrors.uncompared(connection, BATCH)
    for verdict_id, capture_id, state in batch:
        with engine.begin() as connection:
            group = _group_of(connection, capture_id) if state == State.OK else mirrors.NO_GROUP
            mirrors.place(connection, verdict_id, group)
    return len(batch)


def _group_of(connection: Connection, capture_id: int) -> int:
    if (earlier := mirrors.earlier_group(connection, capture_id)) is not None:
        return earlier
    if not (page := _likeness(connection, capture_id)):
        return mirrors.NO_GROUP
    for founder_id in mirrors.founders(connection, page.marks):
        if (founder := _likeness(connection, founder_id)) and page.mirrors(founder):
            return founder_id
    mirrors.found_group(connection, capture_id, page.marks)
    return capture_id


def _likeness(connection: Connection, capture_id: int) -> Likeness | None:
    from sitesift.models.likeness import likeness_of  # Slow, so only in the process that needs it.

    with suppress(OSError):  # A screenshot that cannot be decoded.
        if mirrors.has_content(connection, capture_id):
            return likeness_of(read_capture(connection, capture_id))
    return None


def _keep_grouping(stopping: Callable[[], bool], settings: Settings) -> None:
    os.nice(NICENESS)
    engine = engine_for(settings)
    while not stopping():
        with suppress(DBAPIError, SitesiftError):  # The console says when the database is away.
            if group_mirrors(engine):
                continue
        time.sleep(PAUSE_SECONDS)


@contextmanager
def grouping(settings: Settings) -> Iterator[None]:
    """In a process of its own, since a busy thread would slow every page."""
    child = Child(Post("mirrors", _keep_grouping, (settings,)))
    child.start()
    try:
        yield
    finally:
        child.process.kill()
        child.process.join()
