"""Writes the files that the benchmark gives to the command."""

from collections.abc import Collection, Sequence
from html import escape
from pathlib import Path
from shutil import copyfile

from PIL import Image
from warcio import ArchiveIterator, WARCWriter

from benchmarks.corpus import Row
from sitesift.crawler.urls import parse_address

WAYS = {
    "img": '<img src="{file}">',
    "CSS background": '<div style="width:{width}px;height:{height}px;background:url({file})"></div>',
    "canvas": '<canvas id="c" width="{width}" height="{height}"></canvas><script>const i = new Image();'
    'i.onload = () => c.getContext("2d").drawImage(i, 0, 0); i.src = "{file}";</script>',
    "iframe": '<iframe width="{width}" height="{height}" style="border:0" scrolling="no"'
    " srcdoc=\"<body style='margin:0'><img src='{file}'>\"></iframe>",
}
PAGE = """<!doctype html><meta charset="utf-8"><title>{title}</title>
<body style="font:16px sans-serif;max-width:900px;margin:auto"><h1>{title}</h1>{picture}<p>{text}</p>"""


def write_warc(path: Path, sources: Sequence[Path], urls: Collection[str]) -> None:
    """Copies the records of these URLs."""
    with path.open("wb") as target:
        writer = WARCWriter(target)
        for source in sources:
            with source.open("rb") as file:
                for record in ArchiveIterator(file):
                    url = record.rec_headers.get_header("WARC-Target-URI")
                    if url and parse_address(url).url in urls:
                        writer.write_record(record)


def write_banner_pages(folder: Path, banners: Sequence[Row], harmless: Sequence[str]) -> dict[str, Row]:
    """One page for each picture, in each of the WAYS by turns. Returns the rows by URL."""
    folder.mkdir()
    pages = {}
    for number, row in enumerate(banners):
        way, text = list(WAYS)[number % len(WAYS)], harmless[number % len(harmless)]
        width, height = Image.open(copyfile(row["path"], folder / row["file"])).size
        picture = WAYS[way].format(file=row["file"], width=width, height=height)
        page = folder / f"{number}.html"
        page.write_text(
            PAGE.format(title=escape(text[:50]), picture=picture, text=escape(text[:1500])), "utf-8"
        )
        pages[page.as_uri()] = row | {"way": way}
    return pages
