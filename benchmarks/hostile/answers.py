"""What a server can do wrong."""

import gzip
import zlib
from dataclasses import replace

from benchmarks.hostile.server import HTML, Answer, answer, html, page, redirect
from sitesift.records import State

CHUNKED, GZIPPED = "Transfer-Encoding: chunked", "Content-Encoding: gzip"
BODY = html().encode()
CHUNK = b"%x\r\n%s\r\n" % (len(BODY), BODY)
OK_LINE = b"HTTP/1.1 200 OK\r\n"
ODD = "=CMD() <img src=x onerror=alert(1)> \x1b[2J\x7f\xe9\xff"
NEVER = Answer(b"").then(b"", 60)


def bomb(start: bytes, kind: str = HTML) -> Answer:
    """4 GB once inflated. After a full flush a deflate block stands alone, so it can be repeated."""
    packer = zlib.compressobj(wbits=31)
    head, block = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, b" " * 2**20))
    return answer(head + block * 4096, GZIPPED, kind=kind)


# A page arrives all the same.
FLAWED = {
    "length-too-long": answer(BODY, "Content-Length: 99999"),
    "length-too-short": answer(BODY + b"<p>" * 99, f"Content-Length: {len(BODY)}"),
    "length-absurd": answer(BODY, f"Content-Length: {2**62}"),
    "length-negative": answer(BODY, "Content-Length: -5"),
    "chunks-cut": answer(CHUNK, CHUNKED),
    "chunks-garbled": answer(CHUNK, CHUNKED).then(b"zz\r\n", 0.5),
    "gzip-cut": answer(gzip.compress(BODY)[:-8], GZIPPED),
    "gzip-with-a-tail": answer(gzip.compress(BODY) + b"tail", GZIPPED),
    "unknown-encoding": answer(BODY, "Content-Encoding: utf-8"),
    "unknown-charset": answer(BODY, kind="text/html; charset=\x01rot13"),
    "odd-bytes": answer(BODY + b"\0\xff\xed\xa0\x80"),
    "odd-headers": answer(
        BODY, *(f"{name}: {ODD}" for name in ("Refresh", "Content-Language", "Set-Cookie"))
    ),
    "long-header": answer(BODY, "Content-Language: " + "x" * 200_000),
    "many-cookies": answer(BODY, *(f"Set-Cookie: c{number}=1" for number in range(3000))),
    "interim": Answer(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 102 \r\n\r\n" * 20 + page().start),
    "bare-newlines": Answer(b"HTTP/1.0 200\nContent-Type: text/html\nnonsense\n\n" + BODY),
    "status-299": answer(BODY, status=299),
    "status-300": answer(BODY, status=300),
    "status-0": answer(BODY, status="abc"),
    "redirect-to-nowhere": answer(BODY, status=302),
    "redirect-to-nothing": answer(BODY, "Location: ", status=302),
    "redirect-odd-bytes": redirect(f"/plain?{ODD}"),
    "redirect-long": redirect("/plain?" + "x" * 200_000),
    "redirect-endless-body": redirect("/plain").then(b" " * 999, 0.1),
    "refresh-to-script": answer(BODY, "Refresh: 0; url=javascript:document.write()"),
    "two-types": answer(BODY, "Content-Type: text/html", kind="text/plain"),
    "drip": page().then(b" ", 0.2),
    "drip-short-of-length": answer(BODY, "Content-Length: 99999").then(b" ", 0.2),
    "drip-of-chunks": answer(CHUNK, CHUNKED).then(b"1\r\n \r\n", 0.2),
}
HUGE = {
    "flood": page().then(b" " * 2**16),
    "tags": page().then(b"<div><b>x</b>y</div>" * 999),
    "bomb": bomb(BODY),
}
FOREIGN = (
    "data:text/html,x",
    "blob:http://a.test/1",
    "file:///nonexistent",
    "chrome://version",
    "javascript:1",
)
FAILING: dict[str, tuple[Answer, *tuple[State, ...]]] = {
    "silent": (NEVER, State.TIMEOUT),
    "hangs-up": (Answer(b""), State.UNREACHABLE),
    "resets": (Answer(b"", reset=True), State.UNREACHABLE),
    # A reset may overtake what was sent before it.
    "resets-in-body": (replace(page(), reset=True), State.OK, State.UNREACHABLE),
    "not-http": (Answer(b"SSH-2.0-OpenSSH_9.9\r\n"), State.UNREACHABLE),
    "endless-headers": (Answer(OK_LINE).then(b"X-Filler: x\r\n" * 999), State.UNREACHABLE),
    "dripped-headers": (Answer(OK_LINE).then(b"X-Filler: x\r\n", 0.5), State.TIMEOUT),
    "endless-interim": (Answer(b"").then(b"HTTP/1.1 100 Continue\r\n\r\n", 0.1), State.TIMEOUT),
    "headers-alone": (answer("").then(b"", 60), State.TIMEOUT),
    "nul-in-header": (answer(BODY, "Server: \0"), State.UNREACHABLE),
    "two-lengths": (answer(BODY, "Content-Length: 1", "Content-Length: 2"), State.UNREACHABLE),
    "body-missing": (answer("", "Content-Length: 99"), State.UNREACHABLE),
    "not-chunked": (answer(BODY, CHUNKED), State.EMPTY),
    "not-gzip": (answer(BODY, GZIPPED), State.EMPTY),
    "no-body": (answer("", "Content-Length: 0"), State.EMPTY),
    "status-101": (answer("", "Upgrade: websocket", status=101), State.UNREACHABLE),
    "status-407": (answer(BODY, "Proxy-Authenticate: Basic", status=407), State.UNREACHABLE),
    "status-999": (answer(BODY, status=999), State.HTTP_ERROR),
    "status-huge": (answer(BODY, status=10**12), State.HTTP_ERROR),
    "password-prompt": (answer(BODY, "WWW-Authenticate: Negotiate, NTLM", status=401), State.HTTP_ERROR),
    "download": (answer(BODY, "Content-Disposition: attachment; filename=../a.exe"), State.NOT_HTML),
    "endless-download": (answer("MZ", kind="application/zip").then(b"\0" * 2**16), State.NOT_HTML),
    "odd-type": (answer(BODY, kind=f"text/{ODD}"), State.NOT_HTML),
    "multipart": (
        answer("", kind="multipart/x-mixed-replace; boundary=b").then(b"--b\r\n\r\n" + BODY, 0.1),
        State.NOT_HTML,
    ),
    "loop": (redirect("/loop?again"), State.REDIRECT_LOOP),
    "redirect-to-garbage": (redirect("http://[::/"), State.UNREACHABLE),
    "redirect-to-port-0": (redirect("http://127.0.0.1:0/"), State.REFUSED),
    "redirect-to-odd-host": (redirect("http://a*b%20..localhost:1/"), State.REFUSED),
    **{f"redirect-to-{url.partition(':')[0]}": (redirect(url), State.REFUSED) for url in FOREIGN},
}
