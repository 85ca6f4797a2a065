"""What a visit may connect to: the internet behind a guard, or an archive."""

import asyncio
from dataclasses import dataclass
from typing import Literal, Protocol

from sitesift.records import State


class DialError(Exception):
    """No connection was made.

    `passing` says that a later try may do better. `ours` says that the fault is at our end, so nothing was
    learned about the site. `rejected` says that the host itself turned the connection away.
    """

    def __init__(
        self, state: State, detail: str, *, passing: bool = False, ours: bool = False, rejected: bool = False
    ) -> None:
        super().__init__(detail)
        self.state = state
        self.passing = passing
        self.ours = ours
        self.rejected = rejected


class NoRoute(DialError):
    """The packets did not leave our own network."""


class Unusable(DialError):
    """Something that the user set does not work. Unless it has worked before, it is probably mistyped."""

    def __init__(self, setting: Literal["proxy", "login", "resolver"], cause: str) -> None:
        super().__init__(State.UNREACHABLE, cause, passing=True, ours=True)
        self.setting = setting


def our_fault(cause: str) -> DialError:
    return DialError(State.UNREACHABLE, cause, passing=True, ours=True)


@dataclass(frozen=True)
class Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    ip: str | None


class Network(Protocol):
    async def connect(self, host: str, port: int) -> Connection:
        """Raises DialError."""
