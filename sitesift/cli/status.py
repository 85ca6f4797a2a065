"""sitesift status"""

import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, astuple, fields
from typing import TYPE_CHECKING

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from sitesift.db.overview import Overview


@click.command()
@click.option("--watch", is_flag=True, help="Show it again and again, until Ctrl-C.")
@click.option(
    "--interval",
    type=click.IntRange(1, 3600),
    default=2,
    show_default=True,
    metavar="SECONDS",
    help="How often --watch looks.",
)
@click.option("--full", is_flag=True, help="In jsonl or csv, one row with everything, as --watch prints.")
@options.output_format
def status(watch: bool, interval: int, full: bool, style: str) -> None:
    """Show how far the queue has come, who is working, and what failed."""
    from sitesift.cli.status_table import print_overview, watch_overviews
    from sitesift.db.overview import Overview
    from sitesift.db.status import ListStatus

    overviews = _overviews(options.current_database(), interval if watch else None)
    if style == "table" and watch:
        watch_overviews(overviews)
    elif style == "table":
        print_overview(next(overviews))
    elif watch or full:
        print_rows(style, [f.name for f in fields(Overview)], (list(asdict(o).values()) for o in overviews))
    else:
        print_rows(style, [f.name for f in fields(ListStatus)], map(astuple, next(overviews).lists))


def _overviews(engine: Engine, interval: int | None) -> Iterator[Overview]:
    from sitesift.db.overview import read_overview
    from sitesift.db.transactions import transact

    yield transact(engine, read_overview)
    while interval:
        sys.stdout.flush()
        time.sleep(interval)
        yield transact(engine, read_overview)
