"""Reads a rendered page: the text, links and pictures of all its frames, and its HTML."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import starmap
from time import monotonic
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.frames import Frame, assemble
from sitesift.crawler.capture.scripts import call, call_on_owner, new_world, source_of
from sitesift.records import Document

WIDTH, HEIGHT = 1280, 800
MAX_HEIGHT = 2400
MAX_FRAMES = 30
FRAMES_IN_HASTE = 3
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
READ_FRAME = source_of("shapes", "dom", "paint", "links", "page")
LOCATE_FRAME = source_of("frame")


@dataclass(frozen=True)
class Reading:
    document: Document
    frames: tuple[Frame, ...]
    """The first is the top one."""
    html: str
    height: int
    scripted: bool
    timed_redirect: bool
    encoding: str
    is_whole: bool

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


@dataclass(frozen=True)
class Opening:
    """The room that a frame has in its parent."""

    tree: dict[str, Any]
    place: tuple[int, ...]
    """Sorts frames in the order of the page."""
    frame: Frame
    """With no content yet, and not scrolled."""


async def read_page(session: CDPSession, seconds: float) -> Reading:
    """Past the seconds, it makes do with what it has. If there are too many frames, the largest are read."""
    ends_at = monotonic() + seconds
    tree = (await session.send("Page.getFrameTree"))["frameTree"]
    window = Frame(tree["frame"]["url"], {}, (0, 0), (0, 0, WIDTH, MAX_HEIGHT))
    top = await _read(session, Opening(tree, (), window), LIMITS | {"html": MAX_HTML, "seconds": seconds})
    content = top.content
    height = min(max(content["height"], HEIGHT), MAX_HEIGHT)
    top = replace(top, window=(0, 0, WIDTH, height))
    read: dict[tuple[int, ...], Frame] = {(): top}
    pending = await _openings(session, tree, (), top)
    while pending and len(read) <= (MAX_FRAMES if monotonic() < ends_at else FRAMES_IN_HASTE):
        opening = max(pending, key=lambda each: (not each.frame.hidden, each.frame.area))
        pending.remove(opening)
        # The frames share their limits, or thirty of them could flood the pipe that all tabs use.
        limits: dict[str, float] = {**LIMITS, "html": 0, "seconds": ends_at - monotonic()}
        for name in ("links", "pictures"):
            used = sum(len(frame.content[name]) for frame in read.values())
            limits[name] = max(LIMITS[name] - used, LIMITS[name] // 20)
        with suppress(PlaywrightError):  # Frames come and go while we read.
            frame = read[opening.place] = await _read(session, opening, limits)
            pending += await _openings(session, opening.tree, opening.place, frame)
    frames = tuple(read[place] for place in sorted(read, key=lambda place: (len(place), place)))
    return Reading(
        assemble(frames),
        frames,
        f"<html>{content['html']}</html>",
        height,
        content["scripted"],
        content["timedRedirect"],
        content["encoding"],
        is_whole=not pending and all(frame.content["isWhole"] for frame in frames),
    )


async def _read(session: CDPSession, opening: Opening, limits: Mapping[str, float]) -> Frame:
    frame, world = opening.frame, await new_world(session, opening.tree["frame"]["id"])
    view = [edge - frame.origin[i % 2] for i, edge in enumerate(frame.window)]
    content = await call(session, world, READ_FRAME, "readFrame", view, limits)
    (x, y), (across, down) = frame.origin, content["scroll"] if frame.parent else (0, 0)
    return replace(frame, content=content, origin=(x - across, y - down), world=world)


async def _openings(
    session: CDPSession, tree: dict[str, Any], place: tuple[int, ...], parent: Frame
) -> list[Opening]:
    async def locate(order: int, child: dict[str, Any]) -> Opening | None:
        try:
            located = await call_on_owner(session, parent.world, child["frame"]["id"], LOCATE_FRAME)
        except PlaywrightError:
            return None
        return Opening(child, (*place, order), parent.child(child["frame"]["url"], *located))

    children = tree.get("childFrames", ())
    loaded = [child for child in children if child["frame"]["url"] and "unreachableUrl" not in child["frame"]]
    return list(filter(None, await asyncio.gather(*starmap(locate, enumerate(loaded)))))
