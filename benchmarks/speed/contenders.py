"""Each way to work through a list, as a real command that is timed from its start to its end."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.cluster import new_cluster
from benchmarks.running import environment_with
from benchmarks.speed.meter import Meter
from benchmarks.speed.sites import Site

LOOPBACK = "127.0.0.0/8"


@dataclass(frozen=True)
class Lap:
    sites: Sequence[Site]
    seconds: float
    meter: Meter
    rows: list[dict[str, Any]]
    events: list[dict[str, Any]]


Contender = Callable[[Sequence[Site]], Lap]


def _lap(sites: Sequence[Site], *command: str, **settings: object) -> Lap:
    with TemporaryDirectory(prefix="sitesift-") as home:
        urls = Path(home, "urls.txt")
        urls.write_text("".join(f"{site.url}\n" for site in sites))
        environment = environment_with(home=home, allow_address=LOOPBACK, log_format="json", **settings)
        with Meter() as meter:
            started = time.monotonic()
            done = subprocess.run(
                [sys.executable, "-m", *command, urls], env=environment, capture_output=True, text=True
            )
            seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    rows, events = (
        [json.loads(line) for line in text.split("\n") if line.startswith("{")]
        for text in (done.stdout, done.stderr)
    )
    return Lap(sites, seconds, meter, rows, events)


def stock(sites: Sequence[Site]) -> Lap:
    return _lap(sites, "benchmarks.speed.stock")


def ceiling(sites: Sequence[Site]) -> Lap:
    return _lap(sites, "benchmarks.speed.bare")


def scan(sites: Sequence[Site], **settings: object) -> Lap:
    return _lap(sites, "sitesift", "scan", "--format=jsonl", **settings)


@contextmanager
def cluster(warm_up: Sequence[Site]) -> Iterator[Contender]:
    """PostgreSQL, Redis and a worker in all its roles share the machine with the waiting `scan`."""
    with new_cluster() as running:
        running.start("worker", "worker", "--allow-address", LOOPBACK)

        def scan_there(sites: Sequence[Site]) -> Lap:
            return scan(sites, **running.addresses)

        scan_there(warm_up)
        yield scan_there
