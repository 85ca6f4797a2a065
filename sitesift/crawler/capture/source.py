"""What the served HTML tells a search engine and the rendered page does not: links, a title, meta tags."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ada_url import join_url
from lxml import etree
from lxml.etree import _Element as Element
from w3lib.encoding import resolve_encoding

from sitesift.crawler.capture.frames import MAX_LINK_TEXT, join
from sitesift.crawler.capture.reading import LIMITS, MAX_HTML, Reading
from sitesift.crawler.capture.served import Served
from sitesift.crawler.urls import host_of, site_of
from sitesift.records import Document, Link

# A browser that runs scripts draws nothing of these.
UNDRAWN = ("noscript", "noframes", "noembed", "template", "iframe")
META = ("description", "keywords", "og:title", "og:description")
MAX_BURIED = 2000
# Python knows codecs that are not for text, such as "hex".
CHARSET = re.compile(r"charset=\W{0,2}((?:utf|iso|windows|gb|big5|shift|euc|koi8|tis)[\w-]*)", re.IGNORECASE)


def with_source(document: Document, served: Served, encoding: str) -> Document:
    """`encoding` is the one that the browser chose."""
    root = _parse(served.body[:MAX_HTML].decode(resolve_encoding(encoding) or "utf-8", "replace"))
    title = _words(root.findtext(".//title") or "", 1000)
    tags = (tag for tag in root.iter("meta") if (tag.get("name") or tag.get("property", "")).lower() in META)
    metas = dict.fromkeys(_words(tag.get("content", ""), 1000) for tag in islice(tags, 8))
    return replace(
        document,
        buried=(*document.buried, *islice(_unrendered(root, served.url, document), MAX_BURIED)),
        served_title="" if title in document.title else title,
        served_meta=" ".join(meta for meta in metas if meta not in document.meta),
    )


def read_source(served: Served) -> Reading:
    """For a page that the browser cannot render. Nothing tells what is hidden, so all its own text counts."""
    declared = CHARSET.search(f"{served.headers.get('content-type')} {served.body[:2048]!r}")
    encoding = (declared and resolve_encoding(declared[1])) or "utf-8"
    html = served.body[:MAX_HTML].decode(encoding, "replace")
    root = _parse(html)
    title = _words(root.findtext(".//title") or "", 1000)
    etree.strip_elements(root, etree.Comment, "head", "script", "style", "a", *UNDRAWN, with_tail=False)
    document = Document(title, visible_text=join(list(root.itertext())))
    return Reading(document, (), html, 0, False, False, encoding, is_whole=False)


def _unrendered(root: Element, page: str, document: Document) -> Iterator[Link]:
    known = {link.url for link in (*document.links, *document.buried)}
    # A script that only rewrites a link's address has hidden nothing.
    texts = {link.text for link in document.links if link.text}
    own_site, base = site_of(host_of(page)), root.find(".//base[@href]")
    start = page if base is None else _resolve(page, base.get("href", "")) or page
    for anchor, how, holder in islice(_anchors(root), LIMITS["links"]):
        url = _resolve(start, anchor.get("href", ""))
        if not url or url in known:
            continue
        text = _words("".join(islice(anchor.itertext(), 20)), MAX_LINK_TEXT)
        if text not in texts:
            known.add(url)
            line, offsite = holder.sourceline, site_of(host_of(url)) != own_site
            block = how if holder is anchor else f"{how} {line}"
            yield Link(url[:2000], text, how, offsite, f"line {line} of the served HTML", block)


def _anchors(root: Element) -> Iterator[tuple[Element, str, Element]]:
    """Each with how it is hidden if it was not rendered, and the node that holds it."""
    nodes = (*root.xpath("//comment()"), *root.iter(*UNDRAWN))
    for node in islice((node for node in nodes if "href" in (node.text or "").lower()), MAX_BURIED):
        how = "in a comment" if node.tag is etree.Comment else f"in {node.tag}"
        yield from ((anchor, how, node) for anchor in _parse(node.text).iter("a"))
    for anchor in root.iter("a"):
        holder = next(anchor.iterancestors(*UNDRAWN), anchor)
        yield anchor, "removed by a script" if holder is anchor else f"in {holder.tag}", holder


def _parse(html: str) -> Element:
    root = (
        etree.fromstring(html.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True)) if html else None
    )
    return etree.Element("html") if root is None else root


def _resolve(base: str, href: str) -> str | None:
    with suppress(ValueError):
        url: str = join_url(base, href)
        return url if url.startswith(("http:", "https:")) else None
    return None


def _words(text: str, limit: int) -> str:
    return " ".join(text.split())[:limit]
