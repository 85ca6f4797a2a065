"""Ends a part of the browser that takes too much memory, before it takes the machine's."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter

import psutil

MAX_PROCESS_BYTES = 900 * 2**20
# With the limit above, this makes the limit for all tabs together.
BYTES_PER_TAB = 100 * 2**20
PERIOD = 0.25


async def watch_memory(tabs: int) -> None:
    while True:
        await asyncio.sleep(PERIOD)
        await asyncio.to_thread(_trim, MAX_PROCESS_BYTES + tabs * BYTES_PER_TAB)


def _trim(room: int) -> None:
    """The smallest tabs get the room. A lost tab is rescued, and a lost browser's visits are made again."""
    sizes = sorted(_sizes(), key=itemgetter(0))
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


def _sizes() -> Iterator[tuple[int, psutil.Process]]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if _is_ours(process):
                memory = process.memory_info()
                yield memory.rss - getattr(memory, "shared", 0), process


@lru_cache(maxsize=2**14)
def _is_ours(process: psutil.Process) -> bool:
    """Asked once for each: to list our children is to read about every process on the machine."""
    parent = process.parent()
    return parent is not None and (parent.pid == os.getpid() or _is_ours(parent))
