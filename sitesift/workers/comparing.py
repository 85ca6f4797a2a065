"""What one visitor got, and how that differs from what another did."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from sitesift.crawler.urls import host_of
from sitesift.exports.names import is_elsewhere, name_in
from sitesift.models.wording import normalise
from sitesift.records import FLAGGED, Capture, Finding, Label, Profile, State, Verdict

VISITORS = {
    Profile.DESKTOP: "the desktop",
    Profile.PHONE: "the phone from a search engine",
    Profile.CRAWLER: "the search crawler",
}
# Two layouts of a page share at least this much of the shorter one's words.
SHARED_WORDS = 0.5
# A page that is still there under another keeps this much of its words, of which it must have enough.
KEPT_WORDS, ENOUGH_WORDS = 0.9, 20
# Two titles that share this many bytes, about two words or four Chinese characters, name the same site.
NAME_BYTES = 11
MIN_HOST_NAME = 4
# On much the same page, the document's suspicion must rise by this much.
RISE = 0.5
# Honest sites send phones to their app, and newcomers to a sign-in or consent page.
HONEST_DETOURS = {
    "play.google.com",
    "apps.apple.com",
    "itunes.apple.com",
    "appgallery.huawei.com",
    "accounts.google.com",
    "login.microsoftonline.com",
    "consent.yahoo.com",
}
REDIRECT, WHOLE_PAGE = "cloaked_redirect", "the whole page"
KEPT_OUT = {401, 403}
GONE = {404, 410}
NO_ANSWER = {State.DNS_ERROR, State.UNREACHABLE, State.TIMEOUT, State.REFUSED}


@dataclass(frozen=True, eq=False)
class Seen:
    profile: Profile
    capture: Capture
    verdict: Verdict
    """On this visit alone."""

    @property
    def is_normal(self) -> bool:
        return self.verdict.label is Label.NORMAL

    @property
    def is_flagged(self) -> bool:
        return self.verdict.label in FLAGGED

    @property
    def has_spam(self) -> bool:
        return self.is_flagged or bool(self.verdict.findings)

    @property
    def was_sent_to_spam(self) -> bool:
        """Of a kind that the page model calls normal; see extras.py."""
        return any(finding.kind == REDIRECT for finding in self.verdict.findings)

    @property
    def is_person(self) -> bool:
        return self.profile is not Profile.CRAWLER

    @property
    def is_fobbed_off(self) -> bool:
        """The server chose to show nothing. A site has good cause to keep out a crawler that is not real."""
        if self.capture.passing or self.capture.dead_end:
            return False
        if self.verdict.state is State.HTTP_ERROR:
            status = self.capture.status or 0
            return status < 400 or status in GONE or (status in KEPT_OUT and self.is_person)
        return self.verdict.state in (State.EMPTY, State.PARKED, State.NOT_HTML)

    @property
    def destination(self) -> str:
        """The last address that it was sent to, whether or not that answered."""
        hops = (hop.url for hop in reversed(self.capture.chain) if hop.url.startswith("http"))
        return next(hops, self.capture.final_url) if self.capture.dead_end else self.capture.final_url

    @cached_property
    def words(self) -> set[str]:
        document = self.capture.document
        return set(normalise(f"{document.title} {document.visible_text}").split())

    @cached_property
    def targets(self) -> set[str]:
        links = (*self.capture.document.links, *self.capture.document.buried)
        return {link.url for link in links} | {each.target for each in self.verdict.findings if each.target}

    def is_like(self, other: Seen) -> bool:
        """As two layouts are, or a page of news from one minute to the next."""
        short, long = sorted((self.capture.document.title, other.capture.document.title), key=len)
        fewest = min(len(self.words), len(other.words))
        return bool(short and short in long) or len(self.words & other.words) >= SHARED_WORDS * fewest > 0

    def has_title_of(self, other: Seen) -> bool:
        return self.capture.document.title == other.capture.document.title

    def covers(self, honest: Seen) -> bool:
        """The spam was laid over that page, which is still there."""
        words = self.words | set(normalise(self.capture.document.hidden_text).split())
        is_kept = len(honest.words & words) >= max(KEPT_WORDS * len(honest.words), ENOUGH_WORDS)
        return is_kept and self.is_spam_beside(honest)

    def came_through(self, url: str) -> bool:
        hops = (self.capture.final_url, *(hop.url for hop in self.capture.chain))
        return not all(is_elsewhere(hop, url) for hop in hops)

    def contradicts(self, other: Seen) -> bool:
        """In subject or in destination. It is asked both ways."""
        if self.is_flagged and (other.is_fobbed_off or (other.is_normal and self.is_spam_beside(other))):
            return host_of(other.destination) not in HONEST_DETOURS
        labels = (self.verdict.label, other.verdict.label)
        if labels == (Label.GAMBLING, Label.PORN) and not self.is_like(other):
            return True
        return other.verdict.label is not None and self._is_diverted_from(other)

    def has(self, finding: Finding) -> bool:
        """Its page holds the same, though it may be laid out so that nothing is suspected."""
        if finding.target:
            return finding.target in self.targets
        document = self.capture.document
        texts = (document.title, document.meta, document.visible_text, document.hidden_text)
        return any(finding.text in text for text in texts)

    def is_spam_beside(self, honest: Seen) -> bool:
        """On much the same page, a doubtful label may turn on one advertisement or one story."""
        if not self.is_flagged:
            return False
        if self.is_like(honest) and not self.is_led_away_from(honest):
            return self._suspicion - honest._suspicion >= RISE or self._has_taken_over(honest)
        return True

    def is_led_away_from(self, other: Seen) -> bool:
        ends = (self.destination, other.destination)
        return is_elsewhere(*ends) and HONEST_DETOURS.isdisjoint(map(host_of, ends))

    def _is_diverted_from(self, other: Seen) -> bool:
        """A visit that broke down on the other's way, or met a bot check, was not sent anywhere else."""
        if other.came_through(self.destination) or not self.is_led_away_from(other):
            return False
        shown = (link.url for link in other.capture.document.links if not link.hidden)
        if not (self.is_flagged or all(is_elsewhere(url, self.destination) for url in shown)):
            return False  # A sister site, to which the page links in plain sight.
        if (end := self.capture.dead_end or self.verdict.state) is not State.OK:
            return end in NO_ANSWER or self.is_fobbed_off
        return not (self.is_like(other) or (self.is_normal and other.is_normal and self._belongs_to(other)))

    def _belongs_to(self, other: Seen) -> bool:
        """As a mobile site on a domain of its own does: it links back, or bears the same name."""
        if any(not is_elsewhere(url, other.capture.final_url) for url in self.targets):
            return True
        short, long = sorted((name_in(each.capture.final_url) for each in (self, other)), key=len)
        ours, theirs = (normalise(each.capture.document.title).encode() for each in (self, other))
        shared = SequenceMatcher(None, ours, theirs, autojunk=False).find_longest_match().size
        return shared >= NAME_BYTES or (len(short) >= MIN_HOST_NAME and short in long)

    def _has_taken_over(self, honest: Seen) -> bool:
        """Only the title is left of the page, as when a script covers it with a frame or a picture."""
        kept = len(self.words & honest.words)
        return not self.verdict.needs_review and kept < SHARED_WORDS * len(honest.words)

    @property
    def _suspicion(self) -> float:
        """That of the document's text and links, which a banner does not sway."""
        scores = self.verdict.scores.get("html")
        is_sure = self.is_flagged and not self.verdict.needs_review
        return 1 - scores[Label.NORMAL] if scores else float(is_sure)
