"""A threaded web site on a loopback address, with a log of what it was asked.

with Site({"/": "<title>Hello</title>", "/old": redirect("/")}, host="127.0.0.2") as site:
    visit(site.url("/old"))
    assert site.hits("/") == 1
"""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple


@dataclass(frozen=True)
class Reply:
    """A body that is neither text nor bytes is a function whose iterator is sent piece by piece."""

    body: object = b""
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0
    preamble: bytes = b""
    """Sent before the status line, as an interim answer is."""


class Request(NamedTuple):
    path: str
    headers: dict
    """With names in lower case."""
    at: float


NEVER = Reply(delay=3600)


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


class Site(ThreadingTCPServer):
    """`pages` maps a path to HTML, a Reply, or a function from a Request to either. It may be changed later.

    A path with a query falls back on the path without it. `tls` is a server's SSLContext.
    """

    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, pages=(), host="127.0.0.1", port=0, tls=None):
        super().__init__((host, port), _Handler)
        self.pages, self.tls = dict(pages), tls
        self.host, self.port = self.server_address
        self.requests, self.connections = [], 0
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path="/"):
        return f"{'https' if self.tls else 'http'}://{self.host}:{self.port}{path}"

    def hits(self, path):
        return sum(request.path == path for request in self.requests)

    def verify_request(self, *_):
        self.connections += 1
        return True

    def finish_request(self, connection, address):
        with suppress(OSError):
            if self.tls:
                with self.tls.wrap_socket(connection, server_side=True) as secure:
                    _Handler(secure, address, self)
            elif connection.recv(1, socket.MSG_PEEK).isalpha():
                _Handler(connection, address, self)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        request = Request(
            self.path, {name.lower(): value for name, value in self.headers.items()}, time.time()
        )
        site.requests.append(request)
        self.rfile.read(int(request.headers.get("content-length", 0)))
        page = site.pages.get(self.path, site.pages.get(self.path.partition("?")[0], Reply("Not found", 404)))
        reply = page(request) if callable(page) else page
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if not site.closing.wait(reply.delay):
            self._send(reply)

    do_POST = do_GET

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        length = None if callable(body) else len(body)
        self.wfile.write(reply.preamble)
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": reply.content_type,
            "Content-Length": length,
            **reply.headers,
        }.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        for piece in body() if callable(body) else [body]:
            if self.server.closing.is_set():
                return
            self.wfile.write(piece)

    def log_message(self, *_):
        pass
