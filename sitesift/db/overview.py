"""The whole picture, as `status`, the console and the metrics show it."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from sitesift.db.status import ListStatus, WorkerStatus, causes_of_pauses, read_status
from sitesift.db.tables import tallies
from sitesift.db.tallies import Stage
from sitesift.records import Label


@dataclass(frozen=True)
class Overview:
    """Its fields are those of `status --full`, which docs/watching.md describes."""

    at: datetime
    to_capture: int
    to_analyse: int
    done: int
    pages_per_second: float
    seconds_left: int | None
    labels: dict[str, int]
    failures: dict[str, int]
    missing_roles: list[str]
    warnings: list[str]
    workers: list[WorkerStatus]
    lists: list[ListStatus]

    def busiest_lists(self, count: int) -> list[ListStatus]:
        return sorted(self.lists, key=lambda row: (-row.to_capture - row.to_analyse, -row.done))[:count]

    def silent_workers_first(self) -> list[WorkerStatus]:
        return sorted(self.workers, key=lambda worker: worker.alive)


def read_overview(connection: Connection) -> Overview:
    status = read_status(connection)
    results = Counter[str]()
    for row in status.lists:
        results.update(row.results)
    labels = {label.value: results.pop(label, 0) for label in Label}
    to_capture = sum(row.to_capture for row in status.lists)
    to_analyse = sum(row.to_analyse for row in status.lists)
    live = [worker for worker in status.workers if worker.alive]
    crawling = any(worker.role == "crawl" and worker.holding for worker in live)
    archived = _archived_pages(connection) if to_capture and not crawling else 0
    waiting = {"crawl": to_capture > archived, "analyse": to_analyse > 0}
    missing = [role for role, waits in waiting.items() if waits and all(w.role != role for w in live)]
    pauses = [f"Paused until this clears: {cause}." for cause in causes_of_pauses(connection)]
    return Overview(
        at=datetime.now(UTC),
        to_capture=to_capture,
        to_analyse=to_analyse,
        done=sum(row.done for row in status.lists),
        pages_per_second=round(status.pages_per_second, 2),
        seconds_left=None if missing or pauses or status.seconds_left is None else round(status.seconds_left),
        labels=labels,
        failures=dict(results.most_common()),
        missing_roles=missing,
        warnings=pauses + _warnings(missing, archived),
        workers=status.workers,
        lists=status.lists,
    )


def _archived_pages(connection: Connection) -> int:
    total = select(func.sum(tallies.c["count"])).where(tallies.c.stage == Stage.REPLAY)
    return int(connection.scalar(total) or 0)


def _warnings(missing_roles: list[str], archived: int) -> list[str]:
    warnings = [
        f"Work waits, and no live worker has the role {role}: start `sitesift worker --role {role}`."
        for role in missing_roles
    ]
    if archived:
        warnings.append(
            f"Pages of archives wait ({archived:,}). No worker can read them: "
            "if their scan has stopped, run it again."
        )
    return warnings
