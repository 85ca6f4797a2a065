"""Celery over Redis. A message only calls a worker to the queue in the database, so it can be lost."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from sitesift.errors import SitesiftError
from sitesift.settings import Settings

SOCKET_SECONDS = 10


def celery_app(settings: Settings) -> Celery:
    if settings.broker_url is None:
        raise SitesiftError("there is no broker: set SITESIFT_BROKER_URL")
    url = settings.broker_url.get_secret_value()
    app = Celery("sitesift", broker=url)
    app.conf.update(
        # Unlike broker_url, these do not give way to another program's CELERY_BROKER_URL.
        broker_read_url=url,
        broker_write_url=url,
        # Left to itself, Celery accepts any certificate.
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss:") else False,
        broker_transport_options={
            "global_keyprefix": "sitesift:",
            "socket_connect_timeout": SOCKET_SECONDS,
            "socket_timeout": SOCKET_SECONDS,
            "socket_keepalive": True,
        },
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_ignore_result=True,
        # Together these leave the next message to a worker that is free.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_send_task_events=True,
    )
    return app


def task_of(role: str) -> str:
    return f"sitesift.{role}"


def call_workers(app: Celery, role: str, wanted: int) -> None:
    """Tops the role's queue up to that many messages."""
    with _explained(app), app.producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        waiting = producer.channel.queue_declare(role).message_count
        for _ in range(wanted - waiting):
            app.send_task(task_of(role), queue=role, producer=producer, retry=False)


def check_broker(app: Celery) -> str:
    """Returns its address, without the password."""
    with _explained(app), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
    return _address(app)


def _address(app: Celery) -> str:
    return str(app.conf.broker_write_url).partition("?")[0].rpartition("@")[2].rpartition("://")[2]


@contextmanager
def _explained(app: Celery) -> Iterator[None]:
    try:
        yield
    except (OperationalError, RedisError, OSError) as error:
        raise SitesiftError(f"cannot use the broker {_address(app)}: {error}") from None
