"""Scans good and hostile pages, kills the browser now and then, and checks that nothing is lost or left."""

import ctypes
import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path

import click
import psutil

from benchmarks.hostile import STATES
from benchmarks.hostile.server import Server
from benchmarks.running import environment_with, require_offline
from benchmarks.soak import sites
from benchmarks.soak.gauges import Weighing, figures, lasting_megabytes, weigh
from benchmarks.speed.meter import part_of
from benchmarks.speed.sites import FIRST_ADDRESS

PERIOD = 4
# From the third to fifth tenths of the run, to the last three.
MAX_GROWTH = 1.15
PR_SET_CHILD_SUBREAPER = 36


class Soak:
    def __init__(self, folder: Path, pages: int, kills: int) -> None:
        self.folder, self.pages, self.killed = folder, pages, 0
        self.database = folder / "home/sitesift.db"
        self.tenths = defaultdict[int, list[Weighing]](list)
        self._kill_every = pages / (kills + 1)

    def run(self) -> int:
        command = [sys.executable, "-m", "sitesift", "scan", "--allow-address=127.0.0.0/8", "--format=jsonl"]
        environment = environment_with(home=self.database.parent, log_format="json")
        with (self.folder / "rows.jsonl").open("w") as rows, (self.folder / "scan.log").open("w") as log:
            scan = subprocess.Popen(
                [*command, self.folder / "urls.txt"],
                stdout=rows,
                stderr=log,
                env=environment | {"TMPDIR": str(self.folder / "tmp")},
            )
        started, tenth = time.monotonic(), 0
        with scan:
            try:
                while scan.poll() is None:
                    if (now := min(10 * self.count("verdicts") // self.pages, 9)) > tenth:
                        self._report(tenth, started)
                        tenth = now
                    self.tenths[tenth].append(weigh(self.database))
                    if (self.killed + 1) * self._kill_every <= self.count("captures") < self.pages:
                        self.killed += _kill_browser()
                    time.sleep(PERIOD)
            finally:
                scan.terminate()
                self._report(tenth, started)
        return scan.returncode

    def count(self, table: str) -> int:
        with (
            suppress(sqlite3.OperationalError),  # The scan has yet to make it.
            closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as connection,
        ):
            return int(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
        return 0

    def _report(self, tenth: int, started: float) -> None:
        row = {"tenth": tenth + 1, "results": self.count("verdicts"), "seconds": time.monotonic() - started}
        row |= {"kills": self.killed} | figures(self.tenths[tenth])
        if not tenth:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(f"{value:,.0f}" for value in row.values()) + " |", flush=True)

    def faults(self, paths: dict[str, str]) -> dict[str, list[str]]:
        """What each check found."""
        rows = [json.loads(line) for line in (self.folder / "rows.jsonl").read_text().splitlines()]
        printed = Counter(row["url"] for row in rows)
        stored = {table: self.count(table) for table in ("captures", "verdicts")}
        wrong = defaultdict[bool, list[str]](list)
        for row in rows:
            if not sites.is_right(path := paths[row["url"]], row["state"], row["label"]):
                wrong[path in STATES].append(f"{row['url']} {row['state']} {row['label']}")
        early, late = (
            lasting_megabytes([each for tenth in part for each in self.tenths[tenth]] or self.tenths[0])
            for part in ((2, 3, 4), (7, 8, 9))
        )
        log = (self.folder / "scan.log").read_text().splitlines()
        return {
            "every URL has one result": [f"{url} has {printed[url]}" for url in paths if printed[url] != 1]
            + [f"{count} {table}" for table, count in stored.items() if count != self.pages],
            "every good page has its state and label": wrong[False],
            "every hostile page has an allowed state": wrong[True],
            "no traceback is logged": [line[:300] for line in log if "Traceback" in line],
            "no process is left": _strays(),
            "no file is left": [*map(str, [*(self.folder / "tmp").iterdir(), *Path("/dev/shm").iterdir()])],
            f"memory is flat: {early:,.0f} MB, then {late:,.0f}": ["it grew"] * (late > early * MAX_GROWTH),
        }


def _isolate() -> None:
    """Gives this process a /dev/shm of its own, and makes it the parent of every orphan below it."""
    require_offline()
    os.unshare(os.CLONE_NEWNS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _kill_browser() -> bool:
    with suppress(psutil.Error, IndexError):
        # The last, since a launcher script may stand above it.
        [each for each in psutil.Process().children(recursive=True) if part_of(each) == "browser"][-1].kill()
        return True
    return False


def _strays() -> list[str]:
    _, alive = psutil.wait_procs(psutil.Process().children(recursive=True), 10)
    names = [" ".join(process.cmdline())[:200] for process in alive]
    for process in alive:
        process.kill()
    return names


@click.command(help=__doc__)
@click.option("--pages", type=click.IntRange(min=10), default=5000, show_default=True)
@click.option("--kills", type=click.IntRange(min=0), default=15, show_default=True)
def main(pages: int, kills: int) -> None:
    _isolate()
    soak = Soak(Path(tempfile.mkdtemp(prefix="sitesift-soak-")), pages, kills)
    (soak.folder / "tmp").mkdir()
    print(f"The home, the rows and the log are kept in {soak.folder}\n", flush=True)
    with Server(sites.find, host="") as server:  # Only loopback exists here.
        listed = enumerate(sites.paths(pages))
        paths = {f"http://{FIRST_ADDRESS + number}:{server.port}/{path}": path for number, path in listed}
        (soak.folder / "urls.txt").write_text("\n".join(paths))
        code = soak.run()
    checks = {"the scan ends well": [f"exit code {code}"] * bool(code)} | soak.faults(paths)
    seconds = sum(
        sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"\n{pages:,} pages, {soak.killed} kills, {seconds / 60:.1f} core-minutes")
    for check, faults in checks.items():
        print(f"{f'FAILED ({len(faults)})' if faults else 'passed'}: {check}", *faults[:30], sep="\n    ")
    sys.exit(any(checks.values()))


if __name__ == "__main__":
    main()
