"""Tells which of this machine's workers have died, so that their jobs need not wait for a lease to end."""

import os
import socket
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import Connection

from sitesift.db import roster
from sitesift.db.chores import take_turn
from sitesift.db.leases import LEASE_SECONDS

FROZEN_SECONDS = 2 * LEASE_SECONDS
LONGEST_STEP_SECONDS = 6


def identity() -> dict[str, Any]:
    """This process's place in the roster."""
    pid = os.getpid()
    return {
        "node": socket.gethostname(),
        "pid_space": _pid_space(),
        "pid": pid,
        "parent": os.getppid(),
        "started_at": _started_at(pid),
    }


def release_child(connection: Connection, pid: int | None, *, blame: bool) -> int:
    """For a worker that the caller started and saw end. Returns how many jobs it held."""
    listed = roster.workers_in(connection, _pid_space())
    return sum(roster.check_out(connection, worker.id, blame=blame) for worker in listed if worker.pid == pid)


def release_orphans(connection: Connection) -> None:
    """Workers that died with their parent were killed from outside, which is not the fault of a page."""
    for worker in roster.workers_in(connection, _pid_space()):
        if not (_is_running(worker.pid, worker.started_at) or _is_running(worker.parent, worker.started_at)):
            roster.check_out(connection, worker.id, blame=False)


def local_roles(connection: Connection) -> Counter[str]:
    return roster.live_roles(connection, _pid_space())


class Pulses:
    """Finds this machine's frozen workers. Time in which the caller could not look does not count."""

    def __init__(self) -> None:
        self._looked_at = time.monotonic()
        self._silences: dict[tuple[int, float], float] = {}

    def frozen_pids(self, connection: Connection) -> set[int]:
        if any(seconds > LEASE_SECONDS for seconds in self._silences.values()):
            take_turn(connection, "pulse")  # On a full disk nobody can write, and then this waits too.
        beats = [(worker.pid, worker.seen_at) for worker in roster.workers_in(connection, _pid_space())]
        before, self._looked_at = self._looked_at, time.monotonic()
        step = min(self._looked_at - before, LONGEST_STEP_SECONDS)
        self._silences = {beat: self._silences.get(beat, -step) + step for beat in beats}
        return {pid for (pid, _), seconds in self._silences.items() if seconds > FROZEN_SECONDS}


def _pid_space() -> str:
    """Containers may share a host name without seeing one another's processes."""
    return f"{socket.gethostname()} {Path('/proc/self/ns/pid').resolve().name}"


def _is_running(pid: int, started_by: float) -> bool:
    """A younger process has only inherited the number."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE and _started_at(pid) < started_by + 2
    except psutil.NoSuchProcess:
        return False


def _started_at(pid: int) -> float:
    """Seconds after boot, which no change of the clock can move."""
    return float(psutil.Process(pid).create_time() - psutil.boot_time())
