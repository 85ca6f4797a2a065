"""The rows of an Excel workbook.

This gives openpyxl's parser one cell at a time. `load_workbook` gives either formulas or their results, drops
links when it streams, fills every gap between two rows, and fails on the styles that some programs write.
"""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from openpyxl.cell.text import Text
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_CONTENT_TYPES, CONTYPES_NS, REL_NS, SHARED_STRINGS, SHEET_MAIN_NS

from sitesift.crawler.lists.columns import Row
from sitesift.crawler.lists.parts import WORKBOOK, Parts
from sitesift.crawler.pasted import LINK
from sitesift.errors import SitesiftError

_ID, _LINK_TAG = f"{{{REL_NS}}}id", f"{{{SHEET_MAIN_NS}}}hyperlink"


class _Cells(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        """A formula gives its saved result, unless it has none or is a link."""
        cell = super().parse_cell(element)
        formula = element.findtext(FORMULA_TAG)
        if formula and (cell["value"] is None or LINK.fullmatch(f"={formula}")):
            cell["value"] = f"={formula}"
        return cell


@dataclass(frozen=True)
class Sheet:
    title: str
    _part: str
    _parts: Parts
    _strings: list[str]

    def rows(self) -> Iterator[Row]:
        with _blamed_on(self._parts.name):
            links, parser = self._links(), _Cells(None, self._strings, data_only=True)
            for element in self._parts.elements(self._part, ROW_TAG):
                number, cells = parser.parse_row(element)
                parser.row_dimensions.clear()
                self._parts.count_text(sum(len(str(cell["value"] or "")) for cell in cells))
                if filled := {cell["column"] - 1: text for cell in cells if (text := _text(cell["value"]))}:
                    texts = [""] * (max(filled) + 1)
                    for column, text in filled.items():
                        texts[column] = text
                    yield Row(number, ", ".join(filled.values()), texts, links.get(number, {}))

    def _links(self) -> dict[int, dict[int, str]]:
        """The web addresses that are attached to cells, by row and column. They come after all the rows."""
        targets = {
            key: url for key, url in self._parts.targets(self._part).items() if url[:4].lower() == "http"
        }
        links: dict[int, dict[int, str]] = {}
        # Asking for the rows too refuses an endless one at once.
        for link in self._parts.elements(self._part, _LINK_TAG, ROW_TAG) if targets else ():
            if target := targets.get(link.get(_ID)):
                self._parts.count_text(len(target))
                row, column = coordinate_to_tuple(link.get("ref").partition(":")[0])
                links.setdefault(row, {})[column - 1] = f"{target}#{link.get('location', '')}".rstrip("#")
        return links


def sheets_of(stream: BinaryIO, name: str) -> list[Sheet]:
    with _blamed_on(name):
        parts = Parts(stream, name)
        strings, targets = _shared_strings(parts), parts.targets(WORKBOOK)
        titles = {
            posixpath.normpath(posixpath.join("/xl", targets[sheet.get(_ID)]))[1:]: sheet.get("name", "")
            for sheet in parts.elements(WORKBOOK, f"{{{SHEET_MAIN_NS}}}sheet")
            if sheet.get(_ID)
        }
    if not titles:
        raise SitesiftError(f"{name} has no sheet that can be read; save it as an ordinary .xlsx, not Strict")
    return [Sheet(title, part, parts, strings) for part, title in titles.items()]


def _shared_strings(parts: Parts) -> list[str]:
    for part in parts.elements(ARC_CONTENT_TYPES, f"{{{CONTYPES_NS}}}Override"):
        if part.get("ContentType") == SHARED_STRINGS:
            items = parts.elements(part.get("PartName")[1:], f"{{{SHEET_MAIN_NS}}}si")
            return [Text.from_tree(item).content.replace("x005F_", "") for item in items]
    return []


def _text(value: object) -> str:
    # The first is how Excel spells a carriage return.
    return "" if value is None else str(value).replace("_x000D_", "").strip()


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except SitesiftError:
        raise
    except Exception as error:  # The zip, XML and cell readers each fail in their own ways.
        raise SitesiftError(f"{name} is a damaged workbook or zip archive: {error}") from error
