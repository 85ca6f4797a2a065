"""Every format of `sitesift export`. An entry here gives it a command and a URL."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sitesift.db.results import FIELDS
from sitesift.exports import misp
from sitesift.exports.export import Export, Reach
from sitesift.rows import csv_lines, jsonl_lines

TEXT = "text/plain; charset=utf-8"
# BIND refuses a whole zone if one name, with the zone's own added, is over 253 characters.
MAX_ZONE_NAME = 63
RPZ_HEAD = """$TTL 300
@ SOA localhost. hostmaster.localhost. {serial} 3600 600 604800 300
@ NS localhost.
"""


@dataclass(frozen=True)
class Format:
    name: str
    about: str
    suffix: str
    body: Callable[[Export], Iterable[str]]
    head: Callable[[Export], str] = lambda _: ""
    """Only this part may hold the time, since the ETag leaves it out."""
    media_type: str = TEXT
    is_blocklist: bool = True
    """It holds `Export.entries`, and not `Export.rows`."""

    def write(self, export: Export) -> Iterator[str]:
        """Nothing comes out before the export is known to work."""
        body = iter(self.body(export))
        first = next(body, "")
        yield self.head(export) + first
        yield from body


def _blocklist(
    name: str,
    about: str,
    suffix: str,
    host: str | None = None,
    *,
    alone: str | None = None,
    url: Callable[[str], str] | None = None,
    comment: str | None = "#",
    head: str = "",
    max_length: int = Reach().max_length,
) -> Format:
    """`host` is a host's line. If that also blocks the names below it, `alone` is one that does not."""
    reach = Reach(host is not None, url is not None, alone is not None, max_length)

    def body(export: Export) -> Iterator[str]:
        for entry in export.entries(reach):
            line = url if entry.is_url else str(alone if entry.alone else host).format
            assert line
            yield line(entry.name) + "\n"

    def heading(export: Export) -> str:
        title = f"{comment} sitesift blocklist: {', '.join(export.labels)}\n" if comment else ""
        return title + head.format(serial=int(export.made_at.timestamp()))

    return Format(name, about, suffix, body, heading)


def _adguard_url(url: str) -> str:
    return f"||{url.partition('://')[2]}|$match-case"


def _squid_url(url: str) -> str:
    return "^https?://" + re.sub(r"[.+?()[]", r"\\\g<0>", url.partition("://")[2]) + "$"


FORMATS = {
    each.name: each
    for each in (
        _blocklist("domains", "One name a line.", "txt", "{}", comment=None),
        _blocklist("hosts", "A hosts file, which Pi-hole also reads.", "txt", "0.0.0.0 {}"),
        _blocklist(
            "adguard",
            "AdGuard rules, with URLs on shared hosts.",
            "txt",
            "||{}^",
            alone="://{}^",
            url=_adguard_url,
            comment="!",
        ),
        _blocklist(
            "rpz",
            "A response policy zone, for BIND and others.",
            "zone",
            "{} CNAME .",
            comment=";",
            head=RPZ_HEAD,
            max_length=Reach().max_length - MAX_ZONE_NAME - 1,
        ),
        _blocklist(
            "dnsmasq", "A conf-file for dnsmasq.", "conf", "address=/{}/", alone="host-record={},0.0.0.0,::"
        ),
        _blocklist(
            "unbound",
            "A file for Unbound to include.",
            "conf",
            'local-zone: "{}." always_nxdomain',
            alone='local-data: "{}. A 0.0.0.0"',
            head="server:\n",
        ),
        _blocklist("squid", "Names for a dstdomain ACL of Squid.", "acl", "{}"),
        _blocklist("squid-urls", "URLs on shared hosts, for a url_regex ACL.", "acl", url=_squid_url),
        Format(
            "csv",
            "Every result, safe to open in a spreadsheet.",
            "csv",
            lambda export: csv_lines(list(FIELDS), export.rows()),
            media_type="text/csv; charset=utf-8",
            is_blocklist=False,
        ),
        Format(
            "jsonl",
            "Every result, as JSON lines.",
            "jsonl",
            lambda export: jsonl_lines(list(FIELDS), export.rows()),
            media_type="application/x-ndjson",
            is_blocklist=False,
        ),
        Format("misp", "What the blocklists hold, as a MISP event.", "json", misp.body, misp.head, misp.TYPE),
    )
}
