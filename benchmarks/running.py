"""Runs the real command, offline, and notes what it cost."""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Run:
    rows: list[dict[str, Any]]
    seconds: float
    peak_megabytes: float
    """Of all its processes together, shared pages counted once (PSS)."""


def require_offline() -> None:
    """The corpus names real hosts. sitesift never contacts them from an archive, and this makes sure."""
    if any(name != "lo" and link.isup for name, link in psutil.net_if_stats().items()):
        sys.exit("The corpus is only rendered without a network: run this through scripts/offline.sh")


def environment_with(**settings: object) -> dict[str, str]:
    """These settings, and none of the user's."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SITESIFT_")}
    return environment | {f"SITESIFT_{name.upper()}": str(value or "") for name, value in settings.items()}


def run_sitesift(*arguments: object, rows: bool = True, **settings: object) -> Run:
    command = [
        sys.executable,
        "-m",
        "sitesift",
        *map(str, arguments),
        "--format",
        "jsonl" if rows else "table",
    ]
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, env=environment_with(**settings))
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(2)
        if process.returncode:
            sys.exit(f"sitesift {arguments[0]} failed")
        output.seek(0)
        return Run([json.loads(line) for line in output], time.monotonic() - started, peak / 2**20)


def memory_of(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
