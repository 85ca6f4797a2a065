"""How the time of a visit is shared out. Moments are those of `time.monotonic`."""

import asyncio
from collections.abc import Callable
from time import monotonic

LOADING_SHARE, READING_SHARE = 0.6, 0.8
# Seconds past the deadline in which a busy machine may finish a page that has arrived.
MARGIN = 3
POLL_SECONDS = 0.05


class Schedule:
    def __init__(self, seconds: float) -> None:
        start = monotonic()
        self.loaded_by = start + seconds * LOADING_SHARE
        self.read_by = start + seconds * READING_SHARE
        self.done_by = start + seconds + MARGIN
        self.stall = min(seconds / 3, 30)
        """Seconds for which a document's body may drag on, or a script hold up the page."""
        self.busy = min(seconds / 15, 4)
        """Seconds for which a page may ignore us once its time is up."""


async def wait(condition: Callable[[], bool], seconds: float = float("inf")) -> None:
    until = monotonic() + seconds
    while not condition() and monotonic() < until:
        await asyncio.sleep(POLL_SECONDS)
