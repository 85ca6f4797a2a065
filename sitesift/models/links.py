"""Which of a page's links advertise gambling or porn."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from sitesift.models.vocabulary import Vocabulary
from sitesift.models.wording import normalise
from sitesift.records import Label, Link


@dataclass(frozen=True)
class SpamLink:
    link: Link
    label: Label
    jargon: bool
    """It has words that a headline about the subject would not."""


def find_spam_links(links: Iterable[Link], vocabulary: Vocabulary) -> list[SpamLink]:
    found = []
    for link in links:
        terms = vocabulary.find(normalise(link.text))
        reports = terms["discussion"] and len(terms["jargon"]) <= len(terms["discussion"])
        if (terms["gambling"] or terms["porn"]) and not reports:
            label = Label.PORN if len(terms["porn"]) > len(terms["gambling"]) else Label.GAMBLING
            found.append(SpamLink(link, label, bool(terms["jargon"])))
    return found


def count_hosts(spam: Iterable[SpamLink]) -> int:
    return len({_host(one.link.url) for one in spam})


def _host(url: str) -> str:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return url
