"""sitesift queue"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options, ordering
from sitesift.cli.output import print_all_rows, print_rows, say, summary
from sitesift.cli.reading import accounted, prompt_if_typed, say_what_archives_get
from sitesift.crawler.capture.fonts import warn_of_missing_fonts

if TYPE_CHECKING:
    from sitesift.settings import Settings

COLUMNS = ("line", "input", "outcome", "url", "reason", "source")


@click.command()
@ordering.sources
@click.option("--dry-run", is_flag=True, help="Show what would become of each line, and queue nothing.")
@options.output_format
@options.allow_address
def queue(sources: Sequence[str], dry_run: bool, style: str, **flags: Any) -> None:
    """Add sites to the queue, for `sitesift worker` to scan.

    jsonl and csv give the outcome of every line; so does the table in a dry run, and otherwise it shows
    the rejected lines. Archives are captured here and now, since no worker can read their files.
    """
    from sitesift.cli.progress import show_progress
    from sitesift.db.engine import open_database
    from sitesift.records import Outcome
    from sitesift.workers.intake import Intake
    from sitesift.workers.scan import capture_archives

    order = ordering.take_order(flags, dry_run=dry_run)
    settings = options.current_settings(**flags)
    if dry_run:
        settings = _without_new_database(settings)
    else:
        options.if_interrupted("What was queued is kept: run the same command to add the rest.")
    prompt_if_typed(sources)
    engine = open_database(settings)
    intake = Intake(engine, order, settings, waits=False)
    outcomes: Counter[str] = Counter()

    def rows() -> Iterator[Sequence[Any]]:
        for receipt in accounted(intake.read(sources), dry_run=dry_run):
            entry = receipt.entry
            outcomes[entry.outcome] += 1
            if dry_run or style != "table" or entry.outcome is Outcome.REJECTED:
                yield entry.line, entry.input, entry.outcome, entry.url, entry.reason, receipt.source

    try:
        (print_rows if dry_run else print_all_rows)(style, COLUMNS, rows(), notes=("reason",))
    finally:
        if outcomes:
            say(f"{'Dry run' if dry_run else 'Input'}: {summary(outcomes)}")
    if not outcomes:
        say("Nothing was queued: the input is empty")
    say_what_archives_get(order, bool(intake.archives))
    if intake.archives and not dry_run:
        warn_of_missing_fonts()
        show_progress(
            "Capturing",
            outcomes[Outcome.QUEUED] + outcomes[Outcome.DUPLICATE],
            capture_archives(engine, settings, intake),
        )


def _without_new_database(settings: Settings) -> Settings:
    """Where there is no SQLite file yet, an empty one that lasts for this command gives the same outcomes."""
    from sitesift.db.engine import is_yet_to_be_made

    if not is_yet_to_be_made(settings):
        return settings
    scratch = click.get_current_context().with_resource(TemporaryDirectory(prefix="sitesift-"))
    return settings.model_copy(update={"home": Path(scratch), "database_url": None})
