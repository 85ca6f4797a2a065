"""Turn an address as people write it into the URL that a browser would visit."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

from ada_url import parse_url
from publicsuffixlist import PublicSuffixList

from sitesift.crawler.pasted import restore
from sitesift.errors import SitesiftError

MAX_URL_LENGTH = 32_768
MAX_HOST_LENGTH = 253

# Endings that are in use but that no registry sells.
_LOCAL_ENDINGS = {"example", "test", "invalid", "localhost", "local", "internal", "lan", "home", "corp"}
# Neither host:port nor user:password@host starts with a scheme.
_SCHEME = re.compile(r"(https?|mailto|tel)(?=:)|([a-z][a-z0-9+-]{0,30}):(?:/|(?!\d|\s|$|[^/]*@))", re.I)
_AUTHORITY = re.compile(r"[^/\\?#]*")
_NORMALISED = re.compile(r"(https?://)(?:[^/@]*@)?(\[[^]]*\]|[^/:]*?)\.?((?::\d+)?/[^#]*)(#[/!].*)?")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_][a-z0-9_-]{0,62}|\[.*\]")
# Lower case, no punycode, no dot segments, nothing to escape: the parser would change nothing.
_ALREADY_NORMAL = re.compile(
    r"(https?://)?((?:(?!xn--)[a-z0-9_-]{1,63}+\.)++([a-z]{2,63}+))"
    r"((?:/(?!\.|%2[eE])[\w.~%+=,:@!-]*+)++(?:\?[\w.~%+=,:@!&/-]*+)?)?",
    re.ASCII,
)


class BadAddress(SitesiftError):
    """The message is the cause. It never repeats the address, which may hold a password."""


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    bare: bool
    """Written without a scheme."""


def parse_address(text: str) -> Address:
    if len(text) > MAX_URL_LENGTH:
        raise BadAddress(f"longer than {MAX_URL_LENGTH:,} characters")
    if match := _ALREADY_NORMAL.fullmatch(text):
        scheme, host, ending, path = match.groups()
        if len(host) <= MAX_HOST_LENGTH and (scheme or is_known_ending(ending)):
            return Address(f"{scheme or 'https://'}{host}{path or '/'}", not scheme)
    text = restore(text)
    if is_ip(text):
        text = f"[{text}]" if ":" in text else text
    elif match := _SCHEME.match(text):
        scheme = (match[1] or match[2]).lower()
        if scheme not in ("http", "https"):
            raise BadAddress(f"only http and https are visited, not {scheme}:")
        return Address(_normalise(text), bare=False)
    return Address(_normalise_bare(text.removeprefix("//")), bare=True)


def host_of(url: str) -> str:
    """Without a trailing dot, or the brackets of an IPv6 address. Empty if the URL has no host."""
    if (match := _ALREADY_NORMAL.fullmatch(url)) and match[1]:
        return match[2]
    try:
        return str(parse_url(url, ("hostname",))["hostname"]).strip("[]").removesuffix(".")
    except ValueError:
        return ""


def port_of(url: str) -> int:
    parts = parse_url(url, ("protocol", "port"))
    return int(parts["port"] or (443 if parts["protocol"] in ("https:", "wss:") else 80))


@lru_cache(maxsize=65_536)
def site_of(host: str) -> str:
    """The registrable domain, or the host itself if it is an IP address or a public suffix."""
    return host if is_ip(host.strip("[]")) else suffixes().privatesuffix(host) or host


def is_ip(text: str) -> bool:
    if not text[-1:].isdigit() and ":" not in text:
        return False
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def is_local_name(host: str) -> bool:
    return host.rpartition(".")[2] in _LOCAL_ENDINGS


def _normalise(text: str) -> str:
    try:
        parts = _NORMALISED.match(parse_url(text, ("href",))["href"])
    except ValueError:
        parts = None
    if not parts:
        raise BadAddress("not a URL: the host name or the port is not valid")
    scheme, host, rest, route = parts.groups("")
    if len(host) > MAX_HOST_LENGTH or not _HOST_NAME.fullmatch(host):
        raise BadAddress("the host name is too long, or has an empty label or a forbidden character")
    url = scheme + host + rest + route
    if len(url) > MAX_URL_LENGTH:
        raise BadAddress(f"longer than {MAX_URL_LENGTH:,} characters once escaped")
    return url


def _normalise_bare(text: str) -> str:
    """Browsers find a host in almost any word or number, so text without a scheme has to look like one."""
    authority = _AUTHORITY.findall(text)[0]
    if "@" in authority and ":" not in authority.partition("@")[0]:
        raise BadAddress("an e-mail address, not a URL")
    if not authority:
        raise BadAddress("not a URL: there is no host name")
    url = _normalise("https://" + text)
    host = host_of(url)
    if is_ip(host):
        if ":" not in host and authority.rpartition("@")[2].partition(":")[0].removesuffix(".") != host:
            raise BadAddress("a number or a date, not a URL")
        if _is_range(text):
            raise BadAddress("a range of addresses, not a URL")
    elif "." not in host:
        if host != "localhost" or text.lower() == host:
            raise BadAddress("a word without a dot, not a URL")
    elif not is_known_ending(host.rpartition(".")[2]):
        raise BadAddress("not a known top-level domain; write http:// before it if it is a host")
    return url


def _is_range(text: str) -> bool:
    with suppress(ValueError):
        return "/" in text and bool(ipaddress.ip_network(text))
    return False


@lru_cache(maxsize=4096)
def is_known_ending(label: str) -> bool:
    # Some countries are listed only by their second level, as in co.za.
    return label in _LOCAL_ENDINGS or bool(suffixes().publicsuffix(f"co.{label}", accept_unknown=False))


@cache
def suffixes() -> PublicSuffixList:
    return PublicSuffixList()
