"""Finds the gate of a page, if it has one, and the button that may be pressed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from playwright.async_api import CDPSession

from sitesift.crawler.capture.entrance import words
from sitesift.crawler.capture.frames import Frame
from sitesift.crawler.capture.reading import HEIGHT, THIN_TEXT, WIDTH, Reading
from sitesift.crawler.capture.scripts import call, source_of
from sitesift.crawler.urls import host_of, site_of

SCRIPT = source_of("shapes", "dom", "entrance/panels")
# A strip along the edge hides nothing, and is left alone.
BLOCKING_SHARE = 0.25
# In characters: the longest gate, the longest page that is all gate, and the most that is next to nothing.
MAX_GATE, MAX_GATE_PAGE, LITTLE = 6000, 2500, 200
# A longer page that asks for cookies has something of its own to say.
MAX_COOKIE_PAGE = 500
MAX_CONTROLS, MAX_FRAMES = 15, 3


@dataclass(frozen=True)
class Control:
    frame: Frame
    number: int
    label: str
    address: str
    asks: bool
    """It would send a form that has fields to fill in."""
    is_guess: bool
    """Nothing shows that it can be pressed."""


@dataclass(frozen=True)
class Panel:
    """An overlay, or a whole page. It includes the frames in it."""

    frame: Frame
    group: list[int]
    """The overlay and its backdrops; empty for a page."""
    share: float
    text: str
    length: int
    pictures: int
    asks: bool
    """It has fields to fill in."""
    tick_boxes: list[int]
    """Those of its own frame that are not ticked."""
    controls: list[Control]


@dataclass(frozen=True)
class Entrance:
    topic: str
    panel: Panel
    button: Control | None
    keeps_back: bool
    """Most of the page is hidden."""
    in_the_way: bool
    """It is an overlay that the screenshot is better without."""
    is_all: bool
    """Nothing of the site shows beside it."""


async def find_entrance(session: CDPSession, reading: Reading, sites: set[str]) -> Entrance | None:
    """A button may lead to `sites` only. A page with none of a gate's words costs no call to the browser."""
    if not words.topic_of(reading.document.visible_text):
        return None
    page, *overlays = await _panels(session, reading.frames[0], reading)
    panels = [overlay for overlay in overlays if words.topic_of(overlay.text)] or [page]
    found = [entrance for panel in panels if (entrance := _judge(panel, reading, sites))]
    return max(found, key=lambda each: (bool(each.button), each.panel.share), default=None)


async def _panels(session: CDPSession, frame: Frame, reading: Reading) -> list[Panel]:
    children = [each for each in reading.frames if each.parent is frame and not each.hidden]
    children = [] if frame.parent else sorted(children, key=lambda each: -each.area)[:MAX_FRAMES]
    inner = {child: await _panels(session, child, reading) for child in children}
    # What lies over a frame that fills the window lies over the site.
    filling = [child for child in children if child.area >= WIDTH * HEIGHT / 2]
    panels = []
    for found in await call(session, frame.world, SCRIPT, "findPanels"):
        controls = [Control(frame, **control) for control in found["controls"]]
        framed = found.pop("frames")
        panel = Panel(frame, **found | {"controls": controls})
        for child in children if panel.group else filling:
            if child.number in framed:
                panel = _joined(panel, inner[child][0])
        panels.append(panel)
    return panels + [overlay for child in filling for overlay in inner[child][1:]]


def _joined(panel: Panel, page: Panel) -> Panel:
    return replace(
        panel,
        text=f"{panel.text} {page.text}".strip(),
        length=panel.length + page.length,
        pictures=panel.pictures + page.pictures,
        asks=panel.asks or page.asks,
        controls=panel.controls + page.controls,
    )


def _judge(panel: Panel, reading: Reading, sites: set[str]) -> Entrance | None:
    topic, document = words.topic_of(panel.text), reading.document
    if not topic or panel.length > (MAX_GATE if panel.group else MAX_GATE_PAGE):
        return None
    if any(words.invites_to_join(control.label) for control in panel.controls):
        return None
    shown_behind = len(document.visible_text) - panel.length
    hidden = len(document.hidden_text) + sum(len(link.text) for link in document.links if link.hidden)
    alone = shown_behind < LITTLE
    keeps_back = hidden > max(shown_behind, THIN_TEXT) and (alone or topic == "age")
    pictures_behind = len(document.pictures) - panel.pictures
    labels = [control.label for control in panel.controls if not control.is_guess]
    is_bare = len(labels) <= MAX_CONTROLS
    buttons = [
        control
        for control in _buttons(panel, topic, sites)
        # An advertisement, too, asks for one's age, in another site's frame.
        if topic != "age" or alone or _leads_to(control.frame.url, sites)
        # Any page may have a line about age or cookies, and a link that says "enter".
        if is_bare or words.states_an_age(control.label) or (panel.group and topic != "age")
    ]
    if not panel.group:
        asks_to_agree = any(panel.length < LITTLE or words.says_yes(label, topic) for label in labels)
        is_gate = bool(buttons) or (topic == "age" and is_bare and (asks_to_agree or hidden > panel.length))
    elif panel.share >= BLOCKING_SHARE or (alone and pictures_behind <= 0):
        is_gate = bool(buttons) or is_bare
    else:
        is_gate = bool(buttons) and topic == "age"
    # An overlay stays if it has more to photograph than the page under it.
    hides_more = pictures_behind > panel.pictures or not (panel.pictures or alone)
    shows_site = shown_behind >= THIN_TEXT or pictures_behind > 0
    is_all = not shows_site and bool(panel.group or topic == "age" or panel.length <= MAX_COOKIE_PAGE)
    button, in_the_way = next(iter(buttons), None), bool(panel.group) and hides_more
    return Entrance(topic, panel, button, keeps_back, in_the_way, is_all) if is_gate else None


def _buttons(panel: Panel, topic: str, sites: set[str]) -> Iterator[Control]:
    if panel.asks or words.offers_a_deal(panel.text):
        return
    # A footer's link to the cookie policy makes no gate of an invitation that one may accept.
    prose = panel.text
    for control in panel.controls:
        prose = prose.replace(control.label, " ", 1) if control.address and control.label else prose
    for control in sorted(panel.controls, key=lambda c: (c.is_guess, not words.states_an_age(c.label))):
        page = control.frame.url.partition("#")[0]
        stays = control.address.partition("#")[0] in ("", page) or control.address.startswith("javascript:")
        leads_in = control.address.startswith("http") and _leads_to(control.address, sites)
        is_safe = stays or (leads_in and not words.ACCOUNT.search(control.address.split("/", 3)[-1]))
        is_on_topic = words.topic_of(f"{prose} {control.label}")
        if is_safe and not control.asks and words.says_yes(control.label, topic) and is_on_topic:
            yield control


def _leads_to(url: str, sites: set[str]) -> bool:
    return not url.startswith("http") or site_of(host_of(url)) in sites
