"""Composes the sites: a real page's HTML, flowing round real pictures, so that the screen is full.

The corpus was saved without pictures, style sheets or scripts. Whatever would fetch those is taken out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import lxml.html
from w3lib.encoding import http_content_type_encoding
from warcio import ArchiveIterator

from benchmarks.corpus import Row, read_rows

NORMAL, BAD, PITCH = "normal", "bad", "pitch only in pictures"
MIX = (NORMAL,) * 14 + (BAD,) * 3 + (PITCH,) * 3
# The greatest height of each picture: four at the top, then four in place of the page's own.
BAND, THUMBNAILS = (300,) * 4, (140,) * 4
PITCHED_SHARE = 0.25
MIN_TEXT = 200
FETCHING = "//script | //link | //base | //iframe | //object | //embed | //video | //audio | //source"
HEAD = """<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/site.css">
<meta http-equiv="Content-Security-Policy" content="default-src 'self' 'unsafe-inline' data:">"""
STYLE = """body { font: 15px/1.4 sans-serif; margin: 8px } li { display: inline-block; margin-right: 1em }
#band img { float: left; margin: 0 8px 8px 0 }"""
SLOT = "<!--picture-->"


@dataclass(frozen=True)
class Page:
    kind: str
    html: str


def compose(data: Path, split: str, count: int) -> list[Page]:
    """Each picture is drawn at a size of its own, so that no cache of pixels knows it."""
    random = Random(split)
    rows = {row["url"]: row for row in read_rows(data, "pages") if row["split"] == split}
    saved = [(rows[url], html) for url, html in _saved_pages(data) if url in rows]
    random.shuffle(saved)
    pools = defaultdict[str, list[str]](list)
    for row, html in saved:
        pools[_kind_of(row, random)].append(html)
    skeletons = {kind: cycle(_skeletons(pool)) for kind, pool in pools.items()}
    banners, ordinary = (_pictures(data, split, labels) for labels in (["gambling"], ["normal", "ham"]))
    pages = []
    for kind in islice(cycle(random.sample(MIX, len(MIX))), count):
        pitched = {NORMAL: 0, BAD: len(BAND + THUMBNAILS), PITCH: random.randint(1, len(BAND))}[kind]
        chosen = random.sample(banners, pitched) + random.sample(ordinary, len(BAND + THUMBNAILS) - pitched)
        tags = [_tag(path, height, random) for path, height in zip(chosen, BAND + THUMBNAILS, strict=True)]
        html = next(skeletons[kind])
        for filling in (f'<div id="band">{"".join(tags[: len(BAND)])}</div>', *tags[len(BAND) :]):
            html = html.replace(SLOT, filling, 1)
        pages.append(Page(kind, HEAD + html))
    return pages


def _kind_of(row: Row, random: Random) -> str:
    if row["label"] != NORMAL:
        return BAD
    # A banner would not make an operator of a hacked site, or of news about gambling.
    excused = "yes" in (row["hard"], row["tampered"])
    return NORMAL if excused or random.random() > PITCHED_SHARE else PITCH


def _saved_pages(data: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(data.glob("pages/*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if record.rec_type == "response":
                    encoding = http_content_type_encoding(record.http_headers.get_header("Content-Type"))
                    html = record.content_stream().read().decode(encoding or "utf-8", "replace")
                    yield record.rec_headers.get_header("WARC-Target-URI"), html


def _skeletons(pages: Sequence[str]) -> Iterator[str]:
    """With a SLOT at the top, and one for each of the first pictures. Pages made by scripts are left out."""
    for html in pages:
        root = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
        for element in root.xpath(f"{FETCHING} | //meta[@http-equiv or @charset]"):
            element.drop_tree()
        lxml.etree.strip_attributes(root, "onload", "onerror")
        body = root.find("body")
        if body is None or len(re.sub(r"\s", "", body.text_content())) < MIN_TEXT:
            continue
        for picture in root.xpath("//img")[: len(THUMBNAILS)]:
            picture.addprevious(lxml.etree.Comment("picture"))
        lxml.etree.strip_elements(root, "img", with_tail=False)
        body.insert(0, lxml.etree.Comment("picture"))
        yield lxml.html.tostring(root, encoding="unicode")


def _pictures(data: Path, split: str, labels: Sequence[str]) -> list[str]:
    def suits(row: Row) -> bool:
        return row["split"] == split and row["label"] in labels

    return [
        f"{name}/{row['file']}" for name in ("banners", "spam") for row in read_rows(data, name) if suits(row)
    ]


def _tag(path: str, greatest: int, random: Random) -> str:
    height = greatest * random.uniform(0.75, 1)
    return f'<img src="/pictures/{path}" style="height:{height:.1f}px;width:auto;max-width:900px">'
