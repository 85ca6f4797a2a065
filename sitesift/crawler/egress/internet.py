"""The live network, behind the guard: resolve once, check the address, connect to that address."""

import asyncio
import os
import socket

import aiohappyeyeballs

from sitesift.crawler.egress.addresses import Address, describe_refusal, is_allowed, known_addresses
from sitesift.crawler.egress.network import Connection, DialError
from sitesift.crawler.egress.proxy import Proxy
from sitesift.crawler.egress.resolver import Resolver
from sitesift.records import State
from sitesift.settings import Settings

_CONNECT_SECONDS = 10
_NEXT_ADDRESS_SECONDS = 0.25
_MAX_ADDRESSES = 16


class Internet:
    def __init__(self, settings: Settings) -> None:
        self._allowed = settings.allow_address
        self._timeout = min(_CONNECT_SECONDS, settings.deadline / 2)
        self._resolver = Resolver(settings.resolver, self._timeout)
        self._proxy = Proxy(settings.proxy.get_secret_value(), self._timeout) if settings.proxy else None

    async def check(self) -> None:
        """Raises SitesiftError when the chosen proxy or resolver is down, as every site would look dead."""
        if self._proxy:
            await self._proxy.check()
        await self._resolver.check()

    async def connect(self, host: str, port: int) -> Connection:
        addresses = await self._checked_addresses(host)
        try:
            sock, ip = await (self._proxy.tunnel if self._proxy else self._dial)(addresses, port)
        except TimeoutError:
            detail = f"{host} did not answer on port {port} within {self._timeout:g} s"
            raise DialError(State.TIMEOUT, detail, passing=True) from None
        except OSError as error:
            detail = (
                f"cannot reach {host} on port {port}: {os.strerror(error.errno) if error.errno else error}"
            )
            raise DialError(State.UNREACHABLE, detail, passing=True) from None
        reader, writer = await asyncio.open_connection(sock=sock)
        return Connection(reader, writer, ip)

    async def _checked_addresses(self, host: str) -> list[Address]:
        if not (addresses := known_addresses(host)):
            answers = await self._resolver.resolve(host)
            if not (addresses := [address for address in answers if not address.is_unspecified]):
                raise DialError(
                    State.BLOCKED,
                    f"{host} resolves to {answers[0]}, which is a DNS filter's answer;"
                    " choose an unfiltered name server with --resolver",
                )
        if not (allowed := [address for address in addresses if is_allowed(address, self._allowed)]):
            raise DialError(State.REFUSED, describe_refusal(host, addresses[0]))
        return allowed[:_MAX_ADDRESSES]

    async def _dial(self, addresses: list[Address], port: int) -> tuple[socket.socket, str]:
        family = {4: socket.AF_INET, 6: socket.AF_INET6}
        candidates = [
            (family[address.version], socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (str(address), port))
            for address in addresses
        ]
        async with asyncio.timeout(self._timeout):
            sock = await aiohappyeyeballs.start_connection(
                candidates, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS
            )
        try:
            return sock, sock.getpeername()[0]
        except OSError:
            sock.close()
            raise
