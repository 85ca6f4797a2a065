"""Read the addresses on every sheet of an Excel workbook."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from sitesift.crawler.lists.columns import with_links
from sitesift.crawler.lists.lines import skipped
from sitesift.crawler.lists.tables import NoAddresses, read_table
from sitesift.filekinds import ZIP, begins_with
from sitesift.records import Entry

if TYPE_CHECKING:
    from sitesift.crawler.lists.sheets import Sheet


def sheets_in(stream: BinaryIO, name: str) -> list[Sheet]:
    """Empty unless it is a workbook."""
    if not begins_with(stream, ZIP):
        return []
    from sitesift.crawler.lists.sheets import sheets_of  # openpyxl is slow to import.

    return sheets_of(stream, name)


def read_workbook(sheets: list[Sheet], name: str) -> Iterator[Entry]:
    found = False
    failure = None
    for sheet in sheets:
        where = f"sheet {sheet.title}"
        try:
            for entry in read_table(map(with_links, sheet.rows()), f"{name}, {where}"):
                found = found or entry.url is not None
                yield replace(entry, reason=f"{entry.reason} ({where})") if entry.reason else entry
        except NoAddresses as error:
            failure = failure or error
            for row in sheet.rows():
                yield skipped(row.number, row.text, f"{where} has no column of addresses")
    if failure and not found:
        raise failure
