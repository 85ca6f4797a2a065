"""sitesift scan"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options, ordering
from sitesift.cli.export import say_what_waits
from sitesift.cli.output import print_rows, say, summary
from sitesift.cli.reading import accounted, prompt_if_typed, say_what_archives_get
from sitesift.crawler.capture.fonts import warn_of_missing_fonts
from sitesift.errors import SitesiftError

if TYPE_CHECKING:
    from sitesift.db.enqueue import Order
    from sitesift.settings import Settings

TABLE_COLUMNS = ("url", "state", "label", "confidence", "flags", "reason")
FLAGS = {"needs_review": "review", "tampered": "tampered", "cloaked": "cloaked"}


@click.command()
@ordering.sources
@options.output_format
@options.visiting
def scan(sources: Sequence[str], style: str, **flags: Any) -> None:
    """Visit and label sites, and print one row for each.

    A SOURCE is a URL, a list file (text, CSV, xlsx, hosts, Adblock), - for standard input, a WARC, or saved
    HTML (a file or a folder). Run again, the scan resumes and prints all the rows. With a broker, it waits
    for the cluster's workers.
    """
    order = ordering.take_order(flags)
    options.if_interrupted("Nothing is lost: run the same command to go on.")
    settings = options.visiting_settings(**flags)
    if settings.broker_url:
        _leave_to_the_workers([name for name, value in flags.items() if value not in (None, ())], settings)
    prompt_if_typed(sources)
    run_scan(sources, settings, order, style)


def _leave_to_the_workers(flags: Sequence[str], settings: Settings) -> None:
    """To visit without a proxy or robots.txt that was asked for cannot be undone, so that is refused."""
    for name in flags:
        message = f"in a cluster, --{name.replace('_', '-')} is a flag of `sitesift worker`, not of the scan"
        if name in ("proxy", "robots") and getattr(settings, name):
            raise SitesiftError(message)
        say(f"Note: {message}")


def run_scan(sources: Sequence[str], settings: Settings, order: Order, style: str) -> None:
    from sitesift.cli.progress import following
    from sitesift.db.engine import open_database
    from sitesift.db.results import ROW_FIELDS
    from sitesift.records import Outcome
    from sitesift.workers.following import follow_up
    from sitesift.workers.scan import Scan

    started = time.monotonic()
    engine = open_database(settings, waits_for_room=True)
    job = Scan(engine, settings, order)
    outcomes: Counter[str] = Counter()
    for receipt in accounted(job.queue(sources)):
        entry = receipt.entry
        outcomes["known from before" if receipt.site_id and entry.reason else entry.outcome] += 1
        if entry.outcome is Outcome.REJECTED:
            say(f"{receipt.source}, line {entry.line}: rejected {entry.input[:100]!r}: {entry.reason}")
    if not job.pages:
        raise SitesiftError(f"nothing to scan: {summary(outcomes) or 'the input is empty'}")
    say(f"Input: {summary(outcomes)}")
    warn_of_missing_fonts()
    say_what_archives_get(order, any(archive for _, archive in job.pages))
    listed = len(job.pages)
    with closing(job.work()) as countdown, following("pages") as progress:
        for left in countdown:
            progress("Scanning", len(job.pages) - left, len(job.pages))
    if order.discover:
        say(f"Discovered: {len(job.pages) - listed:,}; links: {summary(job.links) or 'none to follow'}")
    follow_up(engine)

    results: Counter[str] = Counter()
    flagged: Counter[str] = Counter()

    def rows() -> Iterator[Sequence[Any]]:
        for row in job.rows():
            results[row["label"] or row["state"]] += 1
            flagged.update(name for field, name in FLAGS.items() if row[field])
            yield _table_row(row) if style == "table" else list(row.values())

    print_rows(style, TABLE_COLUMNS if style == "table" else list(ROW_FIELDS), rows(), notes=("reason",))
    flag_counts = f"; flags: {summary(flagged)}" if flagged else ""
    say_what_waits(engine)
    say(f"Done in {time.monotonic() - started:.1f} s: {summary(results)}{flag_counts}")


def _table_row(row: dict[str, Any]) -> Sequence[Any]:
    confidence = f"{row['confidence']:.2f}" if row["label"] else None
    flags = ", ".join(name for field, name in FLAGS.items() if row[field])
    return row["url"], row["state"], row["label"], confidence, flags, next(iter(row["reasons"]), None)
