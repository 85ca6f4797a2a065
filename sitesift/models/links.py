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
    return [SpamLink(link, *found) for link in links if (found := advertised_by(link.text, vocabulary))]


def advertised_by(text: str, vocabulary: Vocabulary) -> tuple[Label, bool] | None:
    """The subject, and whether it is put in jargon."""
    terms = vocabulary.find(normalise(text))
    reports = terms["discussion"] and len(terms["jargon"]) <= len(terms["discussion"])
    if reports or not (terms["gambling"] or terms["porn"]):
        return None
    return Label.PORN if len(terms["porn"]) > len(terms["gambling"]) else Label.GAMBLING, bool(
        terms["jargon"]
    )


def count_hosts(spam: Iterable[SpamLink]) -> int:
    return len({host_of(one.link.url) for one in spam})


def host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return url
