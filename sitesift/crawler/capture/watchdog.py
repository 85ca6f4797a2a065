"""Ends a tab that takes too much memory, before it takes the machine's."""

import asyncio
from contextlib import suppress

import psutil

MAX_RENDERER_BYTES = 900 * 2**20


async def watch_renderers() -> None:
    while True:
        await asyncio.sleep(0.5)
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                too_large = process.memory_info().rss > MAX_RENDERER_BYTES
                if too_large and "--type=renderer" in " ".join(process.cmdline()):
                    process.kill()
