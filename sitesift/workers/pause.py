"""A crawler's wait for a fault at our end to clear. Between waits, a few visits find out whether it has."""

import logging
from math import inf
from time import monotonic

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 10
REMINDER_SECONDS = 600


class Pause:
    def __init__(self) -> None:
        self.cause: str | None = None
        self._until = self._said_at = -inf

    @property
    def holds(self) -> bool:
        return monotonic() < self._until

    def begin(self, cause: str) -> None:
        now = monotonic()
        if not self.cause or now - self._said_at > REMINDER_SECONDS:
            logger.warning("paused: %s. No site is blamed; trying again every %d s", cause, PAUSE_SECONDS)
            self._said_at = now
        self.cause, self._until = cause, now + PAUSE_SECONDS

    def end(self, quiet_for: float = 0) -> None:
        """Visits that were open when it began prove nothing."""
        if self.cause and monotonic() >= self._until + quiet_for:
            self.cause = None
            logger.warning("going on after the pause")
