"""A run of failures that may be an outage, or may be a list of dead sites. It decides how long we wait."""

import logging
from math import ceil, inf
from time import monotonic

from sitesift.crawler.egress.probes import FEW, Fault

logger = logging.getLogger(__name__)

BASE_SECONDS, SECONDS_PER_PAGE = 60, 1
FORGET_SECONDS = 300


class Doubt:
    def __init__(self) -> None:
        self.cleared_at = self.outage_ended_at = self._since = self._seen_at = -inf
        self._paused = self._warned = False

    def clear(self) -> None:
        self._seen_at, self.cleared_at = -inf, monotonic()
        if self._paused:
            self._paused, self.outage_ended_at = False, self.cleared_at

    def reason_to_wait(self, fault: Fault, pages: int) -> str | None:
        """The more pages are queued, the more is at stake, and the less likely it is that all are dead."""
        now = monotonic()
        if now - self._seen_at > FORGET_SECONDS:
            self._since, self._warned = now, False
        self._seen_at = now
        if fault.certain:
            self._paused = True
            return fault.cause
        left = self._since + BASE_SECONDS + SECONDS_PER_PAGE * pages - now
        if left > 0 and pages > fault.chance:
            self._paused = True
            return f"{fault.cause}; if that lasts {ceil(left / 60):,} min more, the hosts count as failed"
        if pages > FEW and not self._warned:
            logger.warning("%s. If the fault is at your end, mend it and scan again", fault.cause)
            self._warned = True
        return None
