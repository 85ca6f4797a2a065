"""Which of a page's links advertise gambling or porn."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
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


class Advertised(NamedTuple):
    label: Label
    jargon: bool
    terms: str


def find_spam_links(links: Iterable[Link], vocabulary: Vocabulary) -> list[SpamLink]:
    read = ((link, advertised_by(link.text, vocabulary)) for link in links)
    return [SpamLink(link, found.label, found.jargon) for link, found in read if found]


def advertised_by(text: str, vocabulary: Vocabulary) -> Advertised | None:
    terms = vocabulary.find(normalise(text))
    reports = terms["discussion"] and len(terms["jargon"]) <= len(terms["discussion"])
    if reports or not (terms["gambling"] or terms["porn"]):
        return None
    label = Label.PORN if len(terms["porn"]) > len(terms["gambling"]) else Label.GAMBLING
    return Advertised(label, bool(terms["jargon"]), " ".join(terms["gambling"] + terms["porn"]))


def count_hosts(spam: Iterable[SpamLink]) -> int:
    return len({host_of(one.link.url) for one in spam})


def host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return url
