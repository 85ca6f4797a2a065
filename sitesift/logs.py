"""Messages on standard error. They quote pages and lists, so control characters are spelled out."""

import logging
import os
import re
import sys

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The escapes are JSON's, so that this is also safe to apply to a line of JSON."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def fresh_line() -> str:
    """Wipes the progress bar, which any process's message may meet. It is drawn again below the message."""
    return "\r\x1b[K" if can_redraw() else ""


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        traceback = self.formatException(record.exc_info).split("\n") if record.exc_info else []
        lines = [f"sitesift: {record.getMessage()}", *(f"  {line}" for line in traceback)]
        return fresh_line() + "\n".join(map(printable, lines))


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], force=True)
