"""The browser's only way out: a SOCKS5 server on loopback that lives for one visit."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any, Self

from sitesift.crawler.egress import socks
from sitesift.crawler.egress.addresses import canonical_host
from sitesift.crawler.egress.network import Connection, DialError, Network
from sitesift.records import State

MAX_CONNECTIONS = 256
_CHUNK = 256 * 1024
_LINGER_SECONDS = 2

Target = tuple[str, int]


class Gate:
    def __init__(self, network: Network, max_bytes: int) -> None:
        self.over_limit = False
        self._network = network
        self._bytes_left = max_bytes
        self.is_cut = False
        self.hung_up_at = inf
        """The first time, by `time.monotonic`."""
        self._addresses: dict[str, str | None] = {}
        self._failures: dict[Target, DialError] = {}
        self._parked: dict[Target, Connection] = {}
        # A cut cancels the traffic, and leaves each client's task to end its stream in order.
        self._traffic: set[asyncio.Task[Any]] = set()
        self._clients: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, backlog=MAX_CONNECTIONS)
        self.proxy_url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        self.cut()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, *self._traffic, return_exceptions=True)

    async def reach(self, host: str, port: int) -> None:
        """Dials now, and keeps the connection for the browser's first request. Raises DialError."""
        target = (canonical_host(host), port)
        parking = self._spawn(self._park(target))
        await asyncio.wait([parking])
        if parking.cancelled():
            raise DialError(State.TIMEOUT, f"the visit ended before {host} answered", passing=True)
        if failure := parking.result():
            raise failure

    def address_of(self, host: str) -> str | None:
        return self._addresses.get(canonical_host(host))

    def failure_of(self, host: str, port: int) -> DialError | None:
        return self._failures.get((canonical_host(host), port))

    def cut(self) -> None:
        """Ends every connection and dial, and refuses new ones. The browser keeps what has arrived."""
        self.is_cut = True
        self.hang_up()

    def hang_up(self) -> None:
        """Ends every connection and dial that is open now."""
        self.hung_up_at = min(self.hung_up_at, monotonic())
        for task in self._traffic:
            task.cancel()
        for connection in self._parked.values():
            connection.writer.transport.abort()
        self._parked.clear()

    def _spawn[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._traffic.add(task)
        task.add_done_callback(self._traffic.discard)
        if self.is_cut:
            task.cancel()
        return task

    async def _park(self, target: Target) -> DialError | None:
        try:
            connection = await self._dial(target)
        except DialError as failure:
            return failure
        if self._parked.setdefault(target, connection) is not connection:
            connection.writer.transport.abort()
        return None

    async def _dial(self, target: Target) -> Connection:
        if (parked := self._parked.pop(target, None)) and await _keep_if_quiet(parked):
            return parked
        if target in self._failures:
            raise self._failures[target].with_traceback(None)
        try:
            connection = await self._network.connect(*target)
        except DialError as error:
            self._failures[target] = error
            raise
        self._addresses.setdefault(target[0], connection.ip)
        return connection

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self.is_cut or len(self._clients) >= MAX_CONNECTIONS:
            writer.close()
            return
        client = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)
        client.add_done_callback(lambda _: writer.transport.abort())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.wait([self._spawn(self._tunnel(reader, writer))])
        with suppress(OSError):
            # Closing with unread input would reset the stream, and lose what the browser has yet to read.
            writer.write_eof()
            writer.transport.set_write_buffer_limits(0)
            await writer.drain()
            async with asyncio.timeout(_LINGER_SECONDS):
                while await reader.read(_CHUNK):
                    pass

    async def _tunnel(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            if not (target := await socks.read_target(reader, writer)):
                return
            try:
                site = await self._dial((canonical_host(target[0]), target[1]))
            except DialError:
                writer.write(socks.DENIED)
                return
            writer.write(socks.GRANTED)
            upload = self._spawn(_upload(reader, site.writer))
            try:
                await self._download(site.reader, writer)
            finally:
                upload.cancel()
                site.writer.transport.abort()

    async def _download(self, site: asyncio.StreamReader, browser: asyncio.StreamWriter) -> None:
        while data := await site.read(_CHUNK):
            browser.write(data[: self._bytes_left])
            self._bytes_left -= len(data)
            if self._bytes_left < 0:
                self.over_limit = True
                self.cut()
                return
            await browser.drain()


async def _upload(browser: asyncio.StreamReader, site: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await browser.read(_CHUNK):
            site.write(data)
            await site.drain()
    # Browsers never half-close, so this one has left. Closing the site's end stops the download too.
    site.transport.abort()


async def _keep_if_quiet(connection: Connection) -> bool:
    """Closes a connection on which the server has hung up or spoken unasked, as with a 408."""
    quiet = False
    try:
        async with asyncio.timeout(0):
            with suppress(OSError):
                await connection.reader.read(1)
    except TimeoutError:
        quiet = True
    finally:
        if not quiet:
            connection.writer.transport.abort()
    return quiet
