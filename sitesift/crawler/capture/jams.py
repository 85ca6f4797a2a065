"""Notices when the browser, which all tabs share, is too busy to serve a visit."""

import asyncio
from contextlib import suppress
from time import monotonic

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

PERIOD, JAMMED_AFTER = 1, 2


class JamWatch:
    def __init__(self, session: CDPSession) -> None:
        self._answered_at, self._longest_gap = monotonic(), 0.0
        self._asking = asyncio.create_task(self._keep_asking(session))

    @property
    def saw_jam(self) -> bool:
        return max(self._longest_gap, monotonic() - self._answered_at) > PERIOD + JAMMED_AFTER

    def close(self) -> None:
        self._asking.cancel()

    async def _keep_asking(self, session: CDPSession) -> None:
        with suppress(PlaywrightError):
            while True:
                await asyncio.sleep(PERIOD)
                # This passes through the browser's own process and its network process, but not the page's.
                await session.send("Network.getCookies", {"urls": ["http://no-cookies.invalid/"]})
                self._longest_gap = max(self._longest_gap, monotonic() - self._answered_at)
                self._answered_at = monotonic()
