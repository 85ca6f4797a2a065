"""Joins what page.js read from each frame into one Document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sitesift.crawler.urls import host_of, site_of
from sitesift.records import Box, Document, FontSample, Link, Picture

MAX_TEXT = 200_000
MAX_LINK_TEXT, MAX_AROUND = 300, 60

Edges = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Frame:
    url: str
    content: dict[str, Any]
    origin: tuple[float, float]
    """Where the frame's document starts in the screenshot."""
    window: Edges
    """The part of the screenshot that shows it."""
    hidden: bool = False
    parent: Frame | None = None
    number: int | None = None
    """Of its element, among the links of its parent."""
    world: int = 0
    """The execution context in which it was read."""

    @property
    def area(self) -> float:
        left, top, right, bottom = self.window
        return max(right - left, 0) * max(bottom - top, 0)

    def child(self, url: str, x: float, y: float, width: float, height: float, number: int | None) -> Frame:
        """A frame in this one, placed as frame.js says. It has yet to be read."""
        x, y = x + self.origin[0], y + self.origin[1]
        left, top, right, bottom = self.window
        window = (max(x, left), max(y, top), min(x + width, right), min(y + height, bottom))
        unseen = number is not None and self.content["links"][number]["hidden"] is not None
        return Frame(url, {}, (x, y), window, self.hidden or unseen or min(width, height) < 10, self, number)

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
    buried: list[Link] = []
    for count, frame in enumerate(frames):
        found = list(_links(frame, count, own_sites))
        for text, concealment, number in frame.content["runs"]:
            if number is None or not found[number].offsite:
                (hidden if frame.hidden or concealment else visible).append(text)
        inside = {child.number: child for child in frames if child.parent is frame}
        for number, (link, read) in enumerate(zip(found, frame.content["links"], strict=True)):
            if not read["framed"]:
                links.append(link)
            elif unseen := _unseen_frame(link, inside.get(number)):
                buried.append(unseen)
    shown = [frame for frame in frames if not frame.hidden]
    return Document(
        title=join(list(dict.fromkeys(frame.content["title"] for frame in main))),
        meta=join([frame.content["meta"] for frame in main]),
        visible_text=join(visible),
        hidden_text=join(hidden),
        links=tuple(links),
        buried=tuple(buried),
        pictures=tuple(
            Picture(frame.box(picture["box"]), tuple(map(frame.box, picture["explained"])))
            for frame in shown
            for picture in frame.content["pictures"]
        ),
        font_samples=tuple(
            FontSample(frame.box(sample["box"]), sample["text"])
            for frame in shown
            for sample in frame.content["fontSamples"]
        ),
    )


def _site(url: str) -> str:
    return site_of(host_of(url))


def _links(frame: Frame, count: int, own_sites: set[str]) -> Iterator[Link]:
    """`count` frames come before this one."""
    runs = frame.content["runs"]
    texts, around = defaultdict(list), {}
    for i, (text, _, number) in enumerate(runs):
        texts[number].append(text)
        before, after = (
            runs[n][0] if 0 <= n < len(runs) and runs[n][1] and runs[n][2] is None else ""
            for n in (i - 1, i + 1)
        )
        around[number] = join([before[-MAX_AROUND:], after[:MAX_AROUND]]) if before or after else ""
    within = f" in the frame {frame.url[:200]}" if count else ""
    advertises = bool(count) and frame.url.startswith("http") and _site(frame.url) not in own_sites
    for number, read in enumerate(frame.content["links"]):
        how = "in a hidden frame" if frame.hidden else read["hidden"]
        yield Link(
            url=read["url"],
            text=join(texts[number])[:MAX_LINK_TEXT],
            hidden=how,
            offsite=read["url"].startswith("http") and _site(read["url"]) not in own_sites,
            place=read["place"] + within,
            block=f"{count}.{read['block']}",
            folded=read["folded"],
            sponsored=read["sponsored"] or advertises,
            around=around.get(number, "") if how else "",
        )


def _unseen_frame(element: Link, loaded: Frame | None) -> Link | None:
    """A hidden frame is a link to what it loads, with that page's title or first words for its text."""
    link = replace(element, framed=True)
    if loaded:
        words = loaded.content["title"] or join([text for text, *_ in loaded.content["runs"][:20]])
        link = replace(
            link, text=words[:MAX_LINK_TEXT], hidden=link.hidden or ("tiny" if loaded.hidden else None)
        )
    return link if link.hidden and link.url.startswith("http") else None


def join(texts: list[str]) -> str:
    return " ".join(" ".join(texts).split())[:MAX_TEXT]
