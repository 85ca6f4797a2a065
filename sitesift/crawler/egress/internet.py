"""The live network, behind the guard: resolve once, check the address, connect to that address."""

import asyncio
import errno
import os
import socket
from collections.abc import Callable

import aiohappyeyeballs

from sitesift.crawler.egress.addresses import Address, describe_refusal, is_allowed, known_addresses, unmapped
from sitesift.crawler.egress.network import Connection, DialError, NoRoute, our_fault
from sitesift.crawler.egress.proxy import Proxy
from sitesift.crawler.egress.resolver import Resolver
from sitesift.crawler.shortage import shortage_in
from sitesift.records import State
from sitesift.settings import Settings

_CONNECT_SECONDS = 10
_NEXT_ADDRESS_SECONDS = 0.25
_MAX_ADDRESSES = 16


class Internet:
    def __init__(self, settings: Settings) -> None:
        self._allowed = settings.allow_address
        self._timeout = min(_CONNECT_SECONDS, settings.deadline / 2)
        self.resolver = Resolver(settings.resolver, self._timeout)
        self.proxy = Proxy(settings.proxy.get_secret_value(), self._timeout) if settings.proxy else None

    def allows(self, address: Address) -> bool:
        return is_allowed(address, self._allowed)

    async def addresses_of(self, host: str) -> list[Address]:
        """At least one, unchecked. Raises DialError."""
        return list(map(unmapped, known_addresses(host) or await self.resolver.resolve(host)))

    async def dial(self, host: str, addresses: list[Address], port: int) -> Connection:
        """Connects to one of those that are allowed. Raises DialError."""
        allowed = _checked(host, addresses, self.allows)[:_MAX_ADDRESSES]
        try:
            return await (self.proxy.tunnel if self.proxy else self._connect)(allowed, port)
        except TimeoutError:
            detail = f"{host} did not answer on port {port} within {self._timeout:g} s"
            raise DialError(State.TIMEOUT, detail, passing=True) from None
        except OSError as error:
            raise _failure(host, port, error) from None

    async def _connect(self, addresses: list[Address], port: int) -> Connection:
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
            ip = sock.getpeername()[0]
        except OSError:
            sock.close()
            raise
        return Connection(*await asyncio.open_connection(sock=sock), ip)


def _checked(host: str, answers: list[Address], allows: Callable[[Address], bool]) -> list[Address]:
    if not (addresses := [each for each in answers if not each.is_unspecified or known_addresses(host)]):
        raise DialError(
            State.BLOCKED,
            f"{host} resolves to {answers[0]}, which is a DNS filter's answer;"
            " choose an unfiltered name server with --resolver",
        )
    if not (allowed := list(filter(allows, addresses))):
        raise DialError(State.REFUSED, describe_refusal(host, addresses[0]))
    return allowed


def _failure(host: str, port: int, error: OSError) -> DialError:
    if cause := shortage_in(error):
        return our_fault(cause)
    kind = NoRoute if error.errno in (errno.ENETUNREACH, errno.ENETDOWN) else DialError
    detail = f"cannot reach {host} on port {port}: {os.strerror(error.errno) if error.errno else error}"
    return kind(State.UNREACHABLE, detail, passing=True, rejected=error.errno == errno.ECONNREFUSED)
