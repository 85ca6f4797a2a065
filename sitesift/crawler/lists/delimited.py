"""Tell delimited text from a plain list, and split it into rows."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sitesift.crawler.lists.columns import Row, address_in, find_header, name_score
from sitesift.crawler.lists.rules import read_rule
from sitesift.crawler.urls import is_ip
from sitesift.errors import SitesiftError
from sitesift.records import Label

Line = tuple[int, str]

_MAX_LINES_IN_ROW = 200
DELIMITERS = "\t;,|"
SEPARATOR_LINE = re.compile(r'"?sep=([^"\w])"?[,;\t ]*', re.I)
# A URL that may well go on after a comma, unlike a bare host or a folder.
_OPEN_PATH = re.compile(r"[^?]*+\?.*|(?:[^/]*+//)?+[^/]++/.*[^/]")
_PLAINLY_A_FIELD = re.compile("|".join([r"\d{4}-\d\d-\d\d(?:T\S+)?", *Label]), re.I)


def split_rows(lines: Iterable[Line], delimiter: str) -> Iterator[Row]:
    """A quoted cell may span lines, but a quote that is never closed swallows none."""
    source = iter(lines)
    ahead: deque[Line] = deque()

    def following() -> Iterator[str]:
        for index in range(_MAX_LINES_IN_ROW - 1):
            if index == len(ahead):
                if not (line := next(source, None)):
                    return
                ahead.append(line)
            yield ahead[index][1] + "\n"

    while line := ahead.popleft() if ahead else next(source, None):
        (number, text), overlong = line, False
        if '"' not in text:
            cells = text.split(delimiter)
        else:
            reader = csv.reader(
                chain([text.rstrip(" ") + "\n"], following()),
                delimiter=delimiter,
                skipinitialspace=True,
                strict=True,
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                overlong = reader.line_num >= (2 if "field limit" in str(error) else _MAX_LINES_IN_ROW)
                cells = _split_loosely(text, delimiter)
            else:
                for _ in range(reader.line_num - 1):
                    ahead.popleft()
        yield Row(number, text, [cell.strip() for cell in cells], overlong=overlong)


def refuse_overlong(row: Row, name: str) -> None:
    """For tables of texts, where any line of a cell could pass for a row."""
    if row.overlong:
        limits = f"{_MAX_LINES_IN_ROW} lines and {csv.field_size_limit():,} characters"
        raise SitesiftError(f"{name}: line {row.number} opens a quote that does not close within {limits}")


def find_delimiter(sample: Sequence[Line]) -> str | None:
    """None for a plain list, even one whose URLs hold commas."""
    lines = [
        (number, text)
        for number, text in sample
        if text.startswith(("#", ";")) or not read_rule(number, text.strip())
    ]
    votes = {mark: _votes(lines, mark) for mark in DELIMITERS if any(mark in text for _, text in lines)}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _votes(lines: Sequence[Line], delimiter: str) -> int:
    """How many rows have an address in a cell of its own, if the lines look like a table at all."""
    rows = list(split_rows(lines, delimiter))
    header = find_header(rows)
    body = [row for row in rows if row.number > (header.number if header else 0) and not row.is_comment]
    split = [row for row in body if len(row.cells) > 1 and any(map(address_in, row.cells))]
    if header and len(header.cells) > 1:
        fitting = sum(len(row.cells) == len(header.cells) for row in body)
        score = max(map(name_score, header.cells))
        if (score >= 2.5 and not header.is_comment) or (score > 0 and not body):
            return len(rows) + len(split)
        if split and 2 * fitting > len(body):
            return len(split) + 1
    telling = [row for row in split if _has_other_fields(row)]
    widths = {len(row.cells) for row in split}
    if telling and (2 * len(telling) > len(body) or (len(split) == len(body) and len(widths) == 1)):
        return len(split)
    return 0


def _has_other_fields(row: Row) -> bool:
    """Whether the row is neither one URL with a delimiter in its path, nor a run of addresses."""
    first = row.cells[0]
    may_go_on = _OPEN_PATH.fullmatch(first) or "=" in row.cells[1]
    if may_go_on and address_in(first) and len(row.text.split()) == 1 and not row.text.startswith('"'):
        return any(map(_PLAINLY_A_FIELD.fullmatch, row.cells[1:]))
    cells = [cell for cell in row.cells if cell]
    return len({bool(address_in(cell)) and not is_ip(cell) for cell in cells}) > 1


def _split_loosely(text: str, delimiter: str) -> list[str]:
    mark = re.escape(delimiter)
    return [cell.strip(' "') for cell in re.findall(rf'(?:^|{mark})( *"[^"]*"[^{mark}]*|[^{mark}]*)', text)]
