"""What every worker does on the side: follow-ups, and the rescans and purges that the settings ask for."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from sqlalchemy import Engine

from sitesift.db.chores import take_turn
from sitesift.db.purging import Scope, purge
from sitesift.db.retry import Selection, retry_all
from sitesift.db.shrinking import free_space
from sitesift.db.tallies import Stage
from sitesift.db.transactions import moment, transact
from sitesift.errors import SitesiftError
from sitesift.logs import log_event
from sitesift.records import LOWEST_PRIORITY
from sitesift.settings import Settings
from sitesift.workers.discovery import discover_for_the_queue
from sitesift.workers.following import follow_up

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1
SCHEDULE_SECONDS = 30
# A chore runs this many times within its age, and at least daily, so nothing is kept much too long.
TURNS = 8


def queue_rescans(engine: Engine, age: timedelta) -> None:
    stages = retry_all(engine, Selection(priority=LOWEST_PRIORITY, before=transact(engine, moment) - age))
    log_event("rescans queued", pages=stages[Stage.CAPTURE])


def purge_old(engine: Engine, age: timedelta) -> None:
    purged = purge(engine, Scope(before=transact(engine, moment) - age))
    if purged.captures:
        free_space(engine)
    log_event("purged", captures=purged.captures, bytes=purged.bytes)


def do_scheduled(engine: Engine, settings: Settings) -> None:
    schedule: dict[str, tuple[float | None, Callable[[Engine, timedelta], None]]] = {
        "rescan": (settings.rescan_days, queue_rescans),
        "purge": (settings.purge_days, purge_old),
    }
    for name, (days, chore) in schedule.items():
        every = timedelta(min((days or 0) / TURNS, 1)).total_seconds()
        if days and transact(engine, partial(take_turn, name=name, every_seconds=every)):
            chore(engine, timedelta(days))


@contextmanager
def doing_chores(engine: Engine, settings: Settings) -> Iterator[None]:
    over = threading.Event()
    threading.Thread(target=_keep_house, args=(engine, settings, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _keep_house(engine: Engine, settings: Settings, over: threading.Event) -> None:
    look_at = 0.0
    while not over.wait(PAUSE_SECONDS):
        try:
            follow_up(engine)
            discover_for_the_queue(engine)
            if time.monotonic() >= look_at:
                look_at = time.monotonic() + SCHEDULE_SECONDS
                do_scheduled(engine, settings)
        except Exception as error:  # Whatever it was, this thread must outlast it.
            logger.warning("a chore failed: %s", error, exc_info=not isinstance(error, SitesiftError))
            over.wait(SCHEDULE_SECONDS)
