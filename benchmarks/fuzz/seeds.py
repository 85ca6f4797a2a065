"""Sound inputs, to be damaged."""

import gzip
import io
import zipfile
from compression import zstd

import brotli
import numpy as np
from openpyxl import Workbook

from sitesift.models.modelfile import to_bytes
from sitesift.models.recipes.base import ModelFile


def _encoded(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]


ADDRESSES = _encoded(
    "hxxps://ann:pw@Bücher[.]example.:8443/a/../b c?q=1#/route",
    '[a](<https://[::ffff:1.2.3.4]/>) "x"',
    "*.xn--p1ai.example:80",
    '=HYPERLINK("192.0.2.0/24", "a")',
)
LISTS = _encoded(
    "1. a.example, b.example # note\nsee [it](https://c.example/x,y) too\nhttp://d.example/my file.pdf",
    "[Adblock Plus]\n||a.example^\n@@||b.example^\n0.0.0.0 c.example localhost\naddress=/d.example/",
    'sep=;\nReport;;\nNo;Site address;Reported by\n1;a.example;"two\nlines"\n#N/A;;x',
    "| domain | ip | link |\n|---|---|---|\n| a.example | 192.0.2.1 | https://a.example/x |",
    "a.example,https://a.example/,2024-01-01\n网址：b.example\turl",
)
PROSE = _encoded(
    "I paid on shop.com.Then hxxp://pay[.]example/a?b=1, or 赌博。com; mail a@b.example, www.x dot com.",
    'Complaints,,\nNo,Story,Incident details\n1,"He rang,\n\nand left",a b c\n2,,\n```',
    "text\none, two\nthree",
)
TABLES = _encoded(
    'Title\nurl,Label,group\na.example,porn,\'=x\n# note\nfile:///a.html,normal,"a\nb"',
    "url;label;labelled_at\na.example;porn;2026-01-01T00:00:00Z\na.example;;2026-01-02T00:00:00Z",
)
TEXTS = ["网址,备注\r\na.example,赌博".encode(name) for name in ("utf-8", "utf-16", "utf-32-be", "gbk")]
SETTINGS = _encoded(
    'home = "~/a"\ndeadline = 2e1\nallow-address = ["10.0.0.0/8", "::1"]\nrobots = true\nocr_dir = \'a\\b\'',
    'broker_url = "redis://:p@h:1/0"\ndatabase_url = "postgresql://a:b@c/d"\ntabs = 4\nresolver = 1\n[a]',
)
SOCKS_REQUESTS = [
    b"\5\1\0\5\1\0" + place + b"\0P" for place in (b"\3\1a", b"\1\x7f\0\0\1", b"\4" + bytes(16))
]
PROXY_REPLIES = [
    b"http|HTTP/1.1 200 Connection established\r\nVia: a\r\n\r\n",
    b"http|HTTP/1.0 407 No\r\nProxy-Authenticate: Basic\r\n\r\n",
    b"socks|\5\2|\1\0|\5\0\0\1\x7f\0\0\1\0P",
    b"socks|\5\0|\5\0\0\3\1a\0P",
]


def _workbook() -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    for row in ["No", "url"], [1.5, '=HYPERLINK("https://a.example/")'], [True, "Bet"], ["=A2", "b.example"]:
        sheet.append(row)
    sheet["B3"].hyperlink = "https://c.example/"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


PACKED = [_workbook(), gzip.compress(LISTS[0], mtime=0)]
SHEET = "xl/worksheets/sheet1.xml"
with zipfile.ZipFile(io.BytesIO(PACKED[0])) as _archive:
    WORKBOOK = {name: _archive.read(name) for name in _archive.namelist()}


def record(url: str, head: str, body: bytes = b"", kind: str = "response") -> bytes:
    """`head` is the status, and any lines of headers."""
    block = f"HTTP/1.1 {head}\r\n\r\n".encode() + body
    fields = f"WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Payload-Digest: a"
    return f"WARC/1.0\r\n{fields}\r\nContent-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


_PAGE = b"<html>Hello</html>"
_RECORDS = [
    record("http://a.test/", "301 Moved\r\nLocation: /b"),
    record("http://a.test/b", "200 OK\r\nTransfer-Encoding: chunked", b"6;x\r\n<html>\r\n0\r\nA: b\r\n\r\n"),
    record("<https://[::1]/>", "304 Same", kind="revisit"),
    *(
        record(
            f"http://a.test/{name}", f"200 OK\r\nContent-Type: text/html\r\nContent-Encoding: {name}", body
        )
        for name, body in (("br", brotli.compress(_PAGE)), ("zstd", zstd.compress(_PAGE)))
    ),
]
WARCS = [*_RECORDS, b"".join(_RECORDS), b"".join(gzip.compress(each, mtime=0) for each in _RECORDS)]


def _model(recipe: str, **facts: str) -> bytes:
    content = to_bytes(ModelFile(recipe, {"numbers": np.zeros((2, 1), np.float32)}, facts))
    return content[8:-8] + b"|" + content[-8:]


MODELS = [_model("default", task="headline"), _model("starter")]
