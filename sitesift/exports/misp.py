"""One event in MISP's core format. Its UUIDs stay the same from one export to the next."""

from collections.abc import Iterator
from uuid import NAMESPACE_URL, UUID, uuid5

from sitesift.crawler.urls import site_of
from sitesift.db.results import first_scan
from sitesift.db.transactions import transact
from sitesift.exports.export import Export, Reach
from sitesift.rows import to_json

TYPE = "application/json"
LOW_THREAT, COMPLETE, OWN_ORGANISATION_ONLY, AS_THE_EVENT = "3", "2", "0", "5"


def head(export: Export) -> str:
    event = {
        "uuid": _event_id(export),
        "info": f"sitesift blocklist: {', '.join(export.labels)}",
        "date": export.made_at.date(),
        "timestamp": str(int(export.made_at.timestamp())),
        "published": False,
        "threat_level_id": LOW_THREAT,
        "analysis": COMPLETE,
        "distribution": OWN_ORGANISATION_ONLY,
    }
    return f'{{"Event": {to_json(event).removesuffix("}")}, "Attribute": ['


def body(export: Export) -> Iterator[str]:
    event_id = _event_id(export)
    for place, entry in enumerate(export.entries(Reach(urls=True))):
        attribute = {
            "uuid": str(uuid5(event_id, entry.name)),
            "type": "url" if entry.is_url else "domain" if site_of(entry.name) == entry.name else "hostname",
            "category": "Network activity",
            "value": entry.name,
            "to_ids": True,
            "distribution": AS_THE_EVENT,
            "Tag": [{"name": f'sitesift:label="{entry.label}"'}],
        }
        yield f"{',' if place else ''}\n{to_json(attribute)}"
    yield "\n]}}\n"


def _event_id(export: Export) -> UUID:
    return uuid5(NAMESPACE_URL, f"sitesift:{transact(export.engine, first_scan)}:{','.join(export.labels)}")
