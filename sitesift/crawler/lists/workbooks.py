"""Read the addresses on every sheet of an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

from sitesift.crawler.lists.columns import Row
from sitesift.crawler.lists.lines import skipped
from sitesift.crawler.lists.tables import NoAddresses, read_table
from sitesift.crawler.pasted import LINK
from sitesift.errors import SitesiftError
from sitesift.records import Entry

MAX_WORKBOOK_BYTES = 1 << 30
SIGNATURE = b"PK\x03\x04"


def read_workbook(stream: BinaryIO, name: str) -> Iterator[Entry]:
    with _opened(stream, name) as sheets:
        yield from _read_sheets(sheets, name)


@contextmanager
def sheets_of(stream: BinaryIO, name: str) -> Iterator[list[Iterator[Row]]]:
    with _opened(stream, name) as sheets:
        yield [_rows(*sheet) for sheet in sheets]


@contextmanager
def _opened(stream: BinaryIO, name: str) -> Iterator[list[tuple[Any, Any]]]:
    try:
        _check_archive(stream, name)
        # One view has the targets of HYPERLINK formulas, the other the results of all other formulas.
        with closing(_open(stream, values=False)) as formulas, closing(_open(stream, values=True)) as values:
            yield list(zip(formulas.worksheets, values.worksheets, strict=True))
    except SitesiftError:
        raise
    except Exception as error:
        # openpyxl passes on whatever its zip, XML and style readers raise.
        raise SitesiftError(f"{name} is a damaged workbook or zip archive: {error}") from error


def _check_archive(stream: BinaryIO, name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise SitesiftError(f"{name} is a zip archive or a document, not a list; give text, CSV or .xlsx")
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise SitesiftError(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES >> 30} GiB; save it as CSV")


def _open(stream: BinaryIO, values: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        return load_workbook(stream, read_only=True, data_only=values, keep_links=False)


def _read_sheets(sheets: list[tuple[Any, Any]], name: str) -> Iterator[Entry]:
    found = False
    failure = None
    for formulas, values in sheets:
        where = f"sheet {formulas.title}"
        try:
            for entry in read_table(_rows(formulas, values), f"{name}, {where}"):
                found = found or entry.url is not None
                yield replace(entry, reason=f"{entry.reason} ({where})") if entry.reason else entry
        except NoAddresses as error:
            failure = failure or error
            for row in _rows(formulas, values):
                yield skipped(row.number, row.text, f"{where} has no column of addresses")
    if failure and not found:
        raise failure


def _rows(formulas: Any, values: Any) -> Iterator[Row]:
    # Some programs record a wrong size, and openpyxl would stop there.
    formulas.reset_dimensions()
    values.reset_dimensions()
    results = enumerate(values.iter_rows(values_only=True), 1)
    for number, cells in enumerate(formulas.iter_rows(values_only=True), 1):
        if any(map(_needs_result, cells)):
            shown = next(row for index, row in results if index == number)
            cells = [
                result if _needs_result(cell) and result is not None else cell
                for cell, result in zip(cells, shown, strict=True)
            ]
        texts = ["" if cell is None else str(cell).strip() for cell in cells]
        if any(texts):
            yield Row(number, ", ".join(filter(None, texts)), texts)


def _needs_result(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.startswith("=") and not LINK.fullmatch(cell)
    return getattr(cell, "t", None) == "array"
