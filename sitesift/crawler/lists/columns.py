"""Find a table's header and its column of addresses, from its first rows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sitesift.crawler.lists.lines import read_line
from sitesift.crawler.urls import host_of, is_ip
from sitesift.errors import SitesiftError
from sitesift.passwords import hide_passwords
from sitesift.records import Entry

MAX_TITLE_ROWS = 50
# Of the columns that tie. Comparing each with every other would take quadratic time.
_MAX_COMPARED = 8
# From the vaguest name for the column to the surest.
_NAMES = (
    re.compile(r"\b(?:link|address|addresse|adresse|ioc|indicator|target|alamat|адрес|ссылка)s?\b|地址|链接"),
    re.compile(
        r"\b(?:domain|domaine|dominio|host|hostname|fqdn|site|website|sitio|situs|сайт|домен)s?\b"
        r"|域名|网站|網站|網域|ドメイン|도메인"
    ),
    re.compile(r"\bur[li]s?\b|网址|網址"),
)
_ABOUT_THE_REPORT = re.compile(r"reporter|\bby\b|submitter|sender|contact|mail|complainant|举报人|邮箱")
_SECONDARY = re.compile(
    r"\bip|refer|source|final|redirect|screenshot|evidence|detail|ticket|registrar|server|\bns\b|\bmx\b|来源"
)
# Not a row number such as #12, or a spreadsheet's error such as #N/A.
_COMMENT = re.compile(r"#(?!\d+$|N/A$|[A-Z/0]+[!?]$|##+$)|```")


class Row(NamedTuple):
    number: int
    text: str
    cells: list[str]
    links: Mapping[int, str] = {}
    """What the cells of a sheet link to, by column."""
    overlong: bool = False
    """It opens a quote that does not close within the limits, so the next lines may belong to it."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.cell(0)))


def name_score(name: str) -> float:
    """Above 0 if a column of this name holds the addresses to visit, below 0 if it holds others."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()
    if _ABOUT_THE_REPORT.search(words):
        return -1
    for score, pattern in reversed(list(enumerate(_NAMES, 1))):
        if pattern.search(words) and len(words.split()) <= 5:
            return 0.5 if _SECONDARY.search(words) else score + 0.5 * bool(pattern.fullmatch(words))
    return -0.5 if _SECONDARY.search(words) else 0


def address_in(cell: str) -> Entry | None:
    """The first address of a cell that holds addresses and no prose."""
    entries = read_line(0, cell) if "." in cell or ":" in cell else []
    return entries[0] if entries and entries[0].url and len(cell.split()) <= len(entries) + 1 else None


def with_links(row: Row) -> Row:
    """A cell such as "Bet A" stands for what it links to. A link can outlast an edit, so text comes first."""
    if not row.links:
        return row
    cells = [cell if address_in(cell) else row.links.get(place, cell) for place, cell in enumerate(row.cells)]
    return row._replace(cells=cells)


def find_header(rows: Sequence[Row]) -> Row | None:
    """The row without addresses that names the columns best. Titles above it may hold addresses."""
    best, best_rank = None, (0.0, 1)
    widest_data = 0
    for row in rows[:MAX_TITLE_ROWS]:
        if any(map(address_in, row.cells)):
            widest_data = max(widest_data, row.filled)
            continue
        if any(cell.isdigit() for cell in row.cells[:1]):
            continue
        score = max(0.0, *map(name_score, row.cells))
        if row.is_comment and not (score and row.filled > 1):
            continue
        if widest_data and not (row.filled > widest_data and score) and score < 2.5:
            continue
        # A title such as "URL report" fills fewer cells than the header below it.
        rank = (float(score > 0), row.filled)
        if (
            rank > best_rank
            or (rank == best_rank and score >= 2.5 and not widest_data)
            or (score and not best)
        ):
            best, best_rank = row, rank
    return best


def choose_column(header: Row | None, rows: Sequence[Row], name: str) -> int | None:
    """None if no column holds addresses."""
    found: dict[int, dict[int, Entry]] = defaultdict(dict)
    for row in rows:
        for column, cell in enumerate(row.cells):
            if entry := address_in(cell):
                found[column][row.number] = entry
    titles = header or Row(0, "", [])
    ranks = {}
    for column, entries in found.items():
        score = name_score(titles.cell(column))
        only_ips = all(is_ip(entry.input) for entry in entries.values())
        if score > -1:
            ranks[column] = (not only_ips or score >= 2, score)
    if not ranks:
        return None
    top = max(ranks.values())
    best = [column for column, rank in ranks.items() if rank == top]
    most = max(len(found[column]) for column in best)
    best = [column for column in best if 2 * len(found[column]) > most]
    some = best[:_MAX_COMPARED]
    best = [one for one in best if not any(_repeats(found[one], found[other]) for other in some)]
    if any(found[column] != found[best[0]] for column in best):
        which = " and ".join(
            f"{column + 1} {titles.cell(column)[:40]}".strip() for column in sorted(best[:_MAX_COMPARED])
        )
        raise SitesiftError(
            f"{name}: columns {hide_passwords(which)} all hold addresses; "
            "name the one to visit 'url' in a header row, or remove the others"
        )
    return best[0]


def _repeats(hosts: dict[int, Entry], urls: dict[int, Entry]) -> bool:
    """Whether one column only gives the domains of the URLs in another."""
    pairs = [(entry, urls[number]) for number, entry in hosts.items() if number in urls]
    return (
        any(not url.bare for _, url in pairs)
        and all(host.bare for host in hosts.values())
        and all(host_of(url.url or "").endswith(host_of(host.url or "")) for host, url in pairs)
    )
