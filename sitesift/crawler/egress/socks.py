"""The server's half of a SOCKS5 handshake (RFC 1928): no authentication, CONNECT only."""

import asyncio
from ipaddress import ip_address

GRANTED = b"\x05\x00\x00\x01" + bytes(6)
DENIED = b"\x05\x01\x00\x01" + bytes(6)

_VERSION, _NO_AUTHENTICATION, _CONNECT, _NAME = 5, 0, 1, 3
_ADDRESS_SIZES = {1: 4, 4: 16}


async def read_target(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int] | None:
    """The host and port that the client asks for; None when it has been turned away."""
    version, count = await reader.readexactly(2)
    if version != _VERSION or _NO_AUTHENTICATION not in await reader.readexactly(count):
        writer.write(b"\x05\xff")
        return None
    writer.write(b"\x05\x00")
    _, command, _, kind = await reader.readexactly(4)
    if command != _CONNECT or kind not in (_NAME, *_ADDRESS_SIZES):
        writer.write(DENIED)
        return None
    if kind == _NAME:
        (size,) = await reader.readexactly(1)
        host = (await reader.readexactly(size)).decode("ascii", "replace")
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_SIZES[kind])))
    return host, int.from_bytes(await reader.readexactly(2))
