"""Reads a rendered page: the text, links and pictures of all its frames, its HTML and its screenshot."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.frames import Frame, assemble
from sitesift.records import Document

WIDTH, HEIGHT = 1280, 800
MAX_HEIGHT = 2400
MAX_FRAMES = 30
MAX_HTML = 2_000_000
THIN_TEXT = 50
LIMITS = {
    "nodes": 100_000,
    "depth": 520,
    "text": 200_000,
    "links": 20_000,
    "pictures": 200,
    "pictureWidth": 48,
    "pictureHeight": 20,
}
READ_FRAME = "".join(
    files(__package__).joinpath(f"{name}.js").read_text() for name in ("shapes", "paint", "links", "page")
)
LOCATE_FRAME = files(__package__).joinpath("frame.js").read_text()


@dataclass(frozen=True)
class Reading:
    document: Document
    html: str
    height: int
    scripted: bool
    timed_redirect: bool
    encoding: str

    @property
    def substance(self) -> int:
        """How much a visitor sees, counted in characters. A thousand pixels of picture count as one."""
        document = self.document
        shown_links = sum(len(link.text) for link in document.links if link.offsite and not link.hidden)
        picture_area = sum(picture.box.width * picture.box.height for picture in document.pictures)
        return len(document.visible_text) + shown_links + picture_area // 1000

    @property
    def thin(self) -> bool:
        return self.substance < THIN_TEXT

    @property
    def pictured_height(self) -> int:
        """Below its last picture a page has only text that has been read, and pixels are costly."""
        boxes = [each.box for each in self.document.pictures] + [
            each.box for each in self.document.font_samples
        ]
        return max(HEIGHT, max((box.y + box.height for box in boxes), default=self.height))


async def read_page(session: CDPSession) -> Reading:
    tree = (await session.send("Page.getFrameTree"))["frameTree"]
    world, content = await _evaluate(session, tree, (0, 0, WIDTH, MAX_HEIGHT), MAX_HTML)
    height = min(max(content["height"], HEIGHT), MAX_HEIGHT)
    top = Frame(tree["frame"]["url"], content, (0, 0), (0, 0, WIDTH, height))
    frames = [top]
    pending = list(_children(tree, top, world))
    for _ in range(MAX_FRAMES):
        if not pending:
            break
        child, parent, parent_world = pending.pop(0)
        with suppress(PlaywrightError):  # Frames come and go while we read.
            frame, world = await _read_child(session, child, parent, parent_world)
            frames.append(frame)
            pending.extend(_children(child, frame, world))
    html = f"<html>{content['html']}</html>"
    return Reading(
        assemble(frames), html, height, content["scripted"], content["timedRedirect"], content["encoding"]
    )


async def take_screenshot(session: CDPSession, height: int) -> bytes:
    page = (await session.send("Page.getLayoutMetrics"))["cssContentSize"]  # A phone's is narrower.
    shot = await session.send(
        "Page.captureScreenshot",
        {
            "format": "jpeg",
            "quality": 75,
            "optimizeForSpeed": True,
            "captureBeyondViewport": page["height"] > HEIGHT,  # It may have scrolled.
            "clip": {"x": 0, "y": 0, "width": min(page["width"], WIDTH), "height": height, "scale": 1},
        },
    )
    return base64.b64decode(shot["data"])


def _children(tree: dict[str, Any], parent: Frame, world: int) -> Iterator[tuple[dict[str, Any], Frame, int]]:
    for child in tree.get("childFrames", ()):
        if child["frame"]["url"] and "unreachableUrl" not in child["frame"]:
            yield child, parent, world


async def _read_child(
    session: CDPSession, tree: dict[str, Any], parent: Frame, parent_world: int
) -> tuple[Frame, int]:
    owner = await session.send("DOM.getFrameOwner", {"frameId": tree["frame"]["id"]})
    element = await session.send(
        "DOM.resolveNode", {"backendNodeId": owner["backendNodeId"], "executionContextId": parent_world}
    )
    located = await session.send(
        "Runtime.callFunctionOn",
        {
            "objectId": element["object"]["objectId"],
            "functionDeclaration": LOCATE_FRAME,
            "returnByValue": True,
        },
    )
    x, y, width, height, number = _value(located)
    x, y = x + parent.origin[0], y + parent.origin[1]
    left, top, right, bottom = parent.window
    window = (max(x, left), max(y, top), min(x + width, right), min(y + height, bottom))
    world, content = await _evaluate(
        session, tree, (window[0] - x, window[1] - y, window[2] - x, window[3] - y), 0
    )
    unseen = number is not None and parent.content["links"][number]["hidden"] is not None
    hidden = parent.hidden or unseen or min(width, height) < 10
    origin = (x - content["scroll"][0], y - content["scroll"][1])
    return Frame(tree["frame"]["url"], content, origin, window, hidden, parent, number), world


async def _evaluate(
    session: CDPSession, tree: dict[str, Any], shot: tuple[float, ...], html_limit: int
) -> tuple[int, dict[str, Any]]:
    created = await session.send("Page.createIsolatedWorld", {"frameId": tree["frame"]["id"]})
    world = created["executionContextId"]
    arguments = json.dumps([shot, LIMITS | {"html": html_limit}])
    expression = f"(() => {{ {READ_FRAME}; return readFrame(...{arguments}) }})()"
    reply = await session.send("Runtime.evaluate", {"expression": expression, "contextId": world})
    return world, json.loads(_value(reply))


def _value(reply: dict[str, Any]) -> Any:
    if "exceptionDetails" in reply:
        raise PlaywrightError(f"the page could not be read: {reply['result'].get('description')}")
    return reply["result"]["value"]
