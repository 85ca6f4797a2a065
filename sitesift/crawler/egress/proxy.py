"""Tunnels through the user's own HTTP or SOCKS5 proxy."""

import asyncio
import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from python_socks import ProxyConnectionError, ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy as ProxyClient

from sitesift.crawler.egress.addresses import Address
from sitesift.crawler.egress.network import Connection, DialError, Unusable, our_fault
from sitesift.crawler.shortage import shortage_in
from sitesift.errors import SitesiftError
from sitesift.records import State

_SCHEMES = {
    "http": (ProxyType.HTTP, 80),
    "socks5": (ProxyType.SOCKS5, 1080),
    "socks5h": (ProxyType.SOCKS5, 1080),
}
_BAD_CREDENTIALS = (401, 407)
_FORBIDDEN = (403, 2)  # HTTP's code, and SOCKS5's
_MAX_ADDRESSES = 3


class Proxy:
    def __init__(self, url: str, timeout: float) -> None:
        self._timeout = timeout
        try:
            parts = urlsplit(url)
            self._type, default_port = _SCHEMES[parts.scheme]
            self._host, self._port = parts.hostname or "", parts.port or default_port
            self._user, self._password = unquote(parts.username or ""), unquote(parts.password or "")
            if not self._host.encode("idna") or parts.path.strip("/") or parts.query or parts.fragment:
                raise ValueError
        except ValueError, KeyError:
            raise SitesiftError(
                "bad setting proxy: expected http://, socks5:// or socks5h://, then"
                " [USER:PASSWORD@]HOST[:PORT], with punctuation in the password percent-encoded"
            ) from None
        credentials = self._user + self._password
        if not credentials.isascii() or ":" in self._user or max(len(self._user), len(self._password)) > 255:
            raise SitesiftError(
                "bad setting proxy: the user and password must be ASCII and at most 255 characters each,"
                " with no colon in the user"
            )
        self.name = f"the proxy at {parts.netloc.rpartition('@')[2]}"
        self._is_down = f"{self.name} does not accept connections; check --proxy"

    async def check(self) -> None:
        if not await self._is_up():
            raise SitesiftError(self._is_down)

    async def tunnel(self, addresses: Sequence[Address], port: int) -> Connection:
        """Raises DialError, TimeoutError or OSError."""
        # Many proxies have no IPv6.
        *first, last = candidates = sorted(addresses, key=lambda address: address.version)[:_MAX_ADDRESSES]
        share = self._timeout / len(candidates)
        for address in first:
            with suppress(OSError):
                return await self._open(str(address), port, share)
        return await self._open(str(last), port, share)

    async def _open(self, ip: str, port: int, timeout: float) -> Connection:
        try:
            async with asyncio.timeout(timeout):
                return await (self._by_http if self._type is ProxyType.HTTP else self._by_socks)(ip, port)
        except ProxyConnectionError as error:
            lack = shortage_in(error.__cause__ or error)
            raise our_fault(lack) if lack else Unusable("proxy", self._is_down) from None
        except TimeoutError:
            if not await self._is_up():
                raise Unusable("proxy", self._is_down) from None
            raise
        except ProxyError as error:
            # python-socks gives a failed SOCKS5 login no code.
            if error.error_code in _BAD_CREDENTIALS or (not error.error_code and "authentic" in str(error)):
                raise Unusable("login", f"{self.name} rejects our credentials") from None
            if error.error_code in _FORBIDDEN:
                detail = f"{self.name} forbids a tunnel to {ip} port {port}; the site is not at fault"
                raise DialError(State.REFUSED, detail) from None
            raise OSError(f"{self.name} could not connect ({error})") from None
        except ValueError:
            raise OSError(f"{self.name} gave a malformed answer") from None

    async def _by_socks(self, ip: str, port: int) -> Connection:
        client = ProxyClient(self._type, self._host, self._port, self._user, self._password)
        return Connection(*await asyncio.open_connection(sock=await client.connect(ip, port)), ip)

    async def _by_http(self, ip: str, port: int) -> Connection:
        """python-socks takes the first packet for the whole answer, and leaves the rest in the tunnel."""
        target = f"[{ip}]:{port}" if ":" in ip else f"{ip}:{port}"
        login = base64.b64encode(f"{self._user}:{self._password}".encode()).decode()
        authorization = f"Proxy-Authorization: Basic {login}\r\n" if self._user else ""
        try:
            reader, writer = await asyncio.open_connection(self._host, self._port)
        except OSError as error:
            raise ProxyConnectionError from error
        try:
            writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{authorization}\r\n".encode())
            if not (status := re.match(rb"HTTP/\S+ +(\d{3})", await reader.readline())):
                raise ValueError
            if (code := int(status[1])) != 200:
                raise ProxyError(f"status {code}", code)
            while (await reader.readline()).strip():
                pass
        except BaseException:
            writer.close()
            raise
        return Connection(reader, writer, ip)

    async def _is_up(self) -> bool:
        try:
            async with asyncio.timeout(self._timeout / 2):
                _, writer = await asyncio.open_connection(self._host, self._port)
        except OSError:
            return False
        writer.close()
        return True
