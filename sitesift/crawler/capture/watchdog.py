"""Ends a part of the browser that takes too much memory, before it takes the machine's."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter

import psutil

MAX_PROCESS_BYTES = 900 * 2**20
# With the limit above, this makes the limit for all tabs together.
BYTES_PER_TAB = 100 * 2**20
PERIOD = 0.25


async def watch_memory(tabs: int) -> None:
    descendants = Descendants()
    while True:
        await asyncio.sleep(PERIOD)
        await asyncio.to_thread(_trim, descendants, MAX_PROCESS_BYTES + tabs * BYTES_PER_TAB)


def _trim(descendants: Descendants, room: int) -> None:
    """The smallest tabs get the room. A lost tab is rescued, and a lost browser's visits are made again."""
    sizes = sorted(descendants.sizes(), key=itemgetter(0))
    if sum(size for size, _ in sizes) <= MAX_PROCESS_BYTES:
        return
    for size, process in sizes:
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            is_tab = "--type=renderer" in command
            room -= size if is_tab else 0
            is_browser = "--type=" in command or "--remote-debugging-pipe" in command
            if (is_tab and room < 0) or (is_browser and size > MAX_PROCESS_BYTES):
                # Without its network process, a browser would live on and report the other sites dead.
                (_browser_of(process) if "network.mojom" in command else process).kill()


def _browser_of(part: psutil.Process) -> psutil.Process:
    return next((each for each in part.parents() if "--type=" not in " ".join(each.cmdline())), part)


class Descendants:
    """Asks only about new processes: to list our children is to read about every one on the machine."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._ours: dict[int, psutil.Process] = {}

    def sizes(self) -> Iterator[tuple[int, psutil.Process]]:
        alive = set(psutil.pids())
        self._ours = {pid: process for pid, process in self._ours.items() if pid in alive}
        for pid in alive - self._seen:
            with suppress(psutil.Error):
                self._adopt(psutil.Process(pid))
        self._seen = alive
        for process in self._ours.values():
            with suppress(psutil.Error):
                memory = process.memory_info()
                yield memory.rss - getattr(memory, "shared", 0), process

    def _adopt(self, process: psutil.Process) -> bool:
        parent = process.ppid()
        is_new = parent > 0 and parent not in self._seen
        is_ours = (
            parent == os.getpid() or parent in self._ours or (is_new and self._adopt(psutil.Process(parent)))
        )
        if is_ours:
            self._ours[process.pid] = process
        return is_ours
