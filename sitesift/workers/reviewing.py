"""A person's answer in the console: a label for one site, or for it and its mirrors."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, Engine

from sitesift.crawler.urls import host_of
from sitesift.db import mirrors
from sitesift.db.browsing import NEWEST
from sitesift.db.cards import Card
from sitesift.db.clauses import AnyRow
from sitesift.db.dossier import Dossier
from sitesift.db.sites import find_sites
from sitesift.db.transactions import transact
from sitesift.db.undoing import MAX_LABELS, last_act
from sitesift.exports.names import is_same_site
from sitesift.exports.rules import rule_on
from sitesift.hosts import is_official
from sitesift.records import Label, Origin
from sitesift.workers.labelling import Fate, Labeller, Wish

SOURCE = "console"


@dataclass(frozen=True)
class Answered:
    act: str | None
    """What undoes it, if it changed anything."""
    spared: int
    """Mirrors that need a look of their own."""
    more: bool
    """The group has more sites than one act can label."""


def answer(engine: Engine, dossier: Dossier, label: Label | None, *, whole_group: bool) -> Answered:
    urls, spared, card = [dossier.site.url], 0, dossier.card
    if whole_group and label and card and card.mirror_group:
        with engine.connect() as connection:
            for mirror, is_held in _others(connection, card, label):
                if is_held or _needs_own_look(mirror, card):
                    spared += 1
                    continue
                urls.append(mirror.url)
                if len(urls) > MAX_LABELS:
                    break
    wishes = [Wish(line, url, url=url, label=label) for line, url in enumerate(urls[:MAX_LABELS], 1)]
    done = Labeller(engine, Origin.PERSON, SOURCE, queue=False).grant(wishes)
    changed = [wish.url for wish in done if wish.outcome in (Fate.LABELLED, Fate.CHANGED, Fate.REMOVED)]
    act = transact(engine, lambda c: last_act(c, list(find_sites(c, changed).values())))
    return Answered(act, spared, len(urls) > MAX_LABELS)


def _others(connection: Connection, card: Card, label: Label) -> Iterator[tuple[AnyRow, bool]]:
    """Those to which no person has given this label yet, and whether the export rules hold each back."""
    before = NEWEST
    while batch := mirrors.members(connection, card.mirror_group, before, MAX_LABELS):
        before = batch[-1].capture_id
        others = [m for m in batch if m.url != card.url and (m.label, m.origin) != (label, Origin.PERSON)]
        # Not `verdicts.held`, which a doubtful verdict lacks since it is in review already.
        rulings = rule_on(connection, [mirror.site_id for mirror in others])
        held = {ruling.claim.page.site_id for ruling in rulings if ruling.for_review}
        yield from ((mirror, mirror.site_id in held) for mirror in others)


def _needs_own_look(mirror: AnyRow, card: Card) -> bool:
    """A hacked site that redirects to a casino looks just like it, and a person's label would block it."""
    redirects = not is_same_site(mirror.host, host_of(mirror.final_url))
    judged_apart = mirror.origin == Origin.PERSON and (mirror.label, mirror.origin) != (
        card.label,
        card.origin,
    )
    return redirects or judged_apart or is_official(mirror.host)
