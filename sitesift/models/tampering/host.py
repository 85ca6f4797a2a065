"""What a page says for itself, against which a text can be found not to belong."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from sitesift.hosts import is_official
from sitesift.models.links import host_of
from sitesift.models.passages import MAX_CHARACTERS, size_of
from sitesift.models.tampering.pitches import tokens_of
from sitesift.models.views.html import PageText
from sitesift.models.wording import normalise
from sitesift.records import Capture, Link

# With fewer words than this, a page has no subject of its own.
MIN_WORDS = 25
WORDS_PER_CHANCE_TERM = 300


@dataclass(frozen=True, eq=False)
class Host:
    capture: Capture
    page: PageText

    @cached_property
    def size(self) -> float:
        return size_of(self.capture.document.visible_text[:MAX_CHARACTERS])

    @cached_property
    def is_institution(self) -> bool:
        """Its domain is given only to schools and governments, which take no such advertisements."""
        return is_official(urlsplit(self.capture.final_url).hostname or "")

    @cached_property
    def own_links(self) -> int:
        return sum(not (link.offsite or link.hidden) for link in self.capture.document.links)

    @cached_property
    def terms(self) -> int:
        """How many gambling and adult terms its text has, apart from its links."""
        terms, in_links = self.page.body_terms, normalise(self._shown_spam)
        own = terms["gambling"] + terms["porn"]
        return sum(max(count - in_links.count(term), 0) for term, count in own.items())

    @property
    def is_harmless(self) -> bool:
        return self.size >= MIN_WORDS and self.terms * WORDS_PER_CHANCE_TERM <= self.size

    def speaks_of(self, text: str) -> bool:
        tokens = set(tokens_of(text))
        return sum(self._tokens[token] > 0 for token in tokens) > 0.6 * len(tokens)

    def is_kin(self, link: Link) -> bool:
        """Nobody breaks in to link to a site's sister brands, or to a government."""
        tokens = tokens_of(link.text)
        shared = sum(token in self._title for token in tokens)
        return 2 * shared >= len(tokens) > 0 or is_official(host_of(link.url))

    @cached_property
    def _title(self) -> set[str]:
        return set(tokens_of(self.capture.document.title))

    @cached_property
    def _shown_spam(self) -> str:
        """The text of links within the site counts as the page's, even if they are planted."""
        texts = (one.link.text for one in self.page.spam if not (one.link.offsite or one.link.hidden))
        return " | ".join(texts)[:MAX_CHARACTERS]

    @cached_property
    def _tokens(self) -> Counter[str]:
        shown = self.capture.document.visible_text[:MAX_CHARACTERS]
        return Counter(tokens_of(shown)) - Counter(tokens_of(self._shown_spam))
