"""A server that sends bytes as it is told to, whether or not they are HTTP."""

import socket
import struct
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from select import select
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Self

PROSE = (
    "The rambling club meets at the station on Sundays, walks ten miles over the hills, and is home for tea."
)
HTML = "text/html; charset=utf-8"


@dataclass(frozen=True)
class Answer:
    start: bytes
    again: bytes | None = None
    """Sent after each pause, until the browser hangs up."""
    pause: float = 0
    reset: bool = False

    def then(self, again: bytes, pause: float = 0) -> Self:
        return replace(self, again=again, pause=pause)


def answer(body: str | bytes, *headers: str, status: object = 200, kind: str = HTML) -> Answer:
    """The body ends with the connection, unless a header says otherwise."""
    head = "\r\n".join([f"HTTP/1.1 {status} ", f"Content-Type: {kind}", "Connection: close", *headers])
    return Answer(f"{head}\r\n\r\n".encode("latin-1") + (body.encode() if isinstance(body, str) else body))


def html(body: str = "", head: str = "") -> str:
    """Has enough text not to be taken for a blank page."""
    return f"<!doctype html><html><head>{head}</head><body><p>{PROSE}</p>{body}</body></html>"


def page(body: str = "", head: str = "") -> Answer:
    return answer(html(body, head))


def running(script: str) -> Answer:
    return page(f"<script>{script}</script>")


def redirect(location: str) -> Answer:
    return answer("", f"Location: {location}", status=302)


class Server(ThreadingTCPServer):
    """`find` is given the path, without its first slash or its query."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, find: Callable[[str], Answer | None], host: str = "127.0.0.1") -> None:
        super().__init__((host, 0), _Handler)
        self.find, self.port = find, self.server_address[1]
        self.hits = Counter[str]()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    server: Server

    def handle(self) -> None:
        with suppress(OSError, IndexError):
            path = self.rfile.readline().decode("latin-1").split()[1].removeprefix("/")
            while self.rfile.readline().strip():
                pass
            self.server.hits[path[:200]] += 1
            self._send(self.server.find(path.partition("?")[0]) or answer("Not found", status=404))

    def _send(self, told: Answer) -> None:
        self.wfile.write(told.start)
        while told.again is not None and not select([self.connection], [], [], told.pause)[0]:
            self.wfile.write(told.again)
        if told.reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
