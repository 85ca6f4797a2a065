"""sitesift sql"""

from itertools import chain, islice

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say


@click.command()
@click.argument("query")
@options.output_format
def sql(query: str, style: str) -> None:
    """Run one read-only SQL query.

    The views are labelled_sites, tampered_sites, findings, verdict_history, queue_status and model_history.
    """
    from sitesift.db.engine import open_database
    from sitesift.db.query import run_query

    with run_query(open_database(options.current_settings()), query) as (columns, rows):
        first = list(islice(rows, 1))
        print_rows(style, columns, chain(first, rows))
    if not first and style == "table":
        say("No rows.")
