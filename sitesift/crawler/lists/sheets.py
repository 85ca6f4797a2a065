"""The rows of an Excel workbook.

This drives openpyxl's parser itself. `load_workbook` gives either formulas or their results, drops links when
it streams, fills every gap between two rows however wide, and fails on the styles that some programs write.
"""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from sitesift.crawler.lists.columns import Row
from sitesift.crawler.pasted import LINK
from sitesift.errors import SitesiftError
from sitesift.filekinds import overpacked, room_to_unpack

# It warns of the features that it would not save again.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


class _Cells(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        """A formula gives its saved result, unless it has none or is a link."""
        cell = super().parse_cell(element)
        formula = element.findtext(FORMULA_TAG)
        if formula and (cell["value"] is None or LINK.fullmatch(f"={formula}")):
            cell["value"] = f"={formula}"
        return cell


class _Links(WorkSheetParser):
    def parse_row(self, row: Any) -> None:
        """The links come after all the rows."""


@dataclass(frozen=True)
class Sheet:
    title: str
    _part: str
    _book: ExcelReader
    _file: str

    def rows(self) -> Iterator[Row]:
        with _blamed_on(self._file), self._book.archive.open(self._part) as source:
            links = self._links()
            for number, cells in _Cells(source, self._book.shared_strings, data_only=True).parse():
                if filled := {cell["column"] - 1: text for cell in cells if (text := _text(cell["value"]))}:
                    texts = [""] * (max(filled) + 1)
                    for column, text in filled.items():
                        texts[column] = text
                    yield Row(number, ", ".join(filled.values()), texts, links.get(number, {}))

    def _links(self) -> dict[int, dict[int, str]]:
        """The web addresses that are attached to cells, by row and column."""
        archive, part = self._book.archive, get_rels_path(self._part)
        related = get_dependents(archive, part) if part in archive.NameToInfo else []
        targets = {each.Id: each.Target for each in related if each.Target.lower().startswith("http")}
        links: dict[int, dict[int, str]] = {}
        if targets:
            with archive.open(self._part) as source:
                parser = _Links(source, [])
                for _ in parser.parse():
                    pass
            for link in parser.hyperlinks.hyperlink:
                if link.id in targets:
                    row, column = coordinate_to_tuple(link.ref.partition(":")[0])
                    links.setdefault(row, {})[column - 1] = (
                        f"{targets[link.id]}#{link.location or ''}".rstrip("#")
                    )
        return links


def sheets_of(stream: BinaryIO, name: str) -> list[Sheet]:
    with _blamed_on(name):
        _check_archive(stream, name)
        book = ExcelReader(stream, read_only=True, keep_links=False)
        book.read_manifest()
        book.read_strings()
        book.read_workbook()
        parts = {part.target: sheet.name for sheet, part in book.parser.find_sheets()}
    if not parts:
        raise SitesiftError(f"{name} has no sheet that can be read; save it as an ordinary .xlsx, not Strict")
    return [Sheet(title, part, book, name) for part, title in parts.items()]


def _check_archive(stream: BinaryIO, name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise SitesiftError(f"{name} is a zip archive or a document; give text, CSV or .xlsx")
        if sum(part.file_size for part in archive.infolist()) > room_to_unpack(stream):
            raise overpacked(name, "save it as CSV")


def _text(value: object) -> str:
    # The first is how Excel spells a carriage return.
    return "" if value is None else str(value).replace("_x000D_", "").strip()


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except SitesiftError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise SitesiftError(f"{name} is a damaged workbook or zip archive: {error}") from error
