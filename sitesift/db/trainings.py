"""The record of each training, and the lock that lets one run at a time."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Select, func, insert, select, text, update

from sitesift.db.clauses import CURRENT_LABEL
from sitesift.db.tables import captures, labels, pseudo_labels, trainings
from sitesift.db.transactions import moment, transact
from sitesift.errors import SitesiftError
from sitesift.records import Profile, PseudoLabel, State

LOCK_KEY = int.from_bytes(b"sift-lrn")
MAX_ATTEMPTS = 3


class TrainerAtWork(SitesiftError):
    def __init__(self) -> None:
        super().__init__("another training is running on this database: try again when it has ended")


@contextmanager
def sole_trainer(engine: Engine) -> Iterator[None]:
    """The lock ends with the process that holds it, however that ends, and keeps no transaction open."""
    with ExitStack() as stack:
        if engine.dialect.name == "sqlite":
            file = stack.enter_context(Path(f"{engine.url.database}-training").open("w"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise TrainerAtWork from None
        else:
            connection = stack.enter_context(engine.connect().execution_options(isolation_level="AUTOCOMMIT"))
            if not connection.scalar(text("SELECT pg_try_advisory_lock(:key)"), {"key": LOCK_KEY}):
                raise TrainerAtWork
            stack.callback(connection.invalidate)
        yield


def begin_training(engine: Engine, *, uses_crawl: bool) -> int:
    """It counts as an attempt from now on, so that one which always fails is not tried without end."""

    def begin(connection: Connection) -> int:
        newest = connection.scalar(select(func.max(captures.c.id))) if uses_crawl else None
        values = {"started_at": moment(connection), "newest_capture": newest}
        return int(connection.execute(insert(trainings).returning(trainings.c.id), values).scalar_one())

    return transact(engine, begin)


def end_training(
    connection: Connection, training: int, guesses: Sequence[PseudoLabel], **outcome: Any
) -> None:
    """Each pseudo-label's sample is the id of its site."""
    connection.execute(update(trainings).where(trainings.c.id == training).values(outcome))
    if guesses:
        rows = [asdict(guess) | {"site_id": guess.sample, "votes": _named(guess)} for guess in guesses]
        connection.execute(insert(pseudo_labels).values(training_id=training), rows)


def _named(guess: PseudoLabel) -> dict[str, Any]:
    return {
        view: vote and {"label": vote[0], "confidence": float(vote[1])} for view, vote in guess.votes.items()
    }


def has_new_pages(connection: Connection, wanted: int) -> bool:
    """Since the last training that had the crawl to learn from. One that was cut short is tried again."""
    newest = trainings.c.newest_capture
    attempts = select(newest).where(newest.is_not(None)).order_by(newest.desc()).limit(1)
    ended, given_up = attempts.where(trainings.c.reason.is_not(None)), attempts.offset(MAX_ATTEMPTS - 1)
    seen = max(connection.scalar(query) or 0 for query in (ended, given_up))
    good = select(captures.c.id).filter_by(state=State.OK, profile=Profile.DESKTOP)
    return _has(connection, good.where(captures.c.id > seen), wanted)


def has_labels(connection: Connection, wanted: int) -> bool:
    return _has(connection, select(labels.c.site_id).where(CURRENT_LABEL), wanted)


def _has(connection: Connection, rows: Select[Any], wanted: int) -> bool:
    return connection.scalar(rows.offset(wanted - 1).limit(1)) is not None
