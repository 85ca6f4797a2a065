"""Tells what each SOURCE argument is: a URL, an archive, a list file or standard input."""

import os.path
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sitesift.crawler.archives.finder import open_archives
from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.lists.lines import entry_for
from sitesift.crawler.lists.reader import read_list
from sitesift.errors import SitesiftError
from sitesift.records import Entry
from sitesift.textfiles import STANDARD_INPUT, name_of, open_input


@dataclass(frozen=True)
class Source:
    name: str
    entries: Iterable[Entry]
    archive: Archive | None = None


def open_sources(arguments: Sequence[str]) -> Iterator[Source]:
    """A mistyped file name is refused before anything is read."""
    urls = {
        position: _url_argument(position, argument)
        for position, argument in enumerate(arguments, 1)
        # Unlike Path.exists, this is not troubled by a URL too long for a file name.
        if argument != STANDARD_INPUT and not os.path.exists(argument)  # noqa: PTH110
    }
    for position, argument in enumerate(arguments, 1):
        if position in urls:
            yield Source("command line", [urls[position]])
        elif argument != STANDARD_INPUT and (archives := open_archives(Path(argument))):
            yield from (Source(name_of(argument), archive.entries(), archive) for archive in archives)
        else:
            yield Source(name_of(argument), _list_entries(argument))


def _url_argument(position: int, argument: str) -> Entry:
    text = argument.encode(errors="replace").decode()
    entry = entry_for(position, text, text)
    if entry.url is None and ":" not in argument:
        raise SitesiftError(f"{entry.input}: no such file or folder, and not a URL either")
    return entry


def _list_entries(argument: str) -> Iterator[Entry]:
    with open_input(argument) as stream:
        yield from read_list(stream, name_of(argument))
