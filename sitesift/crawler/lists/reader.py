"""Read a list of URLs in whichever format its content shows it to be."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from sitesift.crawler.lists.columns import name_score
from sitesift.crawler.lists.delimited import SEPARATOR_LINE, Line, find_delimiter, split_rows
from sitesift.crawler.lists.lines import read_line, skipped
from sitesift.crawler.lists.rules import read_rule
from sitesift.crawler.lists.tables import SAMPLE_ROWS, read_table, refuse_unsplit
from sitesift.crawler.lists.workbooks import read_workbook, sheets_in
from sitesift.errors import SitesiftError
from sitesift.filekinds import unpacked
from sitesift.records import Entry, Outcome
from sitesift.textfiles import filled_lines

_OTHER_TEXTS = {
    "an XML document": re.compile(r"<\?xml(?!.*<html)", re.I | re.S),
    "a web page": re.compile(r"<(?:[!?]|[a-z][a-z0-9]*[\s>])", re.I),
    "an RTF document": re.compile(r"\{\\rtf"),
    "JSON": re.compile(r'\{\s*["}]|\[\s*["{\]]|\[\s*\[\s*["\d]'),
}


def read_list(stream: BinaryIO, name: str) -> Iterator[Entry]:
    """One entry for each URL, and for each non-blank line that gives none. The stream must be seekable."""
    with unpacked(stream, name) as plain:
        if sheets := sheets_in(plain, name):
            yield from read_workbook(sheets, name)
        else:
            yield from _read_text(filled_lines(plain, name), name)


def _read_text(lines: Iterator[Line], name: str) -> Iterator[Entry]:
    sample = list(islice(lines, SAMPLE_ROWS))
    opening = "\n".join(text for _, text in sample[:10]).lstrip()
    for kind, pattern in _OTHER_TEXTS.items():
        if pattern.match(opening):
            raise SitesiftError(f"{name} is {kind}, not a list of URLs; give plain text, CSV or .xlsx")
    delimiter: str | None
    if sample and (declared := SEPARATOR_LINE.fullmatch(sample[0][1])):
        yield skipped(*sample.pop(0), "names the separator")
        delimiter = declared[1]
    else:
        delimiter = find_delimiter(sample)
    if delimiter:
        yield from read_table(split_rows(chain(sample, lines), delimiter), name)
    else:
        refuse_unsplit(list(split_rows(sample[:2], ",")), name)
        yield from _read_plain(chain(sample, lines))


def _read_plain(lines: Iterable[Line]) -> Iterator[Entry]:
    at_top = True
    for number, text in lines:
        text = text.strip()
        entries = read_rule(number, text) or read_line(number, text)
        if at_top:
            at_top = not any(entry.url for entry in entries)
            if at_top and entries[0].outcome is Outcome.REJECTED and "." not in text and name_score(text) > 0:
                entries = [skipped(number, text, "the header")]
        yield from entries
