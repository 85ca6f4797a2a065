"""The XML parts of a workbook, read in bounded memory whatever their shape."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from lxml import etree

from sitesift.errors import SitesiftError
from sitesift.filekinds import overpacked, room_to_unpack

WORKBOOK = "xl/workbook.xml"
# Excel's widest row has 16,384 cells.
MAX_TAGS_HELD = 200_000


class Parts:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self._room = room_to_unpack(stream)
        self._archive = zipfile.ZipFile(stream)
        if WORKBOOK not in self._archive.NameToInfo:
            raise SitesiftError(f"{name} is a zip archive or a document; give text, CSV or .xlsx")
        if sum(part.file_size for part in self._archive.infolist()) > self._room:
            raise overpacked(name, "save it as CSV")

    def count_text(self, length: int) -> None:
        """Any number of cells can share one long string or link, which is another way to pack text."""
        self._room -= length
        if self._room < 0:
            raise overpacked(self.name, "save it as CSV")

    def elements(self, part: str, *tags: str) -> Iterator[Any]:
        """Each is gone once the next is asked for."""
        wanted, held = None, 0
        with self._archive.open(part) as source:
            for event, element in etree.iterparse(
                source, ("start", "end"), resolve_entities=False, remove_comments=True, remove_pis=True
            ):
                if event == "start":
                    if wanted is None and element.tag in tags:
                        wanted = element
                    held += 1 + len(element.attrib)
                    if held > MAX_TAGS_HELD:
                        raise SitesiftError(
                            f"{self.name} has over {MAX_TAGS_HELD:,} XML tags and attributes in one row "
                            "or text; save it as CSV"
                        )
                elif wanted is None or wanted is element:
                    if wanted is element:
                        yield element
                    wanted, held = None, 0
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]

    def targets(self, part: str) -> dict[str, str]:
        """What the ids in a part stand for: web addresses, and paths from its folder."""
        folder, name = posixpath.split(part)
        if (relations := f"{folder}/_rels/{name}.rels") not in self._archive.NameToInfo:
            return {}
        tag = "{http://schemas.openxmlformats.org/package/2006/relationships}Relationship"
        return {each.get("Id"): each.get("Target", "") for each in self.elements(relations, tag)}
