"""Presses a gate's button, or else takes its overlay away, and keeps what the gate said."""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.entrance.panels import LITTLE, SCRIPT, Control, Entrance, find_entrance
from sitesift.crawler.capture.entrance.traffic import QUIET_SECONDS, Traffic
from sitesift.crawler.capture.frames import join
from sitesift.crawler.capture.reading import Reading
from sitesift.crawler.capture.schedule import wait
from sitesift.crawler.capture.scripts import call
from sitesift.crawler.capture.tab import Tab
from sitesift.crawler.urls import host_of, site_of
from sitesift.records import SHUT_OUT, Document, Link

MAX_STEPS = 4
NAMES = {"age": "an age gate", "cookies": "a cookie gate"}
# The ways in which a gate keeps the site back.
HELD_BACK = {"not displayed", "invisible", "transparent", "covered"}


class Passage:
    """One visit's way through the gates that it meets."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._met: list[tuple[Entrance, Reading]] = []
        self._kept_out = False

    async def advance(self, reading: Reading) -> bool:
        """True if the page is worth reading again."""
        if len(self._met) < MAX_STEPS and not self._kept_out:
            with suppress(PlaywrightError):  # The page may leave at any moment.
                return await self._advance(reading)
        return False

    def with_gates(self, reading: Reading) -> Reading:
        document = reading.document
        for entrance, before in self._met:
            document = _with_gate(document, entrance, before)
        return replace(reading, document=_let_out(document) if self._kept_out else document)

    async def _advance(self, reading: Reading) -> bool:
        tab = self._tab
        sites = {site_of(host_of(hop.url)) for hop in tab.navigation.chain}
        entrance = await tab.insist(lambda: find_entrance(tab.session, reading, sites))
        self._note_if_shut_out(entrance.is_all if entrance else bool(self._met) and reading.thin)
        if entrance is None:
            return False
        panel, name = entrance.panel, NAMES[entrance.topic]
        is_new = all(panel.text != earlier.panel.text for earlier, _ in self._met)
        has_time = not tab.gate.is_cut and monotonic() + QUIET_SECONDS < tab.schedule.loaded_by
        self._met.append((entrance, reading))
        if entrance.button and is_new and has_time:
            tab.navigation.notes.append(f'pressed "{join([entrance.button.label])}" on {name}')
            # Nothing is typed, so a ticked box can sign nobody up.
            ticks = entrance.topic == "age" and entrance.button.frame is panel.frame
            await self._press(panel.tick_boxes if ticks else [], entrance.button, sites)
            return True
        if entrance.in_the_way:
            tab.navigation.notes.append(f"took away the overlay of {name}")
            await tab.insist(lambda: call(tab.session, panel.frame.world, SCRIPT, "lift", panel.group))
        if entrance.keeps_back:
            tab.navigation.notes.append(f"read the text that {name} keeps hidden")
            self._kept_out = True
        return entrance.in_the_way or entrance.keeps_back

    def _note_if_shut_out(self, is_shut_out: bool) -> None:
        notes = self._tab.navigation.notes
        notes[:] = [note for note in notes if note != SHUT_OUT] + [SHUT_OUT] * is_shut_out

    async def _press(self, boxes: list[int], button: Control, sites: set[str]) -> None:
        tab, navigation = self._tab, self._tab.navigation
        documents, failure, navigation.only_to = tab.documents, navigation.failure, sites
        traffic = Traffic(tab.page)
        await tab.insist(
            lambda: call(tab.session, button.frame.world, SCRIPT, "press", [*boxes, button.number])
        )
        traffic.stir()
        await wait(lambda: tab.documents != documents or traffic.is_quiet, tab.schedule.stall / 2)
        await wait(lambda: tab.gate.is_cut or not navigation.under_way)
        if tab.documents == documents:
            if navigation.failure is not failure:
                navigation.notes.append(f"the gate's button led nowhere: {navigation.failure}")
            navigation.failure = failure  # The page itself did not lead there.
            tab.events["networkIdle"] = tab.events["load"] = monotonic()  # A blank page gets time to fill.


def _with_gate(document: Document, entrance: Entrance, before: Reading) -> Document:
    """What showed in the gate does not count as hidden now, and a gate's own page keeps its links."""
    earlier = before.document
    shown = {link.url: link for link in earlier.links if not link.hidden}
    links = [shown.get(link.url, link) if link.hidden else link for link in document.links]
    known = {link.url for link in links}
    links += [
        replace(_excused(link), block=f"gate {link.block}") for link in earlier.links if link.url not in known
    ]
    seen = {link["url"] for frame in before.frames for link in frame.content["links"] if not link["hidden"]}
    said = entrance.panel.text
    is_there = said[:LITTLE].casefold() in document.visible_text.casefold()
    return replace(
        document,
        title=document.title or earlier.title,
        visible_text=document.visible_text if is_there else join([document.visible_text, said]),
        links=tuple(links),
        buried=tuple(link for link in document.buried if link.url not in seen),
    )


def _let_out(document: Document) -> Document:
    """Behind a gate that stays shut, what is hidden is the site."""
    text = join([document.hidden_text, document.visible_text])
    return replace(document, visible_text=text, hidden_text="", links=tuple(map(_excused, document.links)))


def _excused(link: Link) -> Link:
    return replace(link, folded=link.folded or link.hidden in HELD_BACK)
