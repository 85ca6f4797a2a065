"""An archive that plays the part of the network. Its connections are socket pairs, which lead nowhere."""

import asyncio
import logging
import socket
import ssl
from contextlib import suppress
from functools import cache

import h11

from sitesift.crawler.archives.recorded import Archive, Response
from sitesift.crawler.egress.addresses import canonical_host
from sitesift.crawler.egress.network import Connection, DialError
from sitesift.records import State

MISSING_HEADER = "X-Sitesift-Missing"

_MISSING = Response(404, [(MISSING_HEADER, "1")], b"")
# These describe the recorded connection, or would steer the browser away from the recorded URLs.
_DROPPED_HEADERS = {
    *("connection", "keep-alive", "upgrade", "trailer"),
    *("content-length", "content-encoding", "transfer-encoding"),
    *("alt-svc", "strict-transport-security"),
}
_TLS_HANDSHAKE = b"\x16"
_CHUNK = 256 * 1024
# The loop holds its tasks weakly. Each of these ends when the other end of its pair is closed.
_SERVERS: set[asyncio.Task[None]] = set()


class Replay:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    async def connect(self, host: str, port: int) -> Connection:
        if (name := canonical_host(host)) not in self._archive.hosts:
            raise DialError(State.REFUSED, f"{host} is not in the archive")
        near, far = socket.socketpair()
        server = asyncio.create_task(self._serve(far))
        _SERVERS.add(server)
        server.add_done_callback(_SERVERS.discard)
        server.add_done_callback(lambda _: far.close())
        reader, writer = await asyncio.open_connection(sock=near)
        return Connection(reader, writer, self._archive.hosts[name])

    async def _serve(self, sock: socket.socket) -> None:
        with suppress(OSError, h11.ProtocolError):
            if not (first := await _peek(sock)):
                return
            tls = _tls_context() if first == _TLS_HANDSHAKE else None
            loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
            transport, protocol = await loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(reader), sock, ssl=tls
            )
            writer = asyncio.StreamWriter(transport, protocol, reader, loop)
            try:
                await self._converse("https" if tls else "http", reader, writer)
                writer.close()
                await writer.wait_closed()
            finally:
                transport.abort()

    async def _converse(
        self, scheme: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        # Chromium's longest URL is 2 MB.
        http = h11.Connection(h11.SERVER, max_incomplete_event_size=4 * 1024 * 1024)
        while request := await _read_request(http, reader):
            url = f"{scheme}://{(dict(request.headers).get(b'host', b'') + request.target).decode('latin-1')}"
            response = await asyncio.to_thread(self._fetch, url)
            writer.write(http.send(_head_of(response)))
            if request.method != b"HEAD" and response.status not in (204, 304):
                for start in range(0, len(response.body), _CHUNK):
                    writer.write(http.send(h11.Data(response.body[start : start + _CHUNK])))
                    await writer.drain()
            http.send(h11.EndOfMessage())
            if http.our_state is not h11.DONE:
                return
            http.start_next_cycle()

    def _fetch(self, url: str) -> Response:
        try:
            return self._archive.fetch(url) or _MISSING
        except OSError as error:
            logging.getLogger(__name__).warning("cannot read %r from its archive: %s", url, error)
            return _MISSING


async def _read_request(http: h11.Connection, reader: asyncio.StreamReader) -> h11.Request | None:
    request = None
    while not isinstance(event := http.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
        if event is h11.NEED_DATA:
            http.receive_data(await reader.read(_CHUNK))
        elif isinstance(event, h11.Request):
            request = event
    return request


def _head_of(response: Response) -> h11.Response:
    headers = [(b"Content-Length", b"%d" % len(response.body))]
    for name, value in response.headers:
        if name.lower() not in _DROPPED_HEADERS and value:
            header = (name.encode(), value.encode())
            with suppress(h11.LocalProtocolError):  # One malformed header must not cost the page.
                h11.Response(status_code=200, headers=[header])
                headers.append(header)
    return h11.Response(status_code=response.status, headers=headers)


async def _peek(sock: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    sock.setblocking(False)
    loop.add_reader(sock, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sock)
    return sock.recv(1, socket.MSG_PEEK)


@cache
def _tls_context() -> ssl.SSLContext:
    import trustme  # Slow to import, and most runs replay nothing.

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("archive.invalid").configure_cert(context)
    return context
