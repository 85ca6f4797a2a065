"""What a host name or a URL says of itself, without the database."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from ipaddress import ip_address
from pathlib import Path

from publicsuffixlist import PSLFILE

from sitesift.crawler.urls import MAX_HOST_LENGTH, host_of, is_ip, is_known_ending, site_of, suffixes

MAX_OWNER_LENGTH = 600
"""So that it fits in an index of PostgreSQL."""
_NAME = re.compile(r"(?:(?!-)[a-z0-9_-]{1,63}(?<!-)\.)*[a-z0-9-]{1,63}")
# Filters would read the other characters as wildcards, anchors or comments. Squid cuts longer lines.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+/[\w.~%+=,;:@!&/?()\[\]-]{0,400}", re.ASCII)
# Any other query may choose the page, as ?p=7 does, or be quoted in it, as a search is.
_REFERRAL = r"(?:utm_\w+|ref|aff(?:iliate)?(?:_?id)?|btag|fbclid|gclid)=[^&#]*&?"
_FRONT_PAGE = re.compile(rf"https?://[^/]+/(?:\?(?:{_REFERRAL})*+)?")
_OFFICIAL = re.compile(
    r"""(?:^|\.)(?:
        gov | edu | mil | int
        | (?: gov | govt | go | gob | gouv | gub | gv | gos | government | mil | pol | police | nhs
            | edu | ed | ac | sch | school | k12 | desa | ponpes | lg | res | muni ) \.[a-z]{2}
        | (?: k12 | state | lib | cc )\.[a-z]{2}\.us
        | (?: es | ms | hs )\.kr | (?: jus | leg | mp )\.br
        | gc\.ca | canada\.ca | admin\.ch | bund\.de | europa\.eu | nic\.in | fgov\.be | overheid\.nl
        | gov\.(?: scot | wales )
    )$""",
    re.VERBOSE,
)


def twin_of(host: str) -> str:
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


def parents_of(host: str) -> list[str]:
    parts = host.split(".")
    return [".".join(parts[start:]) for start in range(1, len(parts))]


def allowing(host: str) -> tuple[str, ...]:
    """The entries of the allow list that would cover it."""
    return host, twin_of(host), *parents_of(host)


def is_valid(host: str) -> bool:
    """An unknown ending is refused, since `.rpz-ip` and the like are commands in a response policy zone."""
    ending = host.rpartition(".")[2]
    return len(host) <= MAX_HOST_LENGTH and bool(_NAME.fullmatch(host)) and is_known_ending(ending)


def is_public_suffix(host: str) -> bool:
    return bool(suffixes().is_public(host))


def is_public_address(host: str) -> bool:
    return is_ip(host) and ip_address(host).is_global


def is_plain_url(url: str) -> bool:
    return bool(_PLAIN_URL.fullmatch(url))


def is_front_page(url: str) -> bool:
    return bool(_FRONT_PAGE.fullmatch(url))


def front_page_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3]) + "/"


def is_official(host: str) -> bool:
    """A government's or a school's, as far as the name tells."""
    return bool(_OFFICIAL.search(host))


@lru_cache(maxsize=8192)
def is_shared(host: str) -> bool:
    """Its pages, or the names below it, belong to many owners."""
    return (
        host.removeprefix("www.") in _shared_hosts()
        or is_platform(host)
        or (host in _above_shared() and not is_public_suffix(host))
    )


def is_platform(host: str) -> bool:
    """A social network, a search engine or the like, as opposed to a link shortener or a site builder."""
    return any(f"*.{name}" in _shared_hosts() for name in (host, *parents_of(host)))


def owner_of(url: str) -> str:
    """The same for the URLs of one site: the registrable domain, or a customer's part of a shared host."""
    host = host_of(url)
    if is_ip(host):
        return url.split("/")[2]  # Unrelated sites may sit on its ports.
    if is_shared(host) or not host:
        return url.partition("://")[2].removeprefix("www.")[:MAX_OWNER_LENGTH]
    return host.removeprefix("www.") if is_shared(site_of(host)) else site_of(host)


def is_elsewhere(url: str, other: str) -> bool:
    """`m.example.org` and `example.de` are not, for `www.example.org`."""
    if is_ip(host_of(url)) or is_ip(host_of(other)):
        return owner_of(url) != owner_of(other)
    return name_in(url) != name_in(other)


def name_in(url: str) -> str:
    """The registrable domain without its ending. An IP address has none."""
    host = host_of(url)
    return "" if is_ip(host) else site_of(host).partition(".")[0]


def has_one_owner(host: str) -> bool:
    return is_valid(host) and not (is_shared(host) or is_public_suffix(host))


def is_same_site(host: str, other: str) -> bool:
    site = site_of(host)
    return other in (host, twin_of(host)) or (site == site_of(other) and not is_shared(site))


@cache
def _shared_hosts() -> frozenset[str]:
    lines = files(__package__).joinpath("shared_hosts.txt").read_text().splitlines()
    return frozenset(name for line in lines for name in line.partition("#")[0].split())


@cache
def _above_shared() -> frozenset[str]:
    """Such as amazonaws.com, which is no suffix itself, but has some below it."""
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    below = [line for line in lines if not line.startswith("//")] + list(_shared_hosts())
    return frozenset(name for each in below for name in parents_of(each))
