"""What the history of a URL comes to, as far as a blocklist cares."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, Executable, case, exists, select, union

from sitesift.db.bulk import among
from sitesift.db.clauses import CURRENT_LABEL, AnyRow
from sitesift.db.overruling import model_said
from sitesift.db.tables import UNPROVEN, VISIT, captures, labels, sites, verdicts
from sitesift.records import Label, State

DEAD_AFTER_FAILURES = 3
DEAD_AFTER = timedelta(days=7)
# These say that we were kept out or broke down, and nothing of whether the site lives.
NO_SIGN_OF_DEATH = {State.BLOCKED, State.CHALLENGE, State.REFUSED, State.CRASHED}
KEPT_OUT_STATUSES = {401, 403, 407, 429, 451}
STREAMED_ROWS = 5000


class KnownPage(NamedTuple):
    """Its last good visit speaks for a URL, however many failures came after it."""

    site_id: int
    url: str
    host: str
    label: str | None
    """The real label if there is one, and otherwise the model's."""
    confirmed: bool
    dead: bool
    final_url: str
    model_label: str | None = None
    doubtful: bool = False
    """The model was unsure, and nobody has labelled the page since."""
    held: bool = False
    """The export rules sent it to review, and nobody has labelled it since."""
    tampered: bool = False
    was_normal: bool = False
    hops: Sequence[str] = ()
    """The addresses on the way, if it led elsewhere. The last may be a dead end."""


def suspects(connection: Connection) -> Iterator[int]:
    """The sites that have ever been flagged or tampered with."""
    judged = select(verdicts.c.site_id).where((verdicts.c.label != Label.NORMAL) | verdicts.c.tampered)
    given = select(labels.c.site_id).where(CURRENT_LABEL, labels.c.label != Label.NORMAL)
    return (site_id for (site_id,) in _stream(connection, union(judged, given).order_by("site_id")))


def normal_subdomains(connection: Connection) -> Iterator[str]:
    """The hosts of three labels or more that have ever had a normal page, with repeats."""
    hosts = select(sites.c.host).where(sites.c.host.like("%.%.%"))
    for table in (verdicts, labels):
        normal = hosts.join(table, table.c.site_id == sites.c.id).where(table.c.label == Label.NORMAL)
        yield from (host for (host,) in _stream(connection, normal))


def witnesses(connection: Connection, hosts: Collection[str]) -> Sequence[int]:
    """The sites that can speak for these hosts: front pages, hacked pages and those labelled normal."""
    hacked = exists().where(
        captures.c.site_id == sites.c.id, verdicts.c.capture_id == captures.c.id, verdicts.c.tampered
    )
    vouched = exists().where(labels.c.site_id == sites.c.id, CURRENT_LABEL, labels.c.label == Label.NORMAL)
    at_the_root = sites.c.url.not_like("%://%/_%") | sites.c.url.like("%/?%")
    there = select(sites.c.id).where(among(connection, sites.c.host, list(hosts)))
    return connection.scalars(there.where(at_the_root | hacked | vouched)).all()


def known_pages(connection: Connection, site_ids: Collection[int]) -> list[KnownPage]:
    given = (labels.c.site_id == sites.c.id) & CURRENT_LABEL
    led_on = (captures.c.final_url != sites.c.url) | captures.c.dead_end.is_not(None)
    rows = (
        select(sites.c.id.label("site_id"), *sites.c["url", "host"])
        .add_columns(labels.c.label.label("given"), labels.c.labelled_at)
        .add_columns(VISIT.label("id"), *captures.c["archive", "scanned_at", "final_url", "status", "route"])
        .add_columns(case((led_on, captures.c.chain)).label("chain"))
        .add_columns(*verdicts.c["state", "label", "needs_review", "tampered", "overruled", "held"])
        .select_from(
            sites.outerjoin(labels, given)
            .outerjoin(captures, captures.c.site_id == sites.c.id)
            .outerjoin(verdicts, verdicts.c.capture_id == captures.c.id)
        )
        .where(among(connection, sites.c.id, list(site_ids)))
        .order_by(sites.c.id, VISIT, verdicts.c.id)
    )
    histories = groupby(_stream(connection, rows), attrgetter("site_id"))
    return [_sum_up(list(history)) for _, history in histories]


def _stream(connection: Connection, query: Executable) -> Iterable[AnyRow]:
    return connection.execute(query, execution_options={"yield_per": STREAMED_ROWS})


def _sum_up(history: Sequence[AnyRow]) -> KnownPage:
    site_id, url, host, given, labelled_at, *_ = history[0]
    # The last verdict on each capture. Those from archives come first, since any live visit outranks them.
    visits = sorted({row.id: row for row in history if row.state}.values(), key=lambda row: not row.archive)
    good = [row for row in visits if row.state == State.OK]
    since = visits[visits.index(good[-1]) + 1 :] if good else visits
    page = KnownPage(site_id, url, host, given, given is not None, _is_dead(since, labelled_at), url)
    if not good:
        return page
    last = good[-1]
    said = model_said(last)
    looked_at = given is not None and labelled_at >= last.scanned_at
    in_review = bool(said["needs_review"]) and not looked_at
    is_dismissed = given == last.label and not last.tampered
    return page._replace(
        label=given or said["label"],
        final_url=last.final_url,
        model_label=said["label"],
        doubtful=in_review and not last.held,
        held=in_review and bool(last.held),
        tampered=bool(said["tampered"]) and given in (None, Label.NORMAL) and not is_dismissed,
        was_normal=any(row.label == Label.NORMAL for row in good[:-1]),
        hops=[hop["url"] for hop in last.chain or ()],
    )


def _is_dead(failures: Sequence[AnyRow], labelled_at: datetime | None) -> bool:
    times = [
        row.scanned_at
        for row in failures
        if not (row.archive or row.state in NO_SIGN_OF_DEATH or row.status in KEPT_OUT_STATUSES)
        and row.route != UNPROVEN
        and (labelled_at is None or row.scanned_at > labelled_at)
    ]
    return len(times) >= DEAD_AFTER_FAILURES and times[-1] - times[0] >= DEAD_AFTER
