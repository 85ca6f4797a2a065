"""Sites that have answered lately. If they fall silent together, the fault is at our end."""

from collections.abc import Iterable, Sequence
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
        self.all: list[Landmark] = []
        self.named: list[Landmark] = []
        """Found through DNS. They are kept apart, so that a run of listed addresses cannot push them out."""

    def add(self, newer: Sequence[Landmark] = (), older: Sequence[Landmark] = ()) -> None:
        self.all = _latest((*newer, *self.all, *older))
        self.named = _latest(mark for mark in (*newer, *self.named, *older) if not known_addresses(mark.host))

    def host_at(self, address: Address) -> str | None:
        return next((mark.host for mark in self.all if mark.address == address), None)


def within(marks: Iterable[Landmark], *, local: bool) -> list[Landmark]:
    return [mark for mark in marks if is_local(mark.address) == local][:MAX_LANDMARKS]


def _latest(marks: Iterable[Landmark]) -> list[Landmark]:
    firsts: dict[Address, Landmark] = {}
    for mark in marks:
        firsts.setdefault(mark.address, mark)
    return within(firsts.values(), local=False) + within(firsts.values(), local=True)
