"""What machines ask: Prometheus metrics, and whether the console is well."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import select

from sitesift.db.overview import Overview, read_overview
from sitesift.db.tables import tallies
from sitesift.errors import SitesiftError
from sitesift.records import ROLES, State
from sitesift.web.database import read

router = APIRouter()


@router.api_route("/healthz", methods=["GET", "HEAD"])
def health(request: Request) -> Response:
    try:
        read(request, lambda connection: connection.scalar(select(tallies.c.shard).limit(1)))
    except SitesiftError:  # Its message is not for those without the password.
        return PlainTextResponse("the database does not answer\n", 503)
    return PlainTextResponse("ok\n")


@router.get("/metrics")
def metrics(request: Request) -> Response:
    figures = _Figures(read(request, read_overview))
    return Response(generate_latest(figures), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Figures:
    """No label holds the name of a list or node, so the number of series is fixed."""

    now: Overview

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = self.now
        queued = {"capture": now.to_capture, "analyse": now.to_analyse}
        yield _gauge("queued_urls", "URLs that wait for a stage, or are in it.", "stage", queued)
        yield _gauge("labelled_urls", "URLs by their current label.", "label", now.labels)
        failures = {state.value: now.failures.get(state, 0) for state in State if state is not State.OK}
        yield _gauge("failed_urls", "URLs with no label, by cause.", "state", failures)
        yield GaugeMetricFamily("sitesift_pages_per_second", "URLs finished lately.", now.pages_per_second)
        yield GaugeMetricFamily(
            "sitesift_time_left_seconds", "Until the queue is empty, if that is known.", now.seconds_left
        )
        yield from self._workers()

    def _workers(self) -> Iterator[GaugeMetricFamily]:
        by_role = {role: [w for w in self.now.workers if w.role == role] for role in ROLES}
        for name, description, measure in (
            ("live_workers", "Workers whose heartbeat is fresh.", lambda worker: worker.alive),
            ("silent_workers", "Workers whose heartbeat has stopped.", lambda worker: not worker.alive),
            ("held_jobs", "Jobs that workers hold.", lambda worker: worker.holding),
        ):
            yield _gauge(name, description, "role", {r: sum(map(measure, by_role[r])) for r in ROLES})
        missing = {role: role in self.now.missing_roles for role in ROLES}
        yield _gauge("role_missing", "1 if work waits for a role that no live worker has.", "role", missing)


def _gauge(name: str, description: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"sitesift_{name}", description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
