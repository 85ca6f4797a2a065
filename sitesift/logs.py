"""Messages on standard error. They quote pages and lists, so control characters are spelled out."""

import json
import logging
import os
import re
import socket
import sys
from datetime import UTC, datetime

from sitesift.passwords import without_passwords

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The escapes are JSON's, so that this is also safe to apply to a line of JSON."""
    if text.isprintable():  # Three times as quick, and it is asked of every cell of an export.
        return text
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not is_structured()


def fresh_line() -> str:
    """Wipes the progress bar, which any process's message may meet. It is drawn again below the message."""
    return "\r\x1b[K" if can_redraw() else ""


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        traceback = self.formatException(record.exc_info).split("\n") if record.exc_info else []
        lines = [f"sitesift: {record.getMessage()}", *(f"  {line}" for line in traceback)]
        return fresh_line() + "\n".join(printable(without_passwords(line)) for line in lines)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "node": socket.gethostname(),
            "process": record.processName,
            "pid": record.process,
            "message": without_passwords(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = without_passwords(self.formatException(record.exc_info))
        return printable(json.dumps(entry, ensure_ascii=False))


def configure_logging(structured: bool = False) -> None:
    """Structured logs are JSON lines, and also have sitesift's events."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if structured else _TextFormatter())
    handler.addFilter(lambda record: record.levelno >= logging.WARNING or record.name.startswith("sitesift"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("sitesift").setLevel(logging.INFO if structured else logging.NOTSET)
    logging.captureWarnings(structured)


def is_structured() -> bool:
    return logging.getLogger("sitesift").level == logging.INFO


def log_event(name: str, **fields: object) -> None:
    if is_structured():
        logging.getLogger("sitesift").info(name, extra={"fields": fields})
