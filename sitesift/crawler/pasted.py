"""Undo what mail, chat, spreadsheets and threat reports do to an address."""

import re

_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
# Persian and Indic names need joiners, so only those that follow ASCII or nothing are dropped.
_STRAY_JOINERS = re.compile(r"(?<![^\x00-\x7f])[\u200c\u200d]+")
LINK = re.compile(
    r"""!?\[(?:[^][]|\[[.:]\]){0,2048}+\]\((?!\.\))((?:[^\s()]|\([^\s()]*+\))++)(?: "[^"]*+")?\)"""
    r"""|=HYPERLINK\(\s*"([^"]*+)"\s*(?:[,;].{0,256})?\)""",
    re.I,
)
_DEFANGED = (
    (re.compile(r" ?[\[({] ?(?:\.|dot) ?[\])}] ?", re.I), "."),
    (re.compile(r"[\[({](:|://|/)[\])}]"), r"\1"),
    (re.compile(r"\bh(?:xx|\*\*|__|\[tt\]|\[xx\])p(?=s?://)", re.I), "http"),
)
_WILDCARD = re.compile(r"^(https?://)?\*?\.(?=\w)", re.I)
_OPENERS = "\"'`<([“”‘„«「（"
_CLOSERS = "\"'`>)]“”’»」）"
_IPV6_HOST = re.compile(r"\[[0-9a-f.]*:[0-9a-f:.]*\]", re.I)


def refang(text: str) -> str:
    """Drop invisible characters and restore `hxxp://shop[.]example`."""
    text = _STRAY_JOINERS.sub("", _INVISIBLE.sub("", text))
    for pattern, replacement in _DEFANGED:
        text = pattern.sub(replacement, text)
    return text


def restore(text: str) -> str:
    """One address, refanged and taken out of its link, quotes or brackets."""
    text = refang(text).strip()
    if link := LINK.fullmatch(text):
        text = link[1] or link[2]
    while text and text[0] in _OPENERS and not _IPV6_HOST.match(text):
        text = text[1:].removesuffix(".").strip()
        if text and text[-1] in _CLOSERS:
            text = text[:-1].rstrip()
    return _WILDCARD.sub(r"\1", text.rstrip('">”»'))
