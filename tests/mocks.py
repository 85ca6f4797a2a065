"""Small real servers on loopback: a listener, a name server, and HTTP and SOCKS5 proxies."""

import asyncio
import base64
import functools
import gc
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset
import psutil


def asynchronous(test):
    """Runs an async test, and fails it if it leaves a task or a socket behind, or the loop logs an error."""

    def sockets():
        return {connection.fd for connection in psutil.Process().net_connections("all")}

    async def run(arguments):
        errors, before = [], sockets()
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
        await test(**arguments)
        await until(lambda: len(asyncio.all_tasks()) == 1 and sockets() <= before)
        gc.collect(1)
        assert errors == []

    @functools.wraps(test)
    def wrapper(**arguments):
        asyncio.run(run(arguments))

    return wrapper


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def listener(handle=pipe, host="127.0.0.1", port=0, ssl=None):
    """Echoes by default. Has `port`, and counts the connections `accepted` and still `open`."""
    state, tasks = SimpleNamespace(accepted=0, open=0), []

    async def serve(reader, writer):
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                await handle(reader, writer)
        finally:
            state.open -= 1
            writer.close()

    def accept(reader, writer):
        state.accepted += 1
        state.open += 1
        tasks.append(asyncio.create_task(serve(reader, writer)))

    server = await asyncio.start_server(accept, host, port, ssl=ssl)
    state.port = server.sockets[0].getsockname()[1]
    try:
        yield state
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def closed_port():
    async with listener() as server:
        return server.port


class Zone(asyncio.DatagramProtocol):
    """`names` maps a name to its addresses, to "SERVFAIL", or to "SILENT". `asked` lists the questions.

    "*" stands for every other name.
    """

    def __init__(self, names):
        self.names, self.asked = names, []

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, sender):
        if answer := self.answer(data):
            self.transport.sendto(answer, sender)

    def answer(self, data):
        query = dns.message.from_wire(data)
        (question,) = query.question
        name, kind = question.name.to_text(omit_final_dot=True), dns.rdatatype.to_text(question.rdtype)
        self.asked.append((name, kind))
        response, known = (
            dns.message.make_response(query),
            self.names.get(name, self.names.get("*", "NXDOMAIN")),
        )
        if known == "SILENT":
            return None
        if isinstance(known, str):
            response.set_rcode(dns.rcode.from_text(known))
        elif (name, kind) == (".", "NS"):
            response.answer.append(dns.rrset.from_text(question.name, 60, "IN", kind, "root.test."))
        elif addresses := [address for address in known if kind == ("AAAA" if ":" in address else "A")]:
            response.answer.append(dns.rrset.from_text(question.name, 60, "IN", kind, *addresses))
        return response.to_wire(want_shuffle=False)


@asynccontextmanager
async def name_server(names):
    """A Zone, whose `address` suits the resolver setting."""
    loop = asyncio.get_running_loop()
    transport, zone = await loop.create_datagram_endpoint(lambda: Zone(names), local_addr=("127.0.0.1", 0))
    zone.address = f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"
    try:
        yield zone
    finally:
        transport.close()


@asynccontextmanager
async def proxy_server(scheme, login=None, forbid=False):
    """`login` is "user:password". Has `port`, and lists the `targets` asked for. Reaches only loopback.

    Once `fails` is "forbidden" or "unreachable", that is its answer to all.
    """
    handshake, replies = (_http_handshake, _HTTP) if scheme == "http" else (_socks_handshake, _SOCKS)

    async def handle(reader, writer):
        if not (target := await handshake(reader, writer, login)):
            return
        server.targets.append(target)
        if server.fails or not target[0].startswith("127."):
            writer.write(replies[server.fails or "forbidden"])
            return
        try:
            site_reader, site_writer = await asyncio.open_connection(*target)
        except OSError:
            writer.write(replies["unreachable"])
            return
        writer.write(replies["granted"])
        try:
            await asyncio.gather(pipe(reader, site_writer), pipe(site_reader, writer))
        finally:
            site_writer.close()

    async with listener(handle) as server:
        server.targets, server.fails = [], "forbidden" if forbid else None
        yield server


_HTTP = {
    "granted": b"HTTP/1.1 200 OK\r\n\r\n",
    "forbidden": b"HTTP/1.1 403 Forbidden\r\n\r\n",
    "unreachable": b"HTTP/1.1 502 Bad Gateway\r\n\r\n",
}
_SOCKS = {
    name: bytes([5, code, 0, 1]) + bytes(6)
    for name, code in {"granted": 0, "forbidden": 2, "unreachable": 5}.items()
}


async def _http_handshake(reader, writer, login):
    head = await reader.readuntil(b"\r\n\r\n")
    if login and base64.b64encode(login.encode()) not in head:
        writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        return None
    host, _, port = head.split()[1].decode().rpartition(":")
    return host, int(port)


async def _socks_handshake(reader, writer, login):
    async def counted():
        return await reader.readexactly((await reader.readexactly(1))[0])

    await reader.readexactly(1)
    if login and 2 not in await counted():
        writer.write(b"\x05\xff")
        return None
    if login:
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        granted = await counted() + b":" + await counted() == login.encode()
        writer.write(b"\x01\x00" if granted else b"\x01\x01")
        if not granted:
            return None
    else:
        await counted()
        writer.write(b"\x05\x00")
    request = await reader.readexactly(10)
    return ".".join(map(str, request[4:8])), int.from_bytes(request[8:])
