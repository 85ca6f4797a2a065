"""Calls Celery workers to the work that waits in the database. Every node does this, so none is essential."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from celery import Celery
from sqlalchemy import Connection, Engine

from sitesift.db.backlog import analysers_wanted
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.settings import Settings
from sitesift.workers.broker import call_workers, celery_app, check_broker
from sitesift.workers.learn import learning_is_due

logger = logging.getLogger(__name__)

# For each role: how many workers have work waiting, and the seconds between two looks.
DEMAND: Mapping[str, tuple[Callable[[Connection, Settings], int], float]] = {
    "analyse": (lambda connection, _: analysers_wanted(connection), 0.5),
    "learn": (lambda connection, settings: learning_is_due(connection, settings.learn_after), 30),
}


@contextmanager
def dispatching(engine: Engine, settings: Settings) -> Iterator[None]:
    app, over = celery_app(settings), threading.Event()
    check_broker(app)
    for role in DEMAND:
        threading.Thread(target=_dispatch, args=(app, engine, settings, role, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _dispatch(app: Celery, engine: Engine, settings: Settings, role: str, over: threading.Event) -> None:
    demand, seconds = DEMAND[role]
    failing = False
    while not over.is_set():
        try:
            if wanted := transact(engine, lambda connection: demand(connection, settings)):
                call_workers(app, role, wanted)
            failing = False
        except Exception as error:  # Whatever it was, this thread must outlast it.
            if not failing:
                logger.warning(
                    "the %s queue waits: %s", role, error, exc_info=not isinstance(error, SitesiftError)
                )
            failing = True
        over.wait(seconds)
