"""Ends a part of the browser that takes too much memory, before it takes the machine's."""

import asyncio
from contextlib import suppress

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
    renderers = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            memory, command = process.memory_info(), " ".join(process.cmdline())
            size = memory.rss - getattr(memory, "shared", 0)
            if size > MAX_PROCESS_BYTES and ("--type=" in command or "--remote-debugging-pipe" in command):
                process.kill()
            elif "--type=renderer" in command:
                renderers.append((size, process))
    for size, process in sorted(renderers, key=lambda renderer: renderer[0]):
        room -= size
        if room < 0:
            with suppress(psutil.Error):
                process.kill()
