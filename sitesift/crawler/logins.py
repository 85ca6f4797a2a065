"""A site may put user:password@ in a redirect or a link. The browser may use it, and we do not keep it."""

from dataclasses import replace
from typing import Any

from sitesift.passwords import drop_logins
from sitesift.records import Capture, Document, Hop, Link


def without_logins(capture: Capture) -> Capture:
    document = capture.document
    return replace(
        _cleaned(capture),
        notes=tuple(map(drop_logins, capture.notes)),
        chain=tuple(map(_cleaned, capture.chain)),
        document=replace(
            _cleaned(document),
            links=tuple(map(_cleaned, document.links)),
            buried=tuple(map(_cleaned, document.buried)),
        ),
    )


def _cleaned[T: (Capture, Document, Hop, Link)](record: T) -> T:
    values = ((name, getattr(record, name)) for name in record.__match_args__)
    changes: dict[str, Any] = {
        name: drop_logins(value) for name, value in values if isinstance(value, str) and "@" in value
    }
    return replace(record, **changes) if changes else record
