"""Decides which links were planted. Links that stand together, or are hidden together, are judged together.

The less innocent the way in which a block is hidden, the less its words have to prove.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from sitesift.hosts import is_platform
from sitesift.models.links import host_of
from sitesift.models.tampering.host import Host
from sitesift.models.tampering.pitches import Pitch
from sitesift.records import Finding, Link, Subject

# No menu or tab needs these. Any other way is ordinary.
DELIBERATE_WAYS = {"off-screen", "tiny", "clipped", "same colour", "covered"}
# If a block's words prove nothing: how many links it needs, or if hidden in an ordinary way, how many sites.
MANY_IF_DELIBERATE, MANY_IF_ORDINARY = 4, 10


class Hiding(IntEnum):
    NONE = 0
    FOLDED = 1
    ORDINARY = 2
    DELIBERATE = 3

    @classmethod
    def of(cls, link: Link) -> Hiding:
        if not link.hidden:
            return cls.NONE
        if link.folded:
            return cls.FOLDED
        # Counters and sign-in services hide their frames in every way.
        return cls.DELIBERATE if link.hidden in DELIBERATE_WAYS and not link.framed else cls.ORDINARY


# What a link that is likely spam weighs: by the grade of its pitch.
STRENGTHS = {
    Hiding.DELIBERATE: (0.5, 1, 1),
    Hiding.ORDINARY: (0.25, 0.5, 1),
    Hiding.FOLDED: (0, 0.25, 0.5),
    Hiding.NONE: (0, 0.25, 0.34),
}
# Any large page has blocks that weigh this much.
FAINT = 0.25


@dataclass(frozen=True, eq=False)
class Block:
    hiding: Hiding
    links: Sequence[Link]
    pitches: Mapping[Link, Pitch]
    host: Host

    @cached_property
    def spam(self) -> list[Link]:
        """Those that advertise something of which the page itself does not speak."""
        likely = (link for link in self.links if self.pitches[link].likely)
        return [link for link in likely if not self.host.speaks_of(self.pitches[link].words)]

    @cached_property
    def outward(self) -> list[Link]:
        """Pages link to platforms from icons and share buttons, in every way of hiding."""
        return [link for link in self.links if link.offsite and not is_platform(host_of(link.url))]

    @property
    def is_a_list_of_sites(self) -> bool:
        """What a site hides for its own reasons has its own links in it."""
        if self.hiding < Hiding.ORDINARY or len(self.outward) < 0.8 * len(self.links):
            return False
        worded = [link for link in self.outward if link.text and not self.host.is_kin(link)]
        if self.hiding is Hiding.DELIBERATE:
            return len({link.text for link in worded}) >= MANY_IF_DELIBERATE
        sites = {host_of(link.url) for link in worded if link.hidden == "not displayed" and not link.framed}
        return len(sites) >= max(MANY_IF_ORDINARY, len(worded) / 2)

    @cached_property
    def weights(self) -> dict[str, float]:
        """Of its words, as proof. A page is convicted when those of its blocks add up to 1."""
        density = min(1, 2 * len(self.spam) / len(self.links))
        return {self._witness(link): self._strength(link, density) for link in self.spam}

    @property
    def weight(self) -> float:
        return sum(self.weights.values()) + self.is_a_list_of_sites

    def _witness(self, link: Link) -> str:
        """A text counts once. So does a site, if its links are open to view and have no jargon."""
        by_site = self.hiding < Hiding.ORDINARY and not self.pitches[link].jargon
        return host_of(link.url) if by_site else link.text or link.url

    def _strength(self, link: Link, density: float) -> float:
        pitch = self.pitches[link]
        # News and help services have good cause to link to their subject, though not to hide its jargon.
        inexcusable = self.hiding is Hiding.DELIBERATE or (self.hiding is Hiding.ORDINARY and pitch.jargon)
        reported = self.host.page.on_topic and pitch.subject is not Subject.OTHER and not inexcusable
        if reported or (link.sponsored and not link.hidden):
            return 0
        if pitch.blatant and link.offsite:
            return 1
        hiding = max(self.hiding, Hiding.ORDINARY) if self.host.is_institution else self.hiding
        if not link.offsite and hiding is Hiding.FOLDED:
            return 0  # The site's own menu.
        return density * STRENGTHS[hiding][pitch.grade] * (1 if link.offsite or pitch.grade == 2 else 0.5)

    def findings(self) -> Iterator[Finding]:
        """Harmless words do not clear a link that is hidden with spam."""
        subjects = Counter(self.pitches[link].subject for link in self.spam)
        usual = max(subjects, key=subjects.__getitem__, default=Subject.OTHER)
        planted = set(self.spam)
        if self.hiding >= Hiding.ORDINARY and (
            self.is_a_list_of_sites or 2 * len(planted) >= len(self.outward)
        ):
            planted.update(self.outward)
        for link in self.links:
            if link in planted:
                pitch = self.pitches[link]
                kind = "hidden_frame" if link.framed else "hidden_link" if link.hidden else "visible_link"
                subject = pitch.subject if pitch.likely else usual
                yield Finding(kind, subject, link.text or link.around, link.url, link.hidden, link.place)


def can_count(link: Link, host: Host) -> bool:
    """An advertisement does not, nor does the site's own menu."""
    if not link.hidden:
        return link.offsite and not link.sponsored
    return link.offsite or not link.folded or host.is_institution


def blocks_of(pitches: Mapping[Link, Pitch], host: Host) -> list[Block]:
    together = defaultdict(list)
    for link in pitches:
        together[link.block, Hiding.of(link)].append(link)
    return [Block(hiding, links, pitches, host) for (_, hiding), links in together.items()]


def planted_blocks(blocks: Iterable[Block]) -> list[Block]:
    """The most suspect first."""
    suspects = [block for block in blocks if block.weight > FAINT]
    weights = {witness: weight for block in suspects for witness, weight in block.weights.items()}
    convicted = sum(weights.values()) >= 1 or any(block.weight >= 1 for block in suspects)
    return sorted(suspects, key=lambda block: (-block.hiding, -block.weight)) if convicted else []
