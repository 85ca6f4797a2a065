"""Finds a title or meta tag that advertises what the site has nothing to do with."""

import re
from collections.abc import Iterator

from sitesift.models.tampering.host import Host
from sitesift.models.tampering.pitches import PitchReader
from sitesift.records import Document, Finding, Subject

SWAPPED = "replaced by a script"
MAX_TEXT, MAX_PHRASES = 300, 12
# A doorway has no site behind it, and an operator's page makes offers even where it names no game.
MIN_OWN_LINKS, MAX_OFFERS = 3, 2
# A page planted in a site's own template has its menus, and is padded with harmless text.
TEMPLATE_LINKS, WORDS_PER_PLANTED_TERM = 10, 50

_SEPARATOR = re.compile(r"[|｜_:：,，;；。!！–—»]+|\s-\s|(?<![a-zA-Z])-|\.\s")


def planted_headings(host: Host, reader: PitchReader, *, flagged: bool) -> Iterator[Finding]:
    document = host.capture.document
    swapped = [("title", document.served_title, SWAPPED), ("meta", document.served_meta, SWAPPED)]
    shown = [("title", document.title, None), ("meta", document.meta, None)]
    in_template = flagged and _is_in_a_template(host, reader)
    headings = swapped * (host.is_harmless or not flagged) + shown * (in_template or _is_a_site(host))
    for kind, text, hidden in headings:
        for pitch in reader.read(_phrases(text)).values():
            # The classifier learnt from the text of links, so on a page that seems well it needs support.
            supported = (
                flagged or hidden or pitch.jargon or (pitch.subject is Subject.OTHER and kind == "title")
            )
            certain = (pitch.sure and supported) or (pitch.jargon and (flagged or hidden))
            if certain and (in_template or not host.speaks_of(pitch.words)):
                yield Finding(kind, pitch.subject, text[:MAX_TEXT], "", hidden, f"head > {kind}")
                break


def phrases_of(document: Document) -> list[str]:
    headings = (document.title, document.meta, document.served_title, document.served_meta)
    return [phrase for heading in headings for phrase in _phrases(heading)]


def _is_a_site(host: Host) -> bool:
    has_pages = host.own_links >= MIN_OWN_LINKS or host.is_institution or host.capture.document.served_title
    return host.is_harmless and bool(has_pages) and len(host.page.body_terms["offer"]) <= MAX_OFFERS


def _is_in_a_template(host: Host, reader: PitchReader) -> bool:
    """Such a page still has the site's name in its title. A doorway's title is spam throughout."""
    if host.own_links < TEMPLATE_LINKS or host.terms * WORDS_PER_PLANTED_TERM > host.size:
        return False
    phrases = reader.read(_phrases(host.capture.document.title))
    is_named = any(not phrases[name].likely and host.speaks_of(name) for name in list(phrases)[-1:])
    reports = host.page.on_topic and not any(pitch.grade == 2 for pitch in phrases.values())
    return is_named and not reports and len(host.page.body_terms["offer"]) <= MAX_OFFERS


def _phrases(text: str) -> list[str]:
    """The whole, and then each part: a harmless half would hide the other from the classifier."""
    parts = [part.strip() for part in _SEPARATOR.split(text) if len(part.strip()) > 2]
    return [text, *parts[:MAX_PHRASES]]
