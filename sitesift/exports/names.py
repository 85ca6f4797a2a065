"""What a host name or a URL says of itself, without the database."""

import re
from functools import cache, lru_cache
from ipaddress import ip_address
from pathlib import Path

from publicsuffixlist import PSLFILE

from sitesift.crawler.urls import MAX_HOST_LENGTH, host_of, is_ip, is_known_ending, site_of, suffixes
from sitesift.hosts import is_platform, parents_of, shared_hosts

MAX_OWNER_LENGTH = 600
"""So that it fits in an index of PostgreSQL."""
_NAME = re.compile(r"(?:(?!-)[a-z0-9_-]{1,63}(?<!-)\.)*[a-z0-9-]{1,63}")
# Filters would read the other characters as wildcards, anchors or comments. Squid cuts longer lines.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+/[\w.~%+=,;:@!&/?()\[\]-]{0,400}", re.ASCII)
# Any other query may choose the page, as ?p=7 does, or be quoted in it, as a search is.
_REFERRAL = r"(?:utm_\w+|ref|aff(?:iliate)?(?:_?id)?|btag|fbclid|gclid)=[^&#]*&?"
_FRONT_PAGE = re.compile(rf"https?://[^/]+/(?:\?(?:{_REFERRAL})*+)?")


def twin_of(host: str) -> str:
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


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


@lru_cache(maxsize=8192)
def is_shared(host: str) -> bool:
    """Its pages, or the names below it, belong to many owners."""
    return (
        host.removeprefix("www.") in shared_hosts()
        or is_platform(host)
        or (host in _above_shared() and not is_public_suffix(host))
    )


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
def _above_shared() -> frozenset[str]:
    """Such as amazonaws.com, which is no suffix itself, but has some below it."""
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    below = [line for line in lines if not line.startswith("//")] + list(shared_hosts())
    return frozenset(name for each in below for name in parents_of(each))
