"""`--queue`, for the `classify` commands that find URLs in what they read."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options
from sitesift.cli.output import print_all_rows, print_rows, say, summary

if TYPE_CHECKING:
    from sitesift.crawler.urls import Address
    from sitesift.records import Entry
    from sitesift.settings import Settings
    from sitesift.workers.intake import Intake


type Find = tuple[Sequence[Any], Sequence[Address]]
"""A row to print, and the addresses in its item."""


def queue_options(default_list: str) -> options.Decorator:
    """Gives the command `queue` and `list_name`, and `allow_address` for its settings."""
    queue = click.option(
        "--queue", is_flag=True, help="Queue the URLs that are found, for `sitesift worker`."
    )
    name = click.option(
        "--list",
        "list_name",
        default=default_list,
        show_default=True,
        metavar="NAME",
        help="Name their list.",
    )

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        return queue(name(options.allow_address(command)))

    return decorate


def print_and_queue(
    style: str,
    columns: Sequence[str],
    finds: Iterable[Find],
    notes: Collection[str],
    settings: Settings,
    list_name: str | None,
) -> None:
    """Queues only if a list is named. Nothing but the URLs reaches the database."""
    if list_name is None:
        return print_rows(style, columns, (row for row, _ in finds), notes)
    from sitesift.crawler.mentions import entries_for
    from sitesift.db.engine import open_database
    from sitesift.db.enqueue import Order
    from sitesift.workers.intake import Intake

    intake = Intake(open_database(settings), Order(list_name), settings, waits=False)
    entries: list[Entry] = []

    def noted() -> Iterator[Sequence[Any]]:
        for number, (row, addresses) in enumerate(finds, 1):
            entries.extend(entries_for(number, addresses))
            yield row

    try:
        print_all_rows(style, columns, noted(), notes)
    finally:
        _queue(intake, list_name, entries)


def _queue(intake: Intake, list_name: str, entries: Sequence[Entry]) -> None:
    from sitesift.crawler.sources import Source
    from sitesift.records import Outcome

    outcomes: Counter[str] = Counter()
    for receipt in intake.take([Source(list_name, entries)]):
        outcomes[receipt.entry.outcome] += 1
        if receipt.entry.outcome is Outcome.REJECTED:
            say(f"A URL of item {receipt.entry.line:,} was not queued: {receipt.entry.reason}")
    say(f"URLs: {summary(outcomes)}" if outcomes else "Nothing was queued: no URL was found")
