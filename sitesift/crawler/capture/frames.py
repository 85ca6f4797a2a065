"""Joins what page.js read from each frame into one Document."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sitesift.crawler.urls import host_of, site_of
from sitesift.records import Box, Document, FontSample, Link, Picture

MAX_TEXT = 200_000

Edges = tuple[float, float, float, float]


@dataclass(frozen=True)
class Frame:
    url: str
    content: dict[str, Any]
    origin: tuple[float, float]
    """Where the frame's document starts in the screenshot."""
    window: Edges
    """The part of the screenshot that shows it."""
    hidden: bool = False

    @property
    def area(self) -> float:
        left, top, right, bottom = self.window
        return max(right - left, 0) * max(bottom - top, 0)

    def box(self, edges: Sequence[float]) -> Box:
        """From the frame's own coordinates to the screenshot's, cut to the part that is shown."""
        left, top, right, bottom = (
            round(min(max(edge + self.origin[i % 2], self.window[i % 2]), self.window[i % 2 + 2]))
            for i, edge in enumerate(edges)
        )
        return Box(left, top, right - left, bottom - top)


def assemble(frames: Sequence[Frame]) -> Document:
    """The first frame is the top one."""
    # A frame that fills half the window is the site as a visitor knows it, whatever its address.
    width = frames[0].window[2]
    main = [frame for frame in frames if not frame.hidden and frame.area >= width * width / 3.2]
    own_sites = {_site(frame.url) for frame in main}
    visible: list[str] = []
    hidden: list[str] = []
    links: list[Link] = []
    for frame in frames:
        targets = frame.content["links"]
        offsite = [_site(url) not in own_sites for url in targets]
        link_runs = defaultdict(list)
        for text, concealment, link in frame.content["runs"]:
            how = "in a hidden frame" if frame.hidden else concealment
            if link is not None:
                link_runs[link].append((text, how))
            if link is None or not offsite[link]:
                (hidden if how else visible).append(text)
        links += [_link(url, link_runs[i], offsite[i]) for i, url in enumerate(targets)]
    shown = [frame for frame in frames if not frame.hidden]
    return Document(
        title=_join(list(dict.fromkeys(frame.content["title"] for frame in main))),
        meta=_join([frame.content["meta"] for frame in main]),
        visible_text=_join(visible),
        hidden_text=_join(hidden),
        links=tuple(links),
        pictures=tuple(
            Picture(frame.box(picture["box"]), tuple(map(frame.box, picture["explained"])))
            for frame in shown
            for picture in frame.content["pictures"]
        ),
        font_samples=tuple(
            FontSample(frame.box(sample["box"]), sample["text"][:200])
            for frame in shown
            for sample in frame.content["fontSamples"]
        ),
    )


def _site(url: str) -> str:
    return site_of(host_of(url))


def _link(url: str, runs: list[tuple[str, str | None]], offsite: bool) -> Link:
    ways = [how for _, how in runs if how != "alt text"]
    return Link(
        url, _join([text for text, _ in runs])[:300], ways[0] if ways and all(ways) else None, offsite
    )


def _join(texts: list[str]) -> str:
    return " ".join(" ".join(texts).split())[:MAX_TEXT]
