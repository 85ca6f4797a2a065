"""Tests of our own DNS and network. They go only to the resolver, and to sites that were visited before."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sitesift.crawler.egress.addresses import Address
from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.landmarks import Landmark, Landmarks, is_local, within
from sitesift.crawler.egress.network import DialError, NoRoute

_NEXT_LANDMARK_SECONDS = 0.25
# So many sites may all be dead by chance: with a sign against that, such as a silent landmark, and with none.
FEW, MANY = 2, 100


@dataclass(frozen=True)
class Fault:
    cause: str
    certain: bool = False
    """If not, a list of dead sites would look the same."""
    chance: int = MANY
    """No pause is due while the queue is no longer than this."""
    addresses: Sequence[Address] = ()
    """If any, only the hosts at these are affected."""


Probe = Callable[[Internet, Landmarks], Awaitable[Fault | None]]


async def resolver_fails(internet: Internet, landmarks: Landmarks) -> Fault | None:
    """Public landmarks prove nothing here: a resolver that is cut off still has them in its cache."""
    try:
        await internet.resolver.look_up(_unused_name())
    except DialError as error:
        local = within(landmarks.named, local=True)
        if error.passing and not await _any(partial(_resolves, internet), local):
            # A machine on which no name has ever resolved may be meant to have no DNS.
            cause = f"{internet.resolver.name} fails or does not answer"
            if internet.resolver.is_chosen:
                return Fault(f"{cause}; check --resolver", certain=True)
            return Fault(cause, certain=bool(landmarks.named))
    return None


async def resolver_denies_all(internet: Internet, landmarks: Landmarks) -> Fault | None:
    named = landmarks.named
    if await _any(partial(_resolves, internet), named) or await internet.resolver.knows_the_root():
        return None
    return Fault(f"{internet.resolver.name} says that no name exists", chance=_chance(named))


async def resolver_has_one_answer(internet: Internet, landmarks: Landmarks) -> Fault | None:
    """As a captive portal's has. Some providers invent an address only for names that do not exist."""
    try:
        invented = await internet.resolver.look_up(_MISSING_NAME)
    except DialError:
        return None
    named = landmarks.named
    if await _any(partial(_resolves, internet, apart_from=invented), named):
        return None
    moved = [mark for mark in named if mark.address not in invented]
    if not moved and all(is_local(address) and internet.allows(address) for address in invented):
        return None  # A laboratory that sends every name to its own server.
    return Fault(
        f"{internet.resolver.name} gives {invented[0]} for every name", bool(moved), addresses=invented
    )


async def nothing_answers(internet: Internet, landmarks: Landmarks, *, local: bool) -> Fault | None:
    marks = [mark for mark in within(landmarks.all, local=local) if internet.allows(mark.address)]
    errors: list[DialError] = []

    async def answers(mark: Landmark) -> bool:
        try:
            (await internet.dial(mark.host, [mark.address], mark.port)).writer.close()
        except DialError as error:
            errors.append(error)
            return local and error.rejected
        return True

    if await _any(answers, marks):
        return None
    if ours := next((error for error in errors if error.ours), None):
        return Fault(str(ours), certain=True)
    if errors and all(isinstance(error, NoRoute) for error in errors):
        return Fault("there is no route to the network", certain=True)
    if internet.proxy:
        return Fault(f"no site answers through {internet.proxy.name}", chance=FEW - len(marks))
    return Fault("no site answers", chance=_chance(marks))


def _chance(silent: Sequence[Landmark]) -> int:
    return FEW - len(silent) if silent else MANY


def _unused_name() -> str:
    """No cache holds it, so a resolver has to ask its way to the answer."""
    return f"{secrets.token_hex(12)}.com"


# Always the same, so that an honest resolver answers from its cache and troubles nobody.
_MISSING_NAME = _unused_name()


async def _resolves(internet: Internet, mark: Landmark, apart_from: Sequence[Address] = ()) -> bool:
    with suppress(DialError):
        return set(await internet.resolver.look_up(mark.host)).isdisjoint(apart_from)
    return False


async def _any(test: Callable[[Landmark], Awaitable[bool]], marks: Sequence[Landmark]) -> bool:
    """While all is well, only the first is troubled."""

    async def in_turn(place: int, mark: Landmark) -> bool:
        await asyncio.sleep(place * _NEXT_LANDMARK_SECONDS)
        return await test(mark)

    tests = [asyncio.create_task(in_turn(*each)) for each in enumerate(marks)]
    try:
        for result in asyncio.as_completed(tests):
            if await result:
                return True
        return False
    finally:
        for task in tests:
            task.cancel()
