"""Photographs a page that has been read, so that its boxes match the pixels."""

import base64
import io
from contextlib import suppress
from typing import Any

from PIL import Image
from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.frames import Edges
from sitesift.crawler.capture.reading import HEIGHT, WIDTH, Reading
from sitesift.crawler.capture.scripts import call

QUALITY = 75
SCROLL = "function scroll(top) { scrollTo({ top, behavior: 'instant' }); return 'null' }"
# Pixels at the top of the window that a fixed header may cover.
HEADER = 200


async def take_screenshot(session: CDPSession, reading: Reading, height: int) -> bytes:
    layout = await session.send("Page.getLayoutMetrics")
    width = min(layout["cssContentSize"]["width"], WIDTH)  # A phone's is narrower.
    left = layout["cssLayoutViewport"]["pageX"]  # A wide page that reads from the right starts there.
    clip = {"x": left, "y": 0, "width": width, "height": height, "scale": 1}
    shot = await _capture(session, clip)
    # The browser leaves another site's frame blank until it is scrolled to.
    windows = [frame.window for frame in reading.frames if frame.content["pictures"] and not frame.hidden]
    below = [window for window in windows if window[1] >= HEIGHT]
    with suppress(PlaywrightError):  # The page may leave at any moment.
        while below:
            top = min(window[1] for window in below) - HEADER
            await call(session, reading.frames[0].world, SCROLL, "scroll", top)
            in_view = [window for window in below if window[1] < top + HEIGHT]
            shot = _patched(shot, await _capture(session, clip), in_view)
            below = [window for window in below if window not in in_view]
    return shot


async def _capture(session: CDPSession, clip: dict[str, Any]) -> bytes:
    request = {"format": "jpeg", "quality": QUALITY, "optimizeForSpeed": True, "clip": clip}
    return base64.b64decode((await session.send("Page.captureScreenshot", request))["data"])


def _patched(shot: bytes, scrolled: bytes, windows: list[Edges]) -> bytes:
    picture, source = Image.open(io.BytesIO(shot)), Image.open(io.BytesIO(scrolled))
    for window in windows:
        picture.paste(source.crop(window), (round(window[0]), round(window[1])))
    picture.save(patched := io.BytesIO(), "JPEG", quality=QUALITY)
    return patched.getvalue()
