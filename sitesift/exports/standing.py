"""Says why one site is in the blocklists, or is not."""

from typing import NamedTuple

from sqlalchemy import Connection

from sitesift.exports.rules import Ruling, rule_on


class Standing(NamedTuple):
    subject: str
    listed: bool
    why: str


def standing_of(connection: Connection, site_id: int) -> list[Standing]:
    """That of the URL, then that of its redirect's destination. None if nothing about it is flagged."""
    return [_explain(ruling) for ruling in rule_on(connection, [site_id])]


def _explain(ruling: Ruling) -> Standing:
    claim, cause = ruling.claim, ruling.cause
    if cause is None:
        how = "was labelled" if claim.confirmed else "is confidently"
        return Standing(" and ".join(ruling.hosts), True, f"its front page {how} {claim.page.label}")
    if ruling.lists_url:
        return Standing(claim.url, True, f"{cause.sentence}, so only the URL is listed, in formats that can")
    return Standing(claim.host or claim.url, False, cause.sentence)
