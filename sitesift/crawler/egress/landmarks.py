"""Sites that have answered lately. If they fall silent together, the fault is at our end."""

from collections.abc import Iterable
from ipaddress import ip_address
from typing import NamedTuple, Self

from sitesift.crawler.egress.addresses import Address, is_allowed, known_addresses
from sitesift.crawler.urls import host_of, port_of

MAX_LANDMARKS = 8
"""Public ones, and as many local ones."""


def is_local(address: Address) -> bool:
    return not is_allowed(address, ())


class Landmark(NamedTuple):
    host: str
    address: Address
    port: int

    @classmethod
    def of(cls, url: str, ip: str) -> Self:
        return cls(host_of(url), ip_address(ip), port_of(url))


class Landmarks:
    """One for each address, the latest first."""

    def __init__(self) -> None:
        self._marks: list[Landmark] = []

    def add(self, newer: Iterable[Landmark] = (), older: Iterable[Landmark] = ()) -> None:
        marks: dict[Address, Landmark] = {}
        for mark in (*newer, *self._marks, *older):
            marks.setdefault(mark.address, mark)
        self._marks = list(marks.values())
        self._marks = self.within(local=False) + self.within(local=True)

    def within(self, *, local: bool) -> list[Landmark]:
        return [mark for mark in self._marks if is_local(mark.address) == local][:MAX_LANDMARKS]

    def named(self) -> list[Landmark]:
        """Those that were found through DNS."""
        return [mark for mark in self._marks if not known_addresses(mark.host)]

    def host_at(self, address: Address) -> str | None:
        return next((mark.host for mark in self._marks if mark.address == address), None)
