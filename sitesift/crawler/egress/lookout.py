"""Tells a site that is down from a fault of our own DNS, network or proxy, before a capture is believed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from math import inf
from time import monotonic
from typing import Protocol

from cachetools import TTLCache

from sitesift.crawler.egress import probes
from sitesift.crawler.egress.addresses import Address, canonical_host, known_addresses
from sitesift.crawler.egress.doubt import Doubt
from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.landmarks import Landmark, Landmarks, is_local
from sitesift.crawler.egress.network import Unusable, our_fault
from sitesift.crawler.egress.probes import Fault, Probe
from sitesift.crawler.egress.trip import Trip
from sitesift.crawler.urls import host_of, is_local_name, site_of
from sitesift.records import Capture, State

# For other visits to show, by their own luck, whether a failure stands alone.
GATHER_SECONDS = 1
REFRESH_SECONDS = 10
TRUST_SECONDS = 60
# A page that took longer may have waited in vain for its parts.
SLOW_SECONDS = 15
NAMES = (probes.resolver_fails, probes.resolver_denies_all, probes.resolver_has_one_answer)
CONNECTIONS = {local: partial(probes.nothing_answers, local=local) for local in (False, True)}


class Records(Protocol):
    def latest_answers(self) -> Sequence[tuple[str, str]]:
        """The URL and the IP address of the latest good visits, those of earlier runs included."""

    def pages_to_visit(self) -> int: ...


class Lookout:
    def __init__(self, internet: Internet, records: Records, threads: Executor | None = None) -> None:
        """`records` blocks, so it is asked in one of the `threads`."""
        self._internet, self._records, self._threads = internet, records, threads
        self._landmarks, self._recalled_at = Landmarks(), -inf
        self._has_arrived = False
        # Whether an address may be one that the resolver gives for every name.
        self._suspect = TTLCache[Address, bool](1024, TRUST_SECONDS)
        self._doubts = defaultdict[Probe, Doubt](Doubt)
        self._findings: dict[Probe, tuple[float, Fault | None]] = {}
        self._probing = defaultdict[Probe, asyncio.Lock](asyncio.Lock)

    def trip(self) -> Trip:
        return Trip(self._internet, self._on_arrival)

    async def review(self, trip: Trip, capture: Capture) -> Capture:
        """Raises DialError if the visit is to be made again. It has no words if the fault is over."""
        failed, ended = capture.state is not State.OK, monotonic()
        url = capture.chain[-1].url if failed and capture.chain else capture.final_url
        host = canonical_host(host_of(url))
        for probe in self._suspects(trip, host, capture):
            if fault := await self._examine(probe, host, trip.addresses.get(host), ended):
                self._internet.resolver.forget()
                pages = await self._ask(self._records.pages_to_visit)
                if cause := self._doubts[probe].reason_to_wait(fault, pages):
                    is_broken = fault.certain and probe is probes.resolver_fails
                    raise Unusable("resolver", cause) if is_broken else our_fault(cause)
                note = f"the fault may be at our end: {fault.cause}"
                return replace(capture, notes=(*capture.notes, note), unproven=failed)
            if trip.began < self._doubts[probe].outage_ended_at:
                self._internet.resolver.forget()
                raise our_fault("")
        if not (failed or known_addresses(host)):
            for probe in NAMES:
                self._doubts[probe].clear()
        return capture

    async def has_worked(self, fault: Unusable) -> bool:
        if fault.setting == "login":  # The database does not know which password was used.
            return self._has_arrived
        await self._recall()
        return bool(self._landmarks.named if fault.setting == "resolver" else self._landmarks.all)

    def _on_arrival(self, mark: Landmark) -> None:
        if (other := self._landmarks.host_at(mark.address)) and site_of(other) != site_of(mark.host):
            self._suspect.setdefault(mark.address, True)
        self._has_arrived = True
        self._landmarks.add([mark])
        self._doubts[CONNECTIONS[is_local(mark.address)]].clear()

    def _suspects(self, trip: Trip, host: str, capture: Capture) -> Iterator[Probe]:
        failure, address = trip.failures.get(host), trip.addresses.get(host)
        if address is None:
            if failure and failure.passing:
                yield probes.resolver_fails
            elif failure and not host.endswith(".invalid"):
                yield probes.resolver_denies_all
            return
        is_first = probes.resolver_has_one_answer not in self._findings
        is_odd = is_first or bool(failure and is_local(address))
        if not known_addresses(host) and self._suspect.get(address, is_odd):
            yield probes.resolver_has_one_answer
        if not self._internet.allows(address) or (failure and failure.rejected and is_local(address)):
            return
        is_direct = is_local(address) and not self._internet.proxy
        lacks_parts = monotonic() - trip.began > SLOW_SECONDS or any(
            f.passing for f in trip.failures.values()
        )
        if failure or (lacks_parts and not is_direct) or capture.state in (State.TIMEOUT, State.UNREACHABLE):
            yield CONNECTIONS[is_local(address)]

    async def _examine(self, probe: Probe, host: str, address: Address | None, ended: float) -> Fault | None:
        doubt = self._doubts[probe]
        if probe not in NAMES or not self._landmarks.named:
            await asyncio.sleep(GATHER_SECONDS)
        if probe not in NAMES and doubt.cleared_at > ended:
            return None
        if not (fault := await self._run(probe, ended)):
            doubt.clear()
        if probe is probes.resolver_has_one_answer and address:
            self._suspect[address] = fault is not None and address in fault.addresses
            return fault if self._suspect[address] else None
        if probe is probes.resolver_denies_all and is_local_name(host) and not self._landmarks.named:
            return None  # The world's DNS would say the same.
        return fault if probe in NAMES or doubt.cleared_at < ended else None

    async def _run(self, probe: Probe, after: float) -> Fault | None:
        """One run serves all the visits that had ended when it began."""
        async with self._probing[probe]:
            began, fault = self._findings.get(probe, (-inf, None))
            if began < after:
                if fault or self._recalled_at == -inf:
                    await self._recall()
                began, fault = monotonic(), await probe(self._internet, self._landmarks)
                self._findings[probe] = began, fault
            return fault

    async def _recall(self) -> None:
        if monotonic() - self._recalled_at > REFRESH_SECONDS:
            visits = await self._ask(self._records.latest_answers)
            self._landmarks.add(older=[Landmark.of(*visit) for visit in visits])
            self._recalled_at = monotonic()

    async def _ask[T](self, question: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, question)
