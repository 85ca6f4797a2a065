"""Prints the CPU time of each command and console page, on databases and files of several sizes."""

import argparse
import re
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil
import urllib3

from benchmarks.commands.errands import Call, calls, commands
from benchmarks.commands.files import write_files
from benchmarks.console import serving
from benchmarks.filling import filled
from benchmarks.running import environment_with, memory_of, require_offline
from scripts.servers import Postgres

REPEATS = 5
"""Of a request, since the kernel counts in hundredths of a second."""


def cpu_seconds() -> float:
    """Of every process that this one has started, living or not. PostgreSQL is one of them."""
    own = psutil.Process()
    total: float = sum(own.cpu_times()[2:4])
    for process in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def run(arguments: Sequence[str], folder: Path, database_url: str) -> tuple[float, float]:
    """Gives its seconds and its peak megabytes."""
    before, peak = cpu_seconds(), 0
    with TemporaryFile() as errors:
        process = psutil.Popen(
            [sys.executable, "-m", "sitesift", *arguments],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=folder,
            env=environment_with(home=folder / "sqlite", database_url=database_url),
        )
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"sitesift {' '.join(arguments)} failed: {errors.read().decode()}")
    return cpu_seconds() - before, peak / 2**20


def request(address: str, call: Call) -> float:
    """Gives its seconds, once the console has loaded what it needs for it."""

    def ask() -> None:
        answer = urllib3.request(
            call.method, address + call.path, redirect=False, timeout=600, **call.options
        )
        if answer.status >= 400:
            sys.exit(f"{call.path} gave status {answer.status}")

    ask()
    before = cpu_seconds()
    for _ in range(REPEATS):
        ask()
    return (cpu_seconds() - before) / REPEATS


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="sitesift-") as name:
        yield Path(name)


def measure(kind: str, sites: int, only: str) -> Iterator[tuple[str, float, float]]:
    """Each one's name, seconds and megabytes."""
    with scratch() as folder, filled(folder, kind, sites) as url:
        write_files(folder, sites)
        if wanted := [
            each for each in calls(sites, folder).items() if re.search(only, f"console, {each[0]}")
        ]:
            with serving(url) as address:
                yield from ((f"console, {name}", request(address, call), 0) for name, call in wanted)
        for name, arguments in commands(sites).items():
            if re.search(only, name) and name != "db copy":
                yield name, *run(arguments, folder, url)
            elif re.search(only, name) and kind == "sqlite":
                with scratch() as empty, Postgres(empty) as target:
                    yield name, *run(arguments, folder, target.url())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=("sqlite", "postgresql"), default="sqlite")
    parser.add_argument("--sites", type=int, nargs="+", default=[1, 20_000, 200_000])
    parser.add_argument("--only", default="", metavar="REGEX", help="Only the rows whose name has this.")
    given = parser.parse_args()
    require_offline()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    seconds, memory = defaultdict[str, dict[int, float]](dict), {}
    for sites in given.sites:
        for name, spent, memory[name] in measure(given.database, sites, given.only):
            seconds[name][sites] = spent
            print(f"{sites:,} sites, {name}: {spent:.3f} s, {memory[name]:.0f} MB", file=sys.stderr)
    print(f"{'CPU seconds, by the number of sites':52}", *(f"{n:8,}" for n in given.sites), " peak MB")
    for name, row in seconds.items():
        cells = (f"{row[sites]:8.3f}" if sites in row else " " * 8 for sites in given.sites)
        print(f"{name:52}", *cells, f"{memory[name]:8.0f}" if memory[name] else "")


if __name__ == "__main__":
    main()
