"""Watches the processes below this one: their CPU time and memory, and how busy the machine is."""

import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import psutil

from benchmarks.running import memory_of

PERIOD = 1
# Weighing the memory takes CPU from what is being timed.
SAMPLES_PER_WEIGHING = 4
# The first mark that a command line holds names its process.
PARTS = {
    "--type=zygote": "renderers",
    "--type=gpu-process": "browser's compositor",
    "--type=utility": "browser's network",
    "--remote-debugging-pipe": "browser",
    "run-driver": "Playwright's driver",
    "spawn_main": "analysers",
    "postgres": "PostgreSQL and Redis",
    "redis": "PostgreSQL and Redis",
    "-m sitesift": "command",
    "speed.stock": "crawler",
    "speed.bare": "crawler",
}


@dataclass(frozen=True)
class Sample:
    at: float
    """By the wall clock, as in the logs."""
    busy: float
    megabytes: float


class Meter:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._spent: dict[int, tuple[str, float]] = {}
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._count_cpu()
        self._before = self._by_part()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    @property
    def cpu_ms(self) -> Counter[str]:
        return self._by_part() - self._before

    def _by_part(self) -> Counter[str]:
        total = Counter[str]()
        for part, seconds in self._spent.values():
            total[part] += round(1000 * seconds)
        return total

    def _watch(self) -> None:
        psutil.cpu_percent(percpu=True)
        while not self._over.wait(PERIOD):
            each = psutil.cpu_percent(percpu=True)
            ours = [each[core] / 100 for core in psutil.Process().cpu_affinity()]
            if len(self.samples) % SAMPLES_PER_WEIGHING == 0:
                # The child without a part is the sites' server.
                memory = sum(memory_of(child) for child in psutil.Process().children() if part_of(child))
            self.samples.append(Sample(time.time(), sum(ours) / len(ours), memory / 2**20))
            self._count_cpu()

    def _count_cpu(self) -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if part := part_of(process):
                    # A renderer is too brief to sample: its time goes to the zygote that buries it.
                    seconds = sum(process.cpu_times()[: 4 if part == "renderers" else 2])
                    self._spent[process.pid] = part, seconds


def part_of(process: psutil.Process) -> str | None:
    with suppress(psutil.Error):
        command = " ".join(process.cmdline())
        part = next((part for mark, part in PARTS.items() if mark in command), None)
        if "--type=renderer" not in command:
            return "crawler" if part == "analysers" and process.children() else part
    return None
