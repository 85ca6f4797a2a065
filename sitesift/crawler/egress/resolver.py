"""Host names to addresses, by the system's resolver or by the name servers that the user chose."""

import asyncio
import re
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import dns.asyncbackend
import dns.asyncresolver
import dns.exception
import dns.message
import dns.name
import dns.nameserver
import dns.resolver

from sitesift.crawler.egress.addresses import Address
from sitesift.crawler.egress.network import DialError, our_fault
from sitesift.crawler.shortage import shortage_in
from sitesift.errors import SitesiftError
from sitesift.records import State

_CACHE_SECONDS = 60
_CACHE_SIZE = 4096
_IPV6_GRACE_SECONDS = 0.05
# getaddrinfo cannot be interrupted, and dead names would fill asyncio's small pool. These start on demand.
_THREADS = ThreadPoolExecutor(1024, thread_name_prefix="resolver")


class Resolver:
    def __init__(self, servers: Sequence[str], timeout: float) -> None:
        self._servers = [_parse_server(server) for server in servers]
        self.is_chosen = bool(servers)
        # The path of an https URL is often the key to an account.
        names = ", ".join(re.split("[/?#]", server.split("://", 1)[-1])[0] for server in servers)
        self.name = f"the resolver {names}" if servers else "the system's resolver"
        self._timeout = timeout
        self._client = dns.asyncresolver.Resolver(configure=False)
        self._client.nameservers = self._servers
        self._client.timeout = min(2, timeout / max(1, len(servers)))
        self._client.lifetime = timeout
        self._cache: dict[str, tuple[float, asyncio.Task[list[Address]]]] = {}

    async def resolve(self, host: str) -> list[Address]:
        """At least one address. Raises DialError."""
        expiry, lookup = self._cache.get(host, (0, None))
        if lookup is None or expiry < time.monotonic():
            lookup = asyncio.create_task(self.look_up(host))
            lookup.add_done_callback(lambda done: self._forget_failure(host, done))
            self._cache[host] = (time.monotonic() + _CACHE_SECONDS, lookup)
            if len(self._cache) > _CACHE_SIZE:
                del self._cache[next(iter(self._cache))]
        # Other visits may be waiting for the same answer.
        return await asyncio.shield(lookup)

    def forget(self) -> None:
        self._cache.clear()

    async def knows_the_root(self) -> bool:
        """Every resolver that is in touch with the world's DNS does."""
        with suppress(OSError, dns.exception.DNSException):
            client = self._client if self._servers else dns.asyncresolver.Resolver()
            return bool(await client.resolve(dns.name.root, "NS", lifetime=self._timeout))
        return False

    async def check(self) -> None:
        if self._servers and not any(await asyncio.gather(*map(self._answers, self._servers))):
            raise SitesiftError(f"{self.name} does not answer; check --resolver")

    async def _answers(self, server: dns.nameserver.Nameserver) -> bool:
        question, backend = dns.message.make_query(".", "NS"), dns.asyncbackend.get_backend("asyncio")
        for _ in range(2):
            # Each transport has errors of its own, and dnspython passes them on.
            with suppress(Exception):
                await server.async_query(question, self._timeout / 2, None, 0, False, backend)
                return True
        return False

    def _forget_failure(self, host: str, lookup: asyncio.Task[list[Address]]) -> None:
        if lookup.cancelled() or lookup.exception():
            self._cache.pop(host, None)

    async def look_up(self, host: str) -> list[Address]:
        """Like `resolve`, but past our cache."""
        if host.endswith(".invalid"):  # RFC 6761
            raise DialError(State.DNS_ERROR, f"{host} has no address in DNS")
        try:
            async with asyncio.timeout(self._timeout):
                found = await (self._ask_servers(host) if self._servers else _ask_system(host))
        except TimeoutError, dns.exception.Timeout:
            raise DialError(State.DNS_ERROR, f"looking up {host} timed out", passing=True) from None
        except (OSError, dns.resolver.NoNameservers) as error:
            raise _failure(host, error) from None
        except ValueError, dns.exception.DNSException:
            raise DialError(State.DNS_ERROR, f"{host} is not a valid DNS name") from None
        if not found:
            raise DialError(State.DNS_ERROR, f"{host} has no address in DNS")
        return [ip_address(address) for address in dict.fromkeys(found)]

    async def _ask_servers(self, host: str) -> list[str]:
        ipv6 = asyncio.create_task(self._query(host, "AAAA"))
        try:
            if not (found := await self._query(host, "A")):
                return await ipv6
            # Some name servers fail or ignore AAAA questions.
            with suppress(TimeoutError, dns.exception.DNSException):
                found += await asyncio.wait_for(ipv6, _IPV6_GRACE_SECONDS)
            return found
        finally:
            ipv6.cancel()
            await asyncio.gather(ipv6, return_exceptions=True)

    async def _query(self, host: str, kind: str) -> list[str]:
        try:
            return [record.address for record in await self._client.resolve(dns.name.from_text(host), kind)]
        except dns.resolver.NXDOMAIN, dns.resolver.NoAnswer:
            return []


def _failure(host: str, error: OSError | dns.resolver.NoNameservers) -> DialError:
    """dnspython's own message would quote the server's whole URL."""
    cause = error if isinstance(error, OSError) else error.kwargs["errors"][-1][3]
    if lack := shortage_in(cause):
        return our_fault(lack)
    words = re.sub(r"https://\S+", "the name server", str(cause))
    return DialError(State.DNS_ERROR, f"looking up {host} failed: {words}", passing=True)


async def _ask_system(host: str) -> list[str]:
    loop = asyncio.get_running_loop()
    try:
        found = await loop.run_in_executor(_THREADS, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno in (socket.EAI_AGAIN, socket.EAI_FAIL, socket.EAI_MEMORY):
            raise
        return []
    return [str(address[0]) for *_, address in found]


def _parse_server(text: str) -> dns.nameserver.Nameserver:
    with suppress(ValueError):
        return dns.nameserver.Do53Nameserver(str(ip_address(text)))
    with suppress(ValueError):
        parts = urlsplit(text if "://" in text else f"//{text}")
        if parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            if parts.scheme == "https":
                return dns.nameserver.DoHNameserver(text)
            if not parts.scheme and not parts.path:
                return dns.nameserver.Do53Nameserver(str(ip_address(parts.hostname)), parts.port or 53)
    shown = "a value" if re.search("@|://", text) else repr(text)
    raise SitesiftError(
        f"bad setting resolver: {shown} is not IP, IP:PORT, [IPv6]:PORT"
        " or an https:// URL without credentials"
    )
