import asyncio

import pytest
from mocks import asynchronous, listener, pipe, until
from python_socks import ProxyError
from python_socks.async_.asyncio import Proxy

from sitesift.crawler.egress import gate as gate_module
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import Connection, DialError
from sitesift.records import State

MB = 1024 * 1024


class Loopback:
    """Every host is at 127.0.0.1, but for one that is dead and one that never answers."""

    def __init__(self):
        self.dialled = []

    async def connect(self, host, port):
        self.dialled.append(host)
        if host == "dead.test":
            raise DialError(State.DNS_ERROR, "no such name")
        if host == "slow.test":
            await asyncio.Event().wait()
        return Connection(*await asyncio.open_connection("127.0.0.1", port), "127.0.0.1")


async def through(gate, host, port):
    return await asyncio.open_connection(sock=await Proxy.from_url(gate.proxy_url).connect(host, port))


async def echoed(gate, host, port, data=b"hello"):
    reader, writer = await through(gate, host, port)
    writer.write(data)
    try:
        return await reader.readexactly(len(data))
    finally:
        writer.close()


async def flood(_, writer):
    while True:
        writer.write(bytes(65536))
        await writer.drain()


@asynchronous
async def test_carries_bytes_both_ways_and_passes_on_the_close():
    data = bytes(range(256)) * 16384
    async with listener() as site, Gate(Loopback(), len(data)) as gate:
        assert await echoed(gate, "site.test", site.port, data) == data
        await until(lambda: site.open == 0)
        assert (gate.address_of("site.test"), gate.address_of("other.test")) == ("127.0.0.1", None)
        assert not gate.over_limit


@pytest.mark.parametrize(
    ("reached", "asked"),
    [("site.test", "site.test."), ("[::1]", "::1"), ("::1", "[0::1]"), ("127.0.0.1",) * 2],
)
@asynchronous
async def test_the_first_request_takes_the_parked_connection(reached, asked):
    async with listener() as site, Gate(Loopback(), MB) as gate:
        await gate.reach(reached, site.port)
        assert gate.address_of(asked) == "127.0.0.1"
        assert await echoed(gate, asked, site.port) == b"hello"
        assert site.accepted == 1
        assert await echoed(gate, asked, site.port) == b"hello"
        assert site.accepted == 2


@pytest.mark.parametrize("last_words", [b"", b"HTTP/1.1 408 Request Timeout\r\n\r\n"])
@asynchronous
async def test_a_parked_connection_that_closed_is_dialled_anew(last_words):
    async def impatient(reader, writer):
        if site.accepted == 1:
            writer.write(last_words)
        else:
            await pipe(reader, writer)

    async with listener(impatient) as site, Gate(Loopback(), MB) as gate:
        await gate.reach("site.test", site.port)
        await until(lambda: (site.accepted, site.open) == (1, 0))
        assert await echoed(gate, "site.test", site.port) == b"hello"


@asynchronous
async def test_a_failure_is_kept_and_not_dialled_again():
    network = Loopback()
    async with Gate(network, MB) as gate:
        with pytest.raises(DialError, match="no such name"):
            await gate.reach("dead.test", 80)
        with pytest.raises(ProxyError):
            await through(gate, "dead.test", 80)
        assert gate.failure_of("dead.test", 80).state == State.DNS_ERROR
        assert gate.failure_of("dead.test", 443) is None
    assert network.dialled == ["dead.test"]


@asynchronous
async def test_a_cut_ends_streams_and_dials_and_refuses_more():
    network = Loopback()
    async with listener() as site, Gate(network, MB) as gate:
        reader, writer = await through(gate, "site.test", site.port)
        await gate.reach("parked.test", site.port)
        pending = asyncio.gather(
            gate.reach("slow.test", 80), through(gate, "slow.test", 81), return_exceptions=True
        )
        await until(lambda: len(network.dialled) == 4)
        gate.cut()
        writer.write(b"input that nobody reads must not cause a reset")
        assert await reader.read() == b""
        writer.close()
        assert [type(error) for error in await pending] == [DialError, ProxyError]
        await until(lambda: site.open == 0)
        with pytest.raises((ProxyError, OSError)):
            await through(gate, "site.test", site.port)
        with pytest.raises(DialError):
            await gate.reach("site.test", site.port)
        assert (len(network.dialled), gate.over_limit) == (4, False)


@asynchronous
async def test_an_endless_body_is_cut_at_the_limit():
    async with listener(flood) as site, Gate(Loopback(), 3 * MB) as gate:
        reader, writer = await through(gate, "site.test", site.port)
        assert len(await reader.read()) == 3 * MB
        assert gate.over_limit
        writer.close()


@asynchronous
async def test_a_reader_that_stalls_holds_back_the_site():
    async with listener(flood) as site, Gate(Loopback(), 64 * MB) as gate:
        _, writer = await through(gate, "site.test", site.port)
        await asyncio.sleep(0.5)
        assert not gate.over_limit
    writer.close()


@asynchronous
async def test_open_connections_are_capped(monkeypatch):
    monkeypatch.setattr(gate_module, "MAX_CONNECTIONS", 2)
    async with listener() as site, Gate(Loopback(), MB) as gate:
        held = [await through(gate, "site.test", site.port) for _ in range(2)]
        with pytest.raises((ProxyError, OSError)):
            await through(gate, "site.test", site.port)
        assert site.accepted == 2
    for reader, writer in held:
        assert await reader.read() == b""
        writer.close()


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x05\x01\x02",
        b"\x05\x01\x00\x05\x03\x00\x01\x7f\x00\x00\x01\x00\x50",
        b"\x05\x01\x00\x05\x01\x00\x09",
        b"\x05\x01\x00\x05\x01\x00\x03\xffshort",
    ],
)
@asynchronous
async def test_anything_but_a_connect_dials_nothing(sent):
    network = Loopback()
    async with Gate(network, MB) as gate:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(gate.proxy_url.rpartition(":")[2]))
        writer.write(sent)
        writer.write_eof()
        assert b"\x05\x00\x00\x01" not in await reader.read()
        writer.close()
    assert network.dialled == []
