"""Find the URLs and bare domains in prose, or in the text of a picture."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import regex

from sitesift.crawler.pasted import refang
from sitesift.crawler.urls import (
    Address,
    BadAddress,
    host_of,
    is_ip,
    is_known_ending,
    parse_address,
    suffixes,
)
from sitesift.records import Entry, Outcome

_LETTER = r"\p{Latin}\p{Cyrillic}0-9"
_HOST = rf"[{_LETTER}][{_LETTER}_-]*+(?:\.[{_LETTER}][{_LETTER}_-]*+)*+"
_CANDIDATE = regex.compile(
    rf"""
    (?P<scheme>https?://(?:[^\s/?#@]{{1,256}}+@)?)
    (?P<host>{_HOST}|\[[0-9a-f:.]++\]|[\p{{L}}\p{{M}}]++(?:\.\p{{L}}++)++) (?P<rest>(?&tail))
    | (?:(?:[{_LETTER}_.%+-]{{1,64}}+(?:@|\ @\ ?|@\ |\ ?[\[(]at[\])]\ ?)|[a-z]{{2,16}}+://)(?P<other>))?
    (?P<host>{_HOST}) (?P<rest>(?&tail))
    (?(DEFINE)(?P<tail>(?::\d{{1,5}}+)?(?:(?:/|\?(?=\w++=))(?:(?![,;|]https?://|\]\()[^\s<>"“”‘’«»。、।])*+)?))
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_SPELT_DOT = regex.compile(
    r"(?<=[a-z0-9])(?<!\b(?:the|a))(?: dot |。| \. ?)(?=(?:com|net|org|xyz)(?![a-z]))", regex.IGNORECASE
)
# In a path, a comma before Chinese or a full stop before a capitalised word starts the next clause.
_NEXT_CLAUSE = regex.compile(r"[,;!](?=[^\x00-\x7f]).*|(?<=[a-z0-9])\p{Han}.*|\.\p{Lu}\p{Ll}*+$")
# Endings that hardly ever open a sentence. The rest of those with over two letters are mostly words.
_PLAIN_ENDING = regex.compile(
    r"com|net|org|gov|edu|info|biz|xyz|top|vip|icu|cyou|sbs|cfd|club|site|online|shop|store|live|bet|win|pro"
    r"|asia|mobi|casino|fun|buzz|xxx|app|dev|tech|example"
    r"|(?!a[mst]|b[ey]|do|hu|i[dmnst]|k[eir]|m[aey]|n[ae]|p[em]|s[eo]|to|us|ye)[a-z]{2}"
)
_FILE_OR_SHORTHAND = regex.compile(
    r"zip|mov|py|sh|md|ps|rs|no|ltd|mp|cab|pub|map|pdf|apk|exe|jpe?g|png|docx?|xlsx?|txt|html?"
)
_ANNOUNCED = regex.compile(
    r"\b(?:(?:web)?site|link|url|domain|portal|visit(?:ed)?|open(?:ed)?|called|named|on|at|from|go to)"
    r"(?: is| was)?[\s:\"'(-]*$",
    regex.IGNORECASE,
)
_FOLLOWED_BY_PROSE = regex.compile(
    r" ?[a-z0-9](?<!\b(?=(?:pe|par|se|website|site|and)\b).)", regex.IGNORECASE
)
_NO_WORD = regex.compile(r".*(?:[a-z][\d-]|\d[a-z]{3}).*|[a-z]{10,}(?<!ed|ing|ly|ions?|ments?|word|ages)")


def find_addresses(text: str) -> list[Address]:
    """Each once, in order, without any user name or password. E-mail addresses and UPI ids are not URLs."""
    text = unicodedata.normalize("NFKC", text)
    clear = _SPELT_DOT.sub(".", refang(text))
    if "." not in clear and "://" not in clear:
        return []
    # Whoever defangs a name means it as one.
    as_written = {match["host"] for match in _CANDIDATE.finditer(text)} if clear != text else None
    found: dict[str, Address] = {}
    for match in _CANDIDATE.finditer(clear):
        if match["other"] is None and (match["scheme"] or "." in match["host"]):
            with suppress(BadAddress):
                defanged = as_written is not None and match["host"] not in as_written
                if address := _address(match, defanged):
                    found.setdefault(address.url, address)
    return list(found.values())


def entries_for(number: int, addresses: Iterable[Address]) -> list[Entry]:
    """For the intake. They hold nothing of the text around the addresses."""
    return [Entry(number, each.url, Outcome.QUEUED, each.url, bare=each.bare) for each in addresses]


def _address(match: regex.Match[str], defanged: bool) -> Address | None:
    scheme, rest = match["scheme"] or "", _without_punctuation(match["rest"])
    host = match["host"].rstrip("-_") if rest else _without_next_word(match["host"].rstrip("-_"))
    address = parse_address(scheme + host + rest)
    if scheme or defanged:
        return address
    if is_ip(host):
        return address if rest else None
    if not suffixes().privatesuffix(host_of(address.url)):
        return None
    return address if host.lower().startswith("www.") or _is_meant(host, rest, match) else None


def _is_meant(host: str, rest: str, match: regex.Match[str]) -> bool:
    """Whether this is a name, and not a file or two sentences with no space between them."""
    name, _, written = host.rpartition(".")
    name, ending = name.lower(), written.lower()
    if _FILE_OR_SHORTHAND.fullmatch(ending):
        return False
    if rest.startswith("/") and (written.islower() or host.isupper()):
        return True
    if len(name) == 1 or (written.istitle() and ending not in ("com", "net", "org")):
        return False
    if _PLAIN_ENDING.fullmatch(ending) or "." in (suffixes().publicsuffix(host) or ""):
        return True
    if not regex.search(r"\p{L}{2}", name):
        return False
    text, (start, end) = match.string, match.span()
    return bool(
        _NO_WORD.fullmatch(name)
        or _ANNOUNCED.search(text[max(0, start - 24) : start])
        or not _FOLLOWED_BY_PROSE.match(text, end)
    )


def _without_next_word(host: str) -> str:
    """As in "I paid on shop.com.Then it closed"."""
    before, _, last = host.rpartition(".")
    starts_sentence = last.istitle() or not is_known_ending(last.lower())
    if (
        "." in before
        and starts_sentence
        and last.isalpha()
        and not _FILE_OR_SHORTHAND.fullmatch(last.lower())
    ):
        ending = before.rpartition(".")[2]
        if ending == "in" or _PLAIN_ENDING.fullmatch(ending):
            return host if last == "In" and ending == "co" else before
    return host


def _without_punctuation(rest: str) -> str:
    rest = _NEXT_CLAUSE.sub("", rest).rstrip(".,;:!?'*`")
    for opener, closer in ("()", "[]", "{}"):
        if rest.endswith(closer) and rest.count(closer) > rest.count(opener):
            rest = rest[:-1].rstrip(".,;:!?'*`")
    return rest
