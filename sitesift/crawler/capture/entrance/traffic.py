"""Tells when a page has finished answering a click."""

from time import monotonic

from playwright.async_api import Page, Request

QUIET_SECONDS = 1.5


class Traffic:
    """A page's requests from now on. The browser tells of a quiet network only once for each document."""

    def __init__(self, page: Page) -> None:
        self._open: set[Request] = set()
        self.stir()
        page.on("request", self._on_start)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)

    @property
    def is_quiet(self) -> bool:
        return not self._open and monotonic() - self._stirred_at > QUIET_SECONDS

    def stir(self) -> None:
        self._stirred_at = monotonic()

    def _on_start(self, request: Request) -> None:
        self._open.add(request)

    def _on_end(self, request: Request) -> None:
        self._open.discard(request)
        self.stir()
