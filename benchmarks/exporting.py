"""The time and memory that `sitesift export` takes, with a million sites."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.console import database_parser, filled


def export(name: str, database_url: str, output: Path) -> str:
    command = [sys.executable, "-m", "sitesift", "export", name, "--output", str(output)]
    started = time.monotonic()
    with subprocess.Popen(command, env=os.environ | {"SITESIFT_DATABASE_URL": database_url}) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the export of {name} failed")
    return (
        f"{name}: {time.monotonic() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
        f"{usage.ru_maxrss / 2**10:.0f} MB of memory, for a file of {output.stat().st_size / 2**20:.0f} MB"
    )


def main() -> None:
    parser = database_parser(__doc__)
    parser.add_argument("formats", nargs="*", default=["dnsmasq", "csv"])
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="sitesift-") as scratch,
        filled(given.keep or Path(scratch), given.database, given.sites) as database_url,
    ):
        for name in given.formats:
            print(export(name, database_url, Path(scratch, name)), flush=True)


if __name__ == "__main__":
    main()
