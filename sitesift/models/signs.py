"""What a capture shows of a notice besides its words: where the visit ended, and whose scripts it loads."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from sitesift.models.links import host_of
from sitesift.models.passages import MAX_CHARACTERS, Passage
from sitesift.models.wording import normalise
from sitesift.records import Capture, Document

SIGNS = Path(__file__).with_name("starter") / "signs.toml"
MAX_SEARCHED = 2**20

_CAPTCHA = regex.compile(
    r"""class=["'][^"'<>]{0,80}\b(?:g-recaptcha|h-captcha|cf-turnstile|smart-captcha|geetest_)"""
    r"|/recaptcha/(?:api2|enterprise)/anchor|hcaptcha\.com/captcha|challenges\.cloudflare\.com/"
)
_PASSWORD = regex.compile(r"""type=["']?password""")
_DOMAIN_NAME = regex.compile(r"(?:[a-z0-9-]{1,63}\.){1,3}[a-z]{2,20}", regex.IGNORECASE)


class Sign(NamedTuple):
    kind: str
    """One of states.KINDS."""
    evidence: str


class Signs(NamedTuple):
    host: Sign | None
    mark: Sign | None
    captcha: bool
    login: bool
    domain_in_title: bool
    """Its title holds a domain name."""
    nameless: bool
    """Its title is a domain name and no more."""


def find_signs(capture: Capture) -> Signs:
    source = f"{capture.final_url} {capture.html[:MAX_SEARCHED]}".lower()
    return Signs(
        next(_hosts(capture), None),
        next(_marks(source, capture.document), None),
        bool(_CAPTCHA.search(source)),
        bool(_PASSWORD.search(source)),
        bool(_DOMAIN_NAME.search(capture.document.title[:MAX_CHARACTERS])),
        bool(_DOMAIN_NAME.fullmatch(capture.document.title)),
    )


def makes_a_pitch(document: Document, text: Passage, min_terms: int) -> bool:
    """A parking page has jargon and offers too, but in its domain name and its links."""
    terms = text.terms["jargon"] | text.terms["offer"]
    if len(terms) < min_terms:
        return False
    shown = normalise(_DOMAIN_NAME.sub(" ", document.visible_text[:MAX_CHARACTERS]))
    in_links = " ".join(link.text for link in document.links if not link.offsite and not link.hidden)
    linked = normalise(in_links[:MAX_CHARACTERS])
    return sum(shown.count(term) > linked.count(term) for term in terms) >= min_terms


def _marks(source: str, document: Document) -> Iterator[Sign]:
    """An article may name a parking service, or link to it."""
    for kind, mark in _listed("marks"):
        if mark in source:
            quoted = (document.visible_text, *(link.url for link in document.links if link.offsite))
            if not any(mark in text.lower() for text in quoted):
                yield Sign(kind, f'it holds "{mark}"')


def _hosts(capture: Capture) -> Iterator[Sign]:
    """A marketplace that was itself asked for is a site like any other."""
    if len(capture.chain) > 1:
        ends = capture.chain[0].url, capture.final_url
        first, last = (f".{host_of(url).partition(':')[0]}" for url in ends)
        for kind, host in _listed("hosts"):
            if last.endswith(f".{host}") and not first.endswith(f".{host}"):
                yield Sign(kind, f"it leads to {host}")


@cache
def _listed(key: str) -> list[tuple[str, str]]:
    kinds = tomllib.loads(SIGNS.read_text(encoding="utf-8"))
    return [(kind, entry) for kind, lists in kinds.items() for entry in lists[key]]
