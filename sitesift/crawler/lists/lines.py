"""Find the addresses in one line of a plain list, or in one cell of a table."""

import re

from sitesift.crawler.pasted import LINK, refang
from sitesift.crawler.urls import MAX_URL_LENGTH, BadAddress, is_ip, parse_address
from sitesift.passwords import hide_passwords
from sitesift.records import Entry, Outcome

_COMMENT = re.compile(r"\s(?:#|;|//\s).*")
# A comma or semicolon parts addresses after a host or a quote, or before a scheme; in a path it is text.
_WORD = re.compile(
    r"""
    (?: [^\s,;|/?，；、] | // )++
    (?: / (?: (?! [,;|]["'<]?https?:// | (?<=["'>])[,;] | (?<=[!-~])[，；、] | [，；、][!-~] ) [^\s?] )*+ )?
    (?: \? [^\s，；、]*+ )?
    | /\S*
    """,
    re.VERBOSE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^\s/?#:,;@]*+:(?!\d+[,;|])[^\s/?#]*@")
_BULLET = re.compile(r"^(?:[-•·*–>]|\d{1,7}\)|\d{1,7}\.(?=https?:))(?=[^\s.])")
_LABEL = re.compile(r"^(?:\w+[:=](?=[\"']?https?://)|\w+：)")
_SPACE_IN_HOST = re.compile(r"https?://(?!localhost\s)[^\s./:]*\s+\S", re.I)
_SPACE_IN_FILE_NAME = re.compile(
    r"https?://[^\s/]+/\S*[^\s/](?: [\w()-]+)* [\w()-]+\.(?:html?|php|aspx?|pdf)"
)
_LETTER = re.compile(r"[^\W\d_]")


def entry_for(number: int, text: str, address: str) -> Entry:
    """The entry for one `address`, which was found in `text`."""
    try:
        found = parse_address(address)
    except BadAddress as error:
        return rejected(number, text, str(error))
    return Entry(number, shown(text), Outcome.QUEUED, found.url, None, found.bare)


def skipped(number: int, text: str, reason: str) -> Entry:
    return Entry(number, shown(text), Outcome.SKIPPED, reason=reason)


def rejected(number: int, text: str, reason: str) -> Entry:
    return Entry(number, shown(text), Outcome.REJECTED, reason=reason)


def read_line(number: int, text: str) -> list[Entry]:
    """At least one entry. Words around the addresses are taken for bullets, labels and notes."""
    if " " not in text and text.isprintable() and _is_one_word(text):
        entry = entry_for(number, text, text)
        if entry.url:
            return [entry]
    clean = _CREDENTIALS.sub("", refang(text))
    if _SPACE_IN_HOST.match(clean):
        return [rejected(number, text, "not a URL: the host name has a space")]
    if _SPACE_IN_FILE_NAME.fullmatch(clean):
        return [entry_for(number, text, clean)]
    words = _WORD.findall(_COMMENT.sub("", LINK.sub(lambda link: f" <{link[1] or link[2]}> ", clean)))
    words = [_LABEL.sub("", _BULLET.sub("", word)).rstrip(",;") for word in words]
    entries = _read_words(number, words)
    if len(entries) == 1:
        return [entry_for(number, text, entries[0][0])]
    if entries:
        return [entry for _, entry in entries]
    if len(words) == 1:
        return [entry_for(number, text, words[0])]
    return [rejected(number, text, "not a URL: words that neither start with a host nor hold a URL")]


def _is_one_word(text: str) -> bool:
    return text[0] != "-" and text.isascii() and "," not in text and ";" not in text and "|" not in text


def _read_words(number: int, words: list[str]) -> list[tuple[str, Entry]]:
    found = []
    in_prose = False
    for word in words:
        word = word.rstrip(".。") if in_prose else word
        entry = entry_for(number, word, word)
        # In a sentence, a name without a scheme is a mention: "mirror of shop.example".
        if "://" in word or (entry.url and not in_prose):
            found.append((word, entry))
        elif not found and word.endswith((":", "-", "–", "—", "=")):
            in_prose = False
        elif found and not in_prose and _is_meant_as_host(word):
            found.append((word, entry))
        elif _LETTER.search(word) and not word[0].isdigit():
            in_prose = True
    # A hosts file: the first address is where the names point.
    if len(found) > 1 and is_ip(found[0][0]) and found[1][1].bare and not is_ip(found[1][0]):
        return found[1:]
    return found


def _is_meant_as_host(word: str) -> bool:
    return "." in word.strip(".") and "@" not in word and word[-1].isalpha()


def shown(text: str) -> str:
    return hide_passwords(text[:MAX_URL_LENGTH])
