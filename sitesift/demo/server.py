"""Serves each invented site at NAME.localhost. The crawler knows such names as loopback, without DNS."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer

from sitesift.demo.banner import draw_banner
from sitesift.errors import SitesiftError

ADDRESS = "127.0.0.1"
SITES = (
    "bakery",
    "gambling-help",
    "casino",
    "adult-videos",
    "link-farm",
    "ad-in-picture",
    "hacked-school",
    "parked",
)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        site = self.headers.get("Host", "").partition(".")[0]
        if site in SITES and self.path == "/":
            self._send(
                "text/html; charset=utf-8", (files("sitesift.demo") / f"sites/{site}.html").read_bytes()
            )
        elif self.path == "/header.png":
            self._send("image/png", draw_banner())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingTCPServer):
    """Not HTTPServer, which looks up its own name in DNS."""

    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, *_: object) -> None:
        """The browser hangs up on requests that it no longer needs."""


@contextmanager
def serve_sites() -> Iterator[list[str]]:
    """Yields the URLs of the sites."""
    with ExitStack() as stack:
        try:
            server = stack.enter_context(_Server((ADDRESS, 0), _Handler))
            port = server.server_address[1]
            socket.create_connection((ADDRESS, port), timeout=5).close()
        except OSError as error:
            raise SitesiftError(
                f"cannot serve the demo on {ADDRESS} ({error.strerror or error}): "
                "in a new network namespace, run `ip link set lo up` first"
            ) from None
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(server.shutdown)
        yield [f"http://{site}.localhost:{port}/" for site in SITES]
