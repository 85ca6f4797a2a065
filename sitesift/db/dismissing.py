"""A person's word that a page was not hacked. It is a label, so it has a history and can be undone."""

from typing import Any

from sqlalchemy import Connection, select

from sitesift.db.clauses import CURRENT_VERDICT
from sitesift.db.labels import Given, LabelRow, current_labels, store_labels
from sitesift.db.overruling import DISMISSAL
from sitesift.db.tables import captures, verdicts
from sitesift.db.transactions import lock
from sitesift.records import Label


def dismiss(connection: Connection, site_id: int) -> int:
    """Returns how many findings the page had. With none, nothing changes."""
    lock(connection, "enqueue")  # As everything does that stores labels.
    findings = connection.scalar(
        select(verdicts.c.findings).filter_by(site_id=site_id).where(CURRENT_VERDICT)
    )
    if findings:
        before = current_labels(connection, [site_id]).get(site_id)
        store_labels(
            connection, [Given(site_id, Label.NORMAL, before.site_group if before else None)], *DISMISSAL
        )
    return len(findings or ())


def dismissed_under(connection: Connection, given: LabelRow) -> list[dict[str, Any]]:
    """The findings that a new verdict is not to repeat while this label stands. Any other still counts."""
    if (given.origin, given.source) != DISMISSAL:
        return []
    rows = connection.execute(
        select(*verdicts.c["overruled", "label"])
        .join(captures)
        .where(captures.c.site_id == given.site_id, verdicts.c.origin.is_not(None), ~verdicts.c.tampered)
    )
    return [each for row in rows if row.label == Label.NORMAL for each in row.overruled["findings"]]
