"""The state of the queue and its workers, at a cost that does not grow with the queue."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC

from sqlalchemy import Connection, func, select

from sitesift.db.leases import LEASE_SECONDS
from sitesift.db.roster import is_live
from sitesift.db.space import DISK_IS_FULL, looks_full
from sitesift.db.tables import jobs, tallies, verdicts, workers
from sitesift.db.tallies import Stage
from sitesift.db.transactions import clock

RATE_WINDOW_SECONDS = 60
RATE_SAMPLE = 1000
PAUSED = "paused: "
"""Begins the note of a worker that waits for a fault at our end to clear."""


@dataclass(frozen=True)
class ListStatus:
    list: str
    to_capture: int
    to_analyse: int
    done: int
    results: dict[str, int]
    """Finished URLs by label or, without one, by state."""


@dataclass(frozen=True)
class WorkerStatus:
    role: str
    node: str
    pid: int
    alive: bool
    silent_seconds: float
    holding: int
    done: int
    note: str


@dataclass(frozen=True)
class Status:
    lists: list[ListStatus]
    workers: list[WorkerStatus]
    pages_per_second: float

    @property
    def seconds_left(self) -> float | None:
        waiting = sum(row.to_capture + row.to_analyse for row in self.lists)
        return waiting / self.pages_per_second if waiting and self.pages_per_second else None


def read_status(connection: Connection) -> Status:
    now = clock(connection)
    return Status(read_lists(connection), _workers(connection, now), _rate(connection, now))


def causes_of_pauses(connection: Connection) -> list[str]:
    live = is_live(connection)
    notes = connection.scalars(select(workers.c.note).where(live, workers.c.note.startswith(PAUSED)))
    full = [DISK_IS_FULL] if looks_full(connection.engine) else []
    return sorted({*(note.removeprefix(PAUSED) for note in notes), *full})


def read_lists(connection: Connection) -> list[ListStatus]:
    key = tallies.c["list", "stage", "result"]
    stages = defaultdict[str, Counter[str]](Counter)
    results = defaultdict[str, Counter[str]](Counter)
    totals = select(*key, func.sum(tallies.c["count"])).group_by(*key)
    for name, stage, result, total in map(tuple, connection.execute(totals).all()):
        if total:
            stages[name][stage] += int(total)
            if stage == Stage.DONE:
                results[name][result] = int(total)
    return [
        ListStatus(
            name,
            counts[Stage.CAPTURE] + counts[Stage.REPLAY],
            counts[Stage.ANALYSE],
            counts[Stage.DONE],
            dict(results[name].most_common()),
        )
        for name, counts in sorted(stages.items())
    ]


def _workers(connection: Connection, now: float) -> list[WorkerStatus]:
    holding = Counter(connection.scalars(select(jobs.c.worker).where(jobs.c.lease_until > 0)))
    return [
        WorkerStatus(
            w.role,
            w.node,
            w.pid,
            now - w.seen_at < LEASE_SECONDS,
            round(now - w.seen_at, 1),
            holding[w.id],
            w.done,
            w.note,
        )
        for w in connection.execute(select(workers).order_by(workers.c.node, workers.c.role, workers.c.pid))
    ]


def _rate(connection: Connection, now: float) -> float:
    latest = connection.scalars(
        select(verdicts.c.judged_at).order_by(verdicts.c.id.desc()).limit(RATE_SAMPLE)
    )
    ages = [
        age for time in latest if (age := now - time.replace(tzinfo=UTC).timestamp()) < RATE_WINDOW_SECONDS
    ]
    return len(ages) / max(*ages, 1) if ages else 0
