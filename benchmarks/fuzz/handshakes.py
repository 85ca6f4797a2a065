"""What the gate hears from the browser, and from the user's proxy."""

import asyncio
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from unittest.mock import Mock

from sitesift.crawler.egress.network import DialError
from sitesift.crawler.egress.proxy import Proxy
from sitesift.crawler.egress.socks import read_target


def socks(data: bytes, _: Path) -> None:
    async def hear() -> None:
        reader, writer = asyncio.StreamReader(), Mock()
        reader.feed_data(data)
        reader.feed_eof()
        with suppress(asyncio.IncompleteReadError):  # The gate takes it for a client that has left.
            target = await read_target(reader, writer)
            assert writer.write.called and (target is None or (len(target[0]) < 256 and target[1] < 2**16))

    asyncio.run(hear())


def proxy(data: bytes, _: Path) -> None:
    """A proxy on loopback answers each message with the next part. The first part says which kind it is."""
    kind, *parts = data.split(b"|")

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            for part in filter(None, parts):
                if await reader.read(4096):
                    writer.write(part)
        writer.close()

    async def ask() -> None:
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            client = Proxy(f"{'http' if kind == b'http' else 'socks5'}://ann:secret@127.0.0.1:{port}", 0.05)
            try:
                (await client.tunnel([ip_address("127.0.0.1")], port)).writer.close()
            except (DialError, OSError) as error:
                assert "ann:secret" not in str(error) or b"ann:secret" in data
            server.abort_clients()

    asyncio.run(ask())
