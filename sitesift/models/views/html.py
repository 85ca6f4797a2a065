"""The html view: the document's own words, and what its links advertise.

Hidden text and the text of off-site links stay out of the words, or a hacked school would read as a casino.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p

import numpy as np

from sitesift.models.heads import Floats
from sitesift.models.links import SpamLink, count_hosts, find_spam_links
from sitesift.models.passages import MAX_CHARACTERS, Encoder, Passage, read_passages
from sitesift.models.vocabulary import Terms, Vocabulary
from sitesift.models.wording import normalise
from sitesift.records import Document, Label

# With less to see than this, the page is probably waiting for a script to show the rest.
MIN_VISIBLE = 50
SUBJECT_FEATURES = (0, 1, 2)


@dataclass(frozen=True, eq=False)
class PageText:
    heading: Passage
    """The title and the meta tags, or without them the first words."""
    titled: bool
    whole: Passage
    body_terms: Terms
    spam: list[SpamLink]
    link_count: int

    @property
    def advertised(self) -> list[SpamLink]:
        """The spam links that a visitor sees, and that lead to other sites."""
        return [one for one in self.spam if one.link.offsite and not one.link.hidden]

    @property
    def discussion(self) -> int:
        """How many signs there are that it speaks about the subject, as news and help services do."""
        return len(self.whole.terms["discussion"]) if self.whole.terms["general"] else 0

    @property
    def on_topic(self) -> bool:
        return self.discussion > 1

    def leaves_unproven(self, label: Label) -> bool:
        """Without a gambling or adult term, a flag rests on likeness alone, which a person should check."""
        terms = (passage.terms[key] for passage in (self.heading, self.whole) for key in ("gambling", "porn"))
        return label is not Label.NORMAL and not any(terms) and not self.advertised


def read_pages(documents: Sequence[Document], encoder: Encoder, vocabulary: Vocabulary) -> list[PageText]:
    bodies = [_body(document) for document in documents]
    headings = [
        f"{d.title[:200]} {d.meta[:400]}".strip() or body[:100]
        for d, body in zip(documents, bodies, strict=True)
    ]
    passages = read_passages([*headings, *map(whole_text, documents)], encoder, vocabulary)
    pages = []
    for i, document in enumerate(documents):
        shown = [link for link in document.links if link.text and not link.hidden]
        pages.append(
            PageText(
                heading=passages[i],
                titled=bool(document.title or document.meta),
                whole=passages[len(documents) + i],
                body_terms=vocabulary.find(normalise(bodies[i])),
                spam=find_spam_links(document.links, vocabulary),
                link_count=len(shown),
            )
        )
    return pages


def whole_text(document: Document) -> str:
    return " ".join(filter(None, (document.title[:200], document.meta[:200], _body(document))))


def _body(document: Document) -> str:
    waiting = len(document.visible_text) < MIN_VISIBLE and not document.pictures
    return f"{document.visible_text} {document.hidden_text if waiting else ''}"[:MAX_CHARACTERS].strip()


def features(pages: Sequence[PageText], headings: Floats, wholes: Floats) -> Floats:
    """What the page judge reads, given Words.weigh of each page's two passages."""
    return np.stack([_features(*parts) for parts in zip(pages, headings, wholes, strict=True)])


def _features(page: PageText, heading: Floats, whole: Floats) -> Floats:
    adult = sum(one.label is Label.PORN for one in page.advertised)
    subject = [heading[1], whole[1], log1p(adult) - log1p(len(page.advertised) - adult)]
    return np.array([*subject, *heading, *whole, *structure(page)], np.float32)


def structure(page: PageText) -> Floats:
    """How the terms and the spam links are spread over the page."""
    advertised = page.advertised
    own = [one for one in page.spam if not one.link.offsite and not one.link.hidden]
    body, title = page.body_terms, page.heading.terms
    in_body, in_title = body["gambling"] + body["porn"], title["gambling"] + title["porn"]
    trigrams = [page.heading.words[i : i + 3] for i in range(len(page.heading.words) - 2)]
    counts = [
        *(len(body[key]) for key in ("jargon", "general", "hint", "offer", "discussion")),
        # An article dwells on the one term in its title. An operator's menus name many more.
        len(in_body.keys() - in_title.keys()),
        len(body["jargon"].keys() - title["jargon"].keys()),
        sum(in_body[term] for term in in_title),
        len({one.link.text for one in own}),
        count_hosts(advertised),
    ]
    shares = [
        len(advertised) / (page.link_count + 5),
        len(own) / (page.link_count + 5),
        1 - len(set(trigrams)) / max(len(trigrams), 1),
    ]
    return np.array([*np.log1p(counts), *shares], np.float32)
