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
        self._until = -inf
        self._said_at: dict[str, float] = {}

    @property
    def holds(self) -> bool:
        return monotonic() < self._until

    def begin(self, cause: str) -> None:
        now = monotonic()
        gist = cause.partition(";")[0]  # The rest may be a countdown.
        if now - self._said_at.get(gist, -inf) > REMINDER_SECONDS:
            logger.warning("paused: %s. No site is blamed; trying again every %d s", cause, PAUSE_SECONDS)
            self._said_at[gist] = now
        self.cause, self._until = cause, now + PAUSE_SECONDS

    def end(self, quiet_for: float = 0) -> None:
        """Visits that were open when it began prove nothing."""
        if self.cause and monotonic() >= self._until + quiet_for:
            self.cause, self._said_at = None, {}
            logger.warning("going on after the pause")
