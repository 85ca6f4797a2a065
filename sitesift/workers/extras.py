"""Spam that one visitor's page has and another's lacks. Being kept from some, one link is enough."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from sitesift.crawler.urls import host_of
from sitesift.hosts import is_platform
from sitesift.records import Document, Finding, Link, Subject
from sitesift.workers.comparing import REDIRECT, WHOLE_PAGE, Seen

if TYPE_CHECKING:
    from sitesift.models.tampering.pitches import Pitch

MAX_QUOTED, MAX_TEXT = 5, 300

type PitchesOf = Callable[[Iterable[str]], Mapping[str, Pitch]]


def with_extras(visit: Seen, plain: Seen, read: PitchesOf) -> Seen:
    """Adds the findings that show only beside the plain visit. Both are of normal pages."""
    findings: tuple[Finding, ...] = ()
    if visit.is_led_away_from(plain):
        findings = tuple(_redirect(visit, plain, read))
    elif visit is not plain and not visit.verdict.findings:
        findings = (*_headings(visit, plain, read), *_links(visit, plain, read))
        findings = findings or tuple(_stuffing(visit, plain, read))
    if not findings:
        return visit
    quoted = ", ".join(f'"{finding.text[:40]}"' for finding in findings[:MAX_QUOTED])
    reasons = (f"the page has spam that is kept from others: {quoted}", *visit.verdict.reasons)
    return replace(visit, verdict=replace(visit.verdict, findings=findings, reasons=reasons))


def _redirect(visit: Seen, plain: Seen, read: PitchesOf) -> Iterator[Finding]:
    """To a stranger whose title is spam, such as a pharmacy's."""
    # Unless it came by way of the plain page's site, that one is a bystander to which a redirector led.
    if (
        visit.came_through(plain.capture.final_url)
        and not visit.capture.dead_end
        and visit.contradicts(plain)
    ):
        for each in _headings(visit, plain, read):
            if each.kind == "title":
                yield replace(each, kind=REDIRECT, target=visit.capture.final_url, place=WHOLE_PAGE)


def _headings(visit: Seen, plain: Seen, read: PitchesOf) -> Iterator[Finding]:
    for kind in ("title", "meta"):
        text, usual = (getattr(each.capture.document, kind) for each in (visit, plain))
        if text not in usual:
            pitches = read([text, usual])
            pitch, is_usual = pitches[text], usual in pitches and pitches[usual].likely
            # The page model knows only gambling and porn, so a page of any other spam is found here.
            if pitch.sure and (pitch.jargon or not visit.is_like(plain)) and not is_usual:
                yield Finding(kind, pitch.subject, text[:MAX_TEXT], "", None, f"head > {kind}")


def _stuffing(visit: Seen, plain: Seen, read: PitchesOf) -> Iterator[Finding]:
    """Words put into the crawler's page, which is otherwise the same to the letter."""
    for part in () if visit.is_person else ("visible_text", "hidden_text"):
        text, usual = (getattr(each.capture.document, part) for each in (visit, plain))
        parting = (at for at, pair in enumerate(zip(text, usual, strict=False)) if pair[0] != pair[1])
        start = next(parting, len(usual))
        added = text[start:].removesuffix(usual[start:]).strip()[:MAX_TEXT]
        if added and text[start:].endswith(usual[start:]):
            pitch = read([added])[added]
            if pitch.sure and pitch.jargon:
                yield Finding("cloaked_text", pitch.subject, added, "", None, "body")


def _links(visit: Seen, plain: Seen, read: PitchesOf) -> list[Finding]:
    document, usual = visit.capture.document, plain.capture.document
    added = [
        link for link in _beyond(document, usual) if not (link.sponsored or is_platform(host_of(link.url)))
    ]
    pitches = read(link.text for link in added)
    spam = {link: pitches[link.text] for link in added if _is_spam(link, pitches.get(link.text))}
    # An intruder only adds. Advertisements and stories take each other's place, and phones get more of them.
    proof = sum(0.5 if visit.is_person or pitch.subject is Subject.OTHER else 1 for pitch in spam.values())
    if proof - len(_beyond(usual, document)) < 1:
        return []
    return [
        Finding("cloaked_link", pitch.subject, link.text, link.url, link.hidden, link.place)
        for link, pitch in spam.items()
    ]


def _beyond(document: Document, other: Document) -> list[Link]:
    """An address may hold a session's number, and a text may be shortened, so a new link differs in both."""
    urls, texts = {link.url for link in other.links}, {link.text for link in other.links}
    return [link for link in document.links if link.text and link.url not in urls and link.text not in texts]


def _is_spam(link: Link, pitch: Pitch | None) -> bool:
    if pitch is None:
        return False
    return pitch.sure or pitch.jargon if link.offsite else pitch.sure and pitch.jargon
