"""A run of failures that may be an outage, or may be a list of dead sites. It decides how long we wait."""

from math import ceil, inf
from time import monotonic

from sitesift.crawler.egress.probes import Fault

# So few failures are chance.
FEW = 2
SECONDS_PER_HOST = 15
SECONDS_PER_LANDMARK = 600
FORGET_SECONDS = 300


class Doubt:
    def __init__(self) -> None:
        self.hosts: set[str] = set()
        self.since = self.cleared_at = self.outage_ended_at = self._seen_at = -inf
        self._paused = False

    def add(self, host: str) -> None:
        now = monotonic()
        if not self.hosts or now - self._seen_at > FORGET_SECONDS:
            self.hosts, self.since = set(), now
        self.hosts.add(host)
        self._seen_at = now

    def clear(self) -> None:
        self.hosts, self.cleared_at = set(), monotonic()
        if self._paused:
            self._paused, self.outage_ended_at = False, self.cleared_at

    def reason_to_wait(self, fault: Fault) -> str | None:
        """A long list brings new hosts faster than their seconds pass, so it waits out any outage."""
        count = len(self.hosts | {mark.host for mark in fault.silent})
        patience = SECONDS_PER_HOST * (count - FEW) + SECONDS_PER_LANDMARK * max(len(fault.silent) - FEW, 0)
        left = self.since + patience - monotonic()
        if not fault.certain and left <= 0:
            return None
        self._paused = True
        if fault.certain:
            return fault.cause
        minutes = ceil(left / 60)
        return f"{fault.cause}; if that lasts {minutes:,} min more, the hosts that were tried count as failed"
