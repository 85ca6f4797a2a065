"""Inspects a page: what was planted in it, and whether that is all that is wrong with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Self

from sitesift.models.headlines.answers import HeadlineClassifier
from sitesift.models.links import host_of
from sitesift.models.passages import size_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.tampering.blocks import Block, Hiding, blocks_of, can_count, planted_blocks
from sitesift.models.tampering.headings import phrases_of, planted_headings
from sitesift.models.tampering.host import Host
from sitesift.models.tampering.pitches import Pitch, PitchReader
from sitesift.models.views.html import PageText
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Document, Finding, Link

MAX_FINDINGS = 100
# An intruder adds a list or two to a page. A link farm's links are all over it.
MAX_SHOWN_BLOCKS, MAX_SHOWN_LINKS = 2, 20


@dataclass(frozen=True)
class Inspection:
    findings: tuple[Finding, ...] = ()
    """The most telling MAX_FINDINGS."""
    victim: bool = False
    """Without what was planted, a harmless page would be left."""

    @property
    def hides_links(self) -> bool:
        return any(finding.hidden and finding.target for finding in self.findings)

    @property
    def retitled(self) -> bool:
        return any(not finding.target for finding in self.findings)


class Inspector:
    def __init__(self, headlines: HeadlineClassifier, vocabulary: Vocabulary) -> None:
        self._reader = PitchReader(headlines, vocabulary)

    @classmethod
    def load(cls, pretrained: Pretrained, vocabulary: Vocabulary) -> Self:
        """With the active headline model."""
        return cls(pretrained.headlines, vocabulary)

    def read_ahead(self, captures: Sequence[Capture], pages: Sequence[PageText]) -> None:
        """Makes inspecting these pages quicker."""
        hosts = map(Host, captures, pages, strict=True)
        self._reader.read_ahead(_texts(host.capture.document, _suspects(host)) for host in hosts)

    def inspect(self, capture: Capture, page: PageText, *, flagged: bool) -> Inspection:
        """`flagged` is whether the page model finds fault with the page as it stands."""
        host = Host(capture, page)
        blocks = planted_blocks(blocks_of(self._pitches(host), host))
        headings = list(planted_headings(host, self._reader, flagged=flagged))
        findings = dict.fromkeys((*headings, *(one for block in blocks for one in block.findings())))
        # An operator's own menus name games too.
        foreign = any(
            host.is_institution or block.outward or block.hiding is Hiding.DELIBERATE for block in blocks
        )
        harmless = host.is_harmless and not page.heading.terms["jargon"]
        victim = bool(headings or (foreign and harmless)) and not _is_farm(host, blocks)
        return Inspection(tuple(findings)[:MAX_FINDINGS], victim)

    def _pitches(self, host: Host) -> dict[Link, Pitch]:
        """Of every link."""
        document, suspects = host.capture.document, _suspects(host)
        read = self._reader.read(_texts(document, suspects))
        pitches = dict.fromkeys((*document.links, *document.buried), Pitch())
        read_address = cache(self._reader.read_address)
        for link in suspects:
            pitch = read.get(link.text, Pitch())
            if link.hidden and not pitch.likely:
                # The path of an article names its subject, so beside a text only the host is read.
                address = host_of(link.url) if link.text and not link.framed else link.url
                pitch = max(
                    pitch, read.get(link.around, pitch), read_address(address), key=attrgetter("chance")
                )
            pitches[link] = pitch
        return pitches


def _suspects(host: Host) -> list[Link]:
    """The classifier reads the most suspect links first, and none that could not count."""
    document, marked = host.capture.document, {one.link for one in host.page.spam}
    return sorted(
        (link for link in (*document.links, *document.buried) if link in marked or can_count(link, host)),
        key=lambda link: (link in marked, link.offsite, Hiding.of(link)),
        reverse=True,
    )


def _texts(document: Document, suspects: Sequence[Link]) -> Iterable[str]:
    """The headings go along, since the reader remembers them."""
    return chain(phrases_of(document), (text for link in suspects for text in (link.text, link.around)))


def _is_farm(host: Host, planted: Sequence[Block]) -> bool:
    """A link farm shows its links. An intruder hides most of them, or adds a few in a corner."""
    shown = [one.link for one in host.page.spam if not one.link.hidden]
    if len(shown) < sum(len(block.spam) for block in planted if block.hiding):
        return False
    words = size_of(" ".join(link.text for link in shown))
    spread = len({link.block for link in shown}) > MAX_SHOWN_BLOCKS
    return spread or len(shown) > MAX_SHOWN_LINKS or 2 * words > host.size
