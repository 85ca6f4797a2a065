"""Runs a role's steps while there is work: by polling when embedded, and as a Celery task in a cluster."""

import os
import socket
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from sitesift.db.engine import database_url
from sitesift.errors import SitesiftError
from sitesift.settings import Settings

POLL_SECONDS = 0.2
# A task ends after this long even if work is left, so that Flower shows progress.
STINT_SECONDS = 60

Step = Callable[[], int]
"""Does some work, and returns how many pages that was: 0 if there was none."""


def in_cluster(settings: Settings) -> bool:
    if settings.broker_url and database_url(settings).get_backend_name() != "postgresql":
        raise SitesiftError(
            "a broker is set, but the nodes of a cluster can only share PostgreSQL: "
            "set SITESIFT_DATABASE_URL too, or unset SITESIFT_BROKER_URL"
        )
    return settings.broker_url is not None


def serve(
    role: str, step: Step, stopping: Callable[[], bool], settings: Settings, poll: float = POLL_SECONDS
) -> None:
    if in_cluster(settings):
        _serve_by_celery(role, step, stopping, settings)
    while not stopping():
        if not step():
            time.sleep(poll)


def _serve_by_celery(role: str, step: Step, stopping: Callable[[], bool], settings: Settings) -> None:
    from sitesift.workers.broker import celery_app, task_of

    app = celery_app(settings)
    faults: SimpleQueue[Exception] = SimpleQueue()
    working = threading.Lock()

    def stint() -> int:
        pages, ends_at = 0, time.monotonic() + STINT_SECONDS
        with working:
            try:
                while not stopping() and time.monotonic() < ends_at and (done := step()):
                    pages += done
            except Exception as error:  # Celery would log it and go on, with the jobs still held.
                faults.put(error)
        return pages

    app.task(stint, name=task_of(role))
    # One thread, since CUDA does not survive a fork, and the crew already runs a process for each worker.
    worker = app.WorkController(
        hostname=f"{role}-{os.getpid()}@{socket.gethostname()}",
        queues=[role],
        pool_cls="threads",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
    )
    consumer = threading.Thread(target=worker.start, name="celery", daemon=True)
    consumer.start()
    while not stopping():
        try:
            raise faults.get(timeout=0.2)
        except Empty:
            if not consumer.is_alive():
                raise RuntimeError("the Celery worker ended") from None
    working.acquire()
