"""One visit's way to the internet, and what it met there."""

from collections.abc import Callable
from time import monotonic

from sitesift.crawler.egress.addresses import Address
from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.landmarks import Landmark
from sitesift.crawler.egress.network import Connection, DialError


class Trip:
    def __init__(self, internet: Internet, on_arrival: Callable[[Landmark], None]) -> None:
        """`on_arrival` hears of the listed host alone, since a page chooses the others."""
        self.began = monotonic()
        self.addresses: dict[str, Address] = {}
        """For a host that was not reached, the first that it has."""
        self.failures: dict[str, DialError] = {}
        self._internet, self._on_arrival = internet, on_arrival
        self._arrived = False

    async def connect(self, host: str, port: int) -> Connection:
        try:
            addresses = await self._internet.addresses_of(host)
            self.addresses.setdefault(host, next(filter(self._internet.allows, addresses), addresses[0]))
            connection = await self._internet.dial(host, addresses, port)
        except DialError as failure:
            self.failures[host] = failure
            raise
        self.failures.pop(host, None)
        self.addresses[host] = next((a for a in addresses if str(a) == connection.ip), addresses[0])
        if not self._arrived:
            self._arrived = True
            self._on_arrival(Landmark(host, self.addresses[host], port))
        return connection
