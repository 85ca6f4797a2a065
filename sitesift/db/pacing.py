"""Politeness: visits to one host are spaced out and few at a time, across all crawlers."""

from collections import Counter
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select, update

from sitesift.db.tables import hosts, jobs, sites
from sitesift.db.tallies import Stage
from sitesift.db.transactions import clock, lock, replacing, try_locks

MAX_VISITS_PER_HOST = 2
MIN_BOOKING_STEP = 0.05


@dataclass
class _Host:
    name: str
    delay: float = 0
    next_at: float = 0
    lane: str = ""
    booked_until: float = 0


class Pacer:
    """Decides for the jobs that one claim looks at. It leaves a host alone while another claim has it.

    A few jobs of a busy host stay at the head of the queue. The rest are booked for later turns, so that
    a long run of one host's URLs is passed over once and not at every claim. A turn that has come goes
    ahead of the rest of the queue. Bookings belong to a lane (a priority, or one scan), so that urgent URLs
    are not booked behind bulk ones.
    """

    def __init__(self, connection: Connection, names: set[str], lane: str, delay: float, now: float) -> None:
        self._connection, self._lane, self._delay, self._now = connection, lane, delay, now
        names = try_locks(connection, names)
        known = connection.execute(select(hosts).where(hosts.c.name.in_(names)))
        self._hosts = {name: _Host(name) for name in names} | {row.name: _Host(*row) for row in known}
        leased = (
            select(sites.c.host, jobs.c.stage).select_from(jobs.join(sites)).where(jobs.c.lease_until > 0)
        )
        visits = connection.execute(leased.where(sites.c.host.in_(names)))
        self._open = Counter(host for host, stage in visits if stage == Stage.CAPTURE)
        self._passed_over: Counter[str] = Counter()
        self._changed: set[str] = set()
        self._bookings: list[dict[str, float]] = []

    def admit(self, job_id: int, name: str) -> bool:
        if (host := self._hosts.get(name)) is None:
            return False
        if host.next_at <= self._now and self._open[name] < MAX_VISITS_PER_HOST:
            host.next_at = self._now + self._delay
            self._open[name] += 1
            self._changed.add(name)
            return True
        self._passed_over[name] += 1
        if self._passed_over[name] > MAX_VISITS_PER_HOST or host.next_at > self._now + 1:
            booked = host.booked_until if host.lane == self._lane else 0
            host.booked_until = max(
                booked + max(self._delay, MIN_BOOKING_STEP), host.next_at, self._now + 0.2
            )
            host.lane = self._lane
            self._changed.add(name)
            self._bookings.append({"job_id": job_id, "turn": host.booked_until})
        return False

    def save(self) -> None:
        if self._bookings:
            booking = update(jobs).where(jobs.c.id == bindparam("job_id"))
            self._connection.execute(booking.values(due_at=bindparam("turn"), booked=True), self._bookings)
        if self._changed:
            rows = [asdict(self._hosts[name]) | {"delay": self._delay} for name in self._changed]
            self._connection.execute(replacing(self._connection, hosts), rows)


def hasten(connection: Connection, delay: float) -> None:
    """Cancels the turns that were booked under a longer delay than this one."""
    lock(connection, "pacing")
    slower = hosts.c.delay > delay
    sooner = hosts.c.next_at - hosts.c.delay + delay
    if connection.execute(update(hosts).where(slower).values(delay=delay, next_at=sooner)).rowcount:
        connection.execute(update(hosts).values(booked_until=0))
        connection.execute(update(jobs).where(jobs.c.booked).values(due_at=clock(connection), booked=False))
