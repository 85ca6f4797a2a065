"""Scans invented sites through a cluster while its parts are killed, restarted and frozen."""

import argparse
import json
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from redis import Redis

from benchmarks.cluster import Cluster, Rows, new_cluster
from sitesift.db.schema import ensure_schema
from sitesift.demo.server import serve_sites

PATIENCE_SECONDS = 240


@dataclass
class Victim:
    fault: str
    pid: int
    held: Rows
    struck_at: float
    taken_up_after: float | None = None
    """Seconds until the last of its jobs was in other hands."""


class Drill:
    def __init__(self, cluster: Cluster) -> None:
        self.victims: list[Victim] = []
        self._cluster = cluster
        self._frozen: set[int] = set()

    def strike(self, role: str, number: signal.Signals, whole_node: bool = False) -> None:
        """Waits for a worker of that role to have pages in hand."""
        pid, held = self.until(partial(self._stop_one_at_work, role))
        if number is signal.SIGSTOP:
            self._frozen.add(pid)
        elif whole_node:
            os.killpg(os.getpgid(pid), number)
        else:
            os.kill(pid, number)
        fault = f"{number.name} to {'the node of ' * whole_node}a worker that does: {role}"
        self.victims.append(Victim(fault, pid, held, time.monotonic()))

    def restart_redis(self) -> None:
        with Redis.from_url(self._cluster.redis.url()) as client:
            client.flushall()
        self._cluster.redis.stop(signal.SIGKILL)
        time.sleep(2)
        self._cluster.redis.start()

    def restart_postgres(self) -> None:
        self._cluster.postgres.stop(signal.SIGQUIT)  # As in a crash: it recovers from its log.
        time.sleep(2)
        self._cluster.postgres.start()

    def until[T](self, condition: Callable[[], T | None]) -> T:
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while not (answer := condition()):
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"the cluster is stuck: {self._cluster.sql('SELECT * FROM queue_status')}")
            self._follow_victims()
            time.sleep(0.1)
        return answer

    def until_done(self, count: int) -> None:
        done = "SELECT coalesce(sum(done), 0) FROM queue_status"
        while (so_far := self._cluster.sql(done)[0][0]) < count:
            self.until(lambda: self._cluster.sql(done)[0][0] > so_far)

    def _stop_one_at_work(self, role: str) -> tuple[int, Rows] | None:
        holding = (
            "SELECT j.id, j.token, w.pid FROM jobs j JOIN workers w ON w.id = j.worker WHERE role = :role"
        )
        struck = {victim.pid for victim in self.victims if victim.taken_up_after is None}
        for pid in {job.pid for job in self._cluster.sql(holding, role=role)} - struck:
            os.kill(pid, signal.SIGSTOP)
            time.sleep(0.1)
            if held := [job for job in self._cluster.sql(holding, role=role) if job.pid == pid]:
                return pid, held
            os.kill(pid, signal.SIGCONT)
        return None

    def _follow_victims(self) -> None:
        for victim in (victim for victim in self.victims if victim.taken_up_after is None):
            ids, tokens, _ = map(list, zip(*victim.held, strict=True))
            abandoned = "SELECT 1 FROM jobs WHERE id = ANY(:ids) AND (token IS NULL OR token = ANY(:tokens))"
            if not self._cluster.sql(abandoned, ids=ids, tokens=tokens):
                victim.taken_up_after = time.monotonic() - victim.struck_at
                if victim.pid in self._frozen:
                    with suppress(ProcessLookupError):  # In the end its node replaces it.
                        os.kill(victim.pid, signal.SIGCONT)  # It wakes, and tries to store what it had.


def faults_of(drill: Drill, extended: bool) -> Iterator[Callable[[], None]]:
    yield partial(drill.strike, "crawl", signal.SIGKILL)
    yield drill.restart_redis
    yield partial(drill.strike, "analyse", signal.SIGSTOP)
    yield partial(drill.strike, "analyse", signal.SIGKILL)
    yield drill.restart_postgres
    if extended:
        yield partial(drill.strike, "crawl", signal.SIGSTOP)
        yield partial(drill.strike, "crawl", signal.SIGKILL, whole_node=True)


def mirrors(sites: Sequence[str], count: int) -> list[str]:
    """Each on a host of its own."""
    return [sites[n % len(sites)].replace(".localhost", f".n{n}.localhost") for n in range(count)]


def run_drill(
    cluster: Cluster, urls: Collection[str], *, extended: bool
) -> tuple[list[Victim], list[dict[str, Any]]]:
    """Returns the workers that were struck, and the rows that `scan` printed."""
    drill = Drill(cluster)
    for name in ("first", "second"):
        cluster.start(name, "worker", own_host=extended)
    ensure_schema(cluster.engine)
    drill.until(lambda: len(cluster.sql("SELECT 1 FROM workers WHERE note LIKE 'on %'")) == 2)
    (listed := cluster.folder / "urls.txt").write_text("\n".join(urls))
    scan = cluster.start("scan", "scan", listed, "--format=jsonl")
    faults = list(faults_of(drill, extended))
    for place, fault in enumerate(faults):
        drill.until_done(len(urls) * place // (2 * len(faults)))
        fault()
    drill.until_done(len(urls))
    drill.until(lambda: scan.poll() is not None and all(victim.taken_up_after for victim in drill.victims))
    return drill.victims, [
        json.loads(line) for line in (cluster.folder / "scan.out").read_text().splitlines()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1000)
    with serve_sites() as sites, new_cluster() as cluster:
        urls, started = mirrors(sites, parser.parse_args().urls), time.monotonic()
        victims, rows = run_drill(cluster, urls, extended=True)
        print(f"{len(rows)} rows for {len(urls)} URLs in {time.monotonic() - started:.0f} s")
        for victim in victims:
            print(
                f"{victim.fault}; its {len(victim.held)} jobs were taken up in {victim.taken_up_after:.0f} s"
            )
        verdicts = cluster.sql(
            "SELECT count(*), count(*) FILTER (WHERE is_current) FROM verdict_history GROUP BY url"
        )
        print("URLs by (verdicts, current verdicts):", dict(Counter(map(tuple, verdicts))))
        results = Counter((row["host"].partition(".")[0], row["label"] or row["state"]) for row in rows)
        print("Results by site:", dict(results))
        for log in sorted(cluster.folder.glob("*.log")):
            for entry in map(json.loads, log.read_text().splitlines()):
                if entry["level"] != "info":
                    print(entry["time"][11:19], log.stem, entry["process"], entry["message"][:150])


if __name__ == "__main__":
    main()
