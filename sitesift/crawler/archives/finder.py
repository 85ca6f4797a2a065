"""Finds the archives at a path: WARC files, saved pages, and folders of them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sitesift.crawler.archives.inflate import PlainFile
from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.archives.saved import PAGE_SUFFIXES, SavedPage
from sitesift.crawler.archives.warc import Warc
from sitesift.errors import SitesiftError

# Browsers name a page's asset folder in the user's language.
_ASSET_FOLDER = re.compile(r"(.+)[_.-](files|archivos|arquivos|bestanden|Dateien|fichiers|pliki|berkas)")


def open_archives(path: Path) -> Iterator[Archive] | None:
    """None when the path is not an archive. Each archive is indexed as the iterator reaches it."""
    if path.is_dir():
        found = sorted((file, kind) for file in _files_under(path) if (kind := _kind_of(file)))
        if not found:
            raise SitesiftError(f"{path} holds no WARC files and no saved pages ({', '.join(PAGE_SUFFIXES)})")
    elif kind := _kind_of(path):
        found = [(path, kind)]
    else:
        return None
    return (kind(file) for file, kind in found)


def _kind_of(path: Path) -> type[Warc] | type[SavedPage] | None:
    # A look inside a pipe would take the first lines of a list.
    if not path.is_file():
        return None
    name = path.name.lower()
    if name.endswith((".warc", ".warc.gz")) or _begins_as_warc(path):
        return Warc
    return SavedPage if name.endswith(PAGE_SUFFIXES) else None


def _begins_as_warc(path: Path) -> bool:
    try:
        with PlainFile(path).read_through() as stream:
            return stream.read(5) == b"WARC/"
    except OSError:
        return False


def _files_under(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise SitesiftError(f"cannot read the folder {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(root, onerror=refuse):
        pages = {name.rpartition(".")[0] for name in names if name.lower().endswith(PAGE_SUFFIXES)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and not ((match := _ASSET_FOLDER.fullmatch(name)) and match[1] in pages)
        ]
        yield from (Path(parent, name) for name in names if not name.startswith("."))
